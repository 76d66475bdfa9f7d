from django.urls import path

from designer.web.workspace import drawing, pictures, views

urlpatterns = [
    path("", views.model, name="model"),
    path("outline/", views.outline, name="outline"),
    path("inspector/", views.inspector, name="inspector"),
    path("heading/", views.heading, name="heading"),
    path("steps/", views.steps, name="steps"),
    path("picture/", pictures.picture, name="picture"),
    path("picture/file/", pictures.picture_file, name="picture-file"),
    path("picture/move/", drawing.move_cards, name="move-cards"),
    path("picture/tidy/", drawing.tidy, name="tidy"),
    path("picture/entity/", drawing.add_entity, name="add-entity"),
    path("picture/note/add/", drawing.add_note, name="add-note"),
    path("picture/note/", drawing.save_note, name="save-note"),
    path("picture/areas/", drawing.keep_areas, name="keep-areas"),
]
