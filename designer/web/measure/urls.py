from django.urls import path

from designer.web.measure import views

urlpatterns = [
    path("measure/", views.card, name="measurements"),
    path("measure/start/", views.start, name="measure-start"),
    path("measure/cancel/", views.cancel, name="measure-cancel"),
    path("measure/upload/", views.upload, name="measure-upload"),
]
