from django.urls import path

from designer.web.live import views

urlpatterns = [path("pulse/", views.pulse, name="pulse")]
