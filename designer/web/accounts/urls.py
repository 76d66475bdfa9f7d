from django.urls import path

from designer.web.accounts import people, views

urlpatterns = [
    path("join/", views.join, name="account_signup"),
    path("join/<slug:token>/", views.open_invitation, name="invitation"),
    path("account/", views.account, name="account"),
    path("people/", people.people, name="people"),
    path("people/invite/", people.invite, name="people-invite"),
    path("people/invitations/<int:number>/revoke/", people.revoke, name="people-revoke"),
    path("people/<int:number>/", people.manage, name="people-manage"),
]
