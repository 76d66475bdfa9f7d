"""Each feature lists its own routes. Those of one design take its `key`."""

from django.urls import URLPattern, URLResolver, include, path

from designer.web.imports import urls as imports

design_routes: list[URLPattern | URLResolver] = [
    *imports.design_routes,
    path("", include("designer.web.workspace.urls")),
    path("", include("designer.web.editors.urls")),
    path("", include("designer.web.workload.urls")),
    path("", include("designer.web.traffic.urls")),
    path("", include("designer.web.advice.urls")),
    path("", include("designer.web.measure.urls")),
    path("", include("designer.web.export.urls")),
    path("", include("designer.web.history.urls")),
    path("", include("designer.web.reviews.urls")),
    path("", include("designer.web.comments.urls")),
    path("", include("designer.web.report.urls")),
    path("", include("designer.web.live.urls")),
]

urlpatterns = [
    path("d/<slug:key>/", include(design_routes)),
    path("", include("designer.web.home.urls")),
    path("", include("designer.web.signin.urls")),
    path("", include("designer.web.accounts.urls")),
    path("", include("designer.web.inbox.urls")),
    path("", include("designer.web.sharing.urls")),
    *imports.urlpatterns,
]

handler400 = "designer.web.middleware.bad_request"
handler429 = "designer.web.rates.too_many"
handler500 = "designer.web.middleware.server_error"
