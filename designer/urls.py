"""Each feature lists its own routes. Those of one design take its `key`."""

from django.urls import include, path

design_routes = [
    path("", include("designer.web.workspace.urls")),
]

urlpatterns = [
    path("", include("designer.web.home.urls")),
    path("", include("designer.web.signin.urls")),
    path("d/<slug:key>/", include(design_routes)),
]
