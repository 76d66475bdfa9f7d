from django.urls import path

from designer.web.inbox import views

urlpatterns = [
    path("inbox/", views.inbox, name="inbox"),
    path("inbox/<int:number>/", views.follow, name="notice"),
    path("inbox/read/", views.read_all, name="inbox-read"),
]
