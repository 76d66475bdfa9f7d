from django.urls import path

from designer.web.workspace import pictures, views

urlpatterns = [
    path("", views.model, name="model"),
    path("outline/", views.outline, name="outline"),
    path("inspector/", views.inspector, name="inspector"),
    path("heading/", views.heading, name="heading"),
    path("steps/", views.steps, name="steps"),
    path("picture/", pictures.picture, name="picture"),
    path("picture/file/", pictures.picture_file, name="picture-file"),
]
