from django.urls import path

from designer.web.imports import views

urlpatterns = [
    path("import/", views.page, name="import"),
    path("import/preview/", views.preview, name="import-preview"),
    path("import/create/", views.create, name="import-create"),
]
design_routes = [
    path("import/", views.page_of_design, name="import-into"),
    path("import/preview/", views.preview_for_design, name="import-into-preview"),
    path("import/add/", views.add, name="import-add"),
]
