from django.urls import path

from designer.web.workload import views

urlpatterns = [
    path("workload/", views.workload, name="workload"),
    path("workload/operations/", views.operations, name="operations"),
    path("workload/propose/", views.propose, name="propose-workload"),
]
