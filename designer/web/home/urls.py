from django.urls import path

from designer.web.home import views

urlpatterns = [
    path("", views.home, name="home"),
    path("new/", views.create, name="create"),
    path("example/", views.copy_example, name="copy-example"),
    path("upload/", views.upload, name="upload"),
    path("d/<slug:key>/duplicate/", views.duplicate, name="duplicate"),
    path("d/<slug:key>/rename/", views.rename, name="rename"),
    path("d/<slug:key>/delete/", views.delete, name="delete"),
    path("d/<slug:key>/undelete/", views.restore, name="undelete"),
    path("d/<slug:key>/file/", views.design_file, name="design-file"),
]
