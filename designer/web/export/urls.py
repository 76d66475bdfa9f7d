from django.urls import path

from designer.web.export import views

urlpatterns = [
    path("export/", views.export_tab, name="export"),
    path("export/file/", views.one_file, name="export-file"),
    path("export/zip/", views.archive, name="export-zip"),
]
