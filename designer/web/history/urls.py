from django.urls import path

from designer.web.history import comparing, migrating, views

urlpatterns = [
    path("history/", views.history, name="history"),
    path("history/name/", views.name_version, name="name-version"),
    path("history/restore/", views.restore, name="restore"),
    path("compare/", views.compare, name="compare"),
    path("compare/diagram/", comparing.diagram, name="compare-diagram"),
    path("compare/schemas/", comparing.schemas, name="compare-schemas"),
    path("compare/migration/", migrating.migration, name="compare-migration"),
    path("compare/migration/file/", migrating.script, name="compare-migration-file"),
]
