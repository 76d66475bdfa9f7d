from django.urls import path

from designer.web.comments import views

urlpatterns = [
    path("discussion/", views.discussion, name="discussion"),
    path("threads/new/", views.start, name="thread-start"),
    path("threads/<int:number>/", views.thread_page, name="thread"),
    path("threads/<int:number>/reply/", views.reply, name="thread-reply"),
    path("threads/<int:number>/resolve/", views.resolve, name="thread-resolve"),
    path("comments/<int:number>/", views.change, name="comment-change"),
    path("comments/<int:number>/accept/", views.accept, name="comment-accept"),
]
