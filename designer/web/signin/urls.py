from django.urls import path

from designer.web.signin import views

urlpatterns = [
    path("enter/<slug:token>/", views.enter, name="enter"),
    path("signed-out/", views.signed_out, name="signed-out"),
]
