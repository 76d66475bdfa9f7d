from django.urls import path

from designer.web.traffic import views

urlpatterns = [
    path("workload/traffic/", views.page, name="traffic"),
    path("workload/traffic/preview/", views.preview, name="traffic-preview"),
    path("workload/traffic/add/", views.add, name="traffic-add"),
]
