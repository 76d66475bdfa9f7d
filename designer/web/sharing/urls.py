from django.urls import path

from designer.web.sharing import views

urlpatterns = [
    path("s/<slug:token>/", views.open_link, name="shared"),
    path("d/<slug:key>/share/", views.share, name="share"),
    path("d/<slug:key>/share/invite/", views.invite, name="share-invite"),
    path("d/<slug:key>/share/member/", views.member, name="share-member"),
    path("d/<slug:key>/share/leave/", views.leave, name="share-leave"),
    path("d/<slug:key>/share/link/", views.new_link, name="share-link"),
    path("d/<slug:key>/share/revoke/", views.revoke, name="share-revoke"),
]
