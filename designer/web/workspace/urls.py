from django.urls import path

from designer.web.workspace import views

urlpatterns = [
    path("", views.model, name="model"),
]
