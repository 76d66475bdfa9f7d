"""Only those of allauth's views that Nestwise uses, so that no other way in is open."""

from allauth.account import views as account
from allauth.socialaccount.providers.openid_connect import views as openid
from django.contrib.auth.decorators import login_not_required
from django.urls import include, path, re_path

from designer.web.signin import views

password_routes = [
    path("change/", account.password_change, name="account_change_password"),
    path("set/", account.password_set, name="account_set_password"),
    path("reset/", views.forgotten, name="account_reset_password"),
    path(
        "reset/sent/",
        login_not_required(account.password_reset_done),
        name="account_reset_password_done",
    ),
    re_path(
        r"^reset/(?P<uidb36>[0-9A-Za-z]+)-(?P<key>[-\w]+)/$",
        account.password_reset_from_key,
        name="account_reset_password_from_key",
    ),
]

urlpatterns = [
    path("enter/<slug:token>/", views.enter, name="enter"),
    path("sign-in/", account.login, name="account_login"),
    path("sign-in/inactive/", views.inactive, name="account_inactive"),
    path("sign-out/", views.sign_out, name="account_logout"),
    path("password/", include(password_routes)),
    path("sign-in/<slug:provider_id>/", views.single_sign_on, name="openid_connect_login"),
    path("sign-in/<slug:provider_id>/callback/", openid.callback, name="openid_connect_callback"),
]
