from django.urls import path

from designer.web.reviews import asking, views

urlpatterns = [
    path("reviews/", views.reviews, name="reviews"),
    path("reviews/ask/", asking.ask, name="review-ask"),
    path("reviews/<int:number>/", views.review_page, name="review"),
    path("reviews/<int:number>/verdict/", views.verdict, name="review-verdict"),
    path("reviews/<int:number>/withdraw/", views.withdraw, name="review-withdraw"),
]
