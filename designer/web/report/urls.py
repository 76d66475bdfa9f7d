from django.urls import path

from designer.web.report import views

urlpatterns = [path("report/", views.report, name="report")]
