"""The Share dialog, and the way in through a read-only link."""

from datetime import timedelta
from typing import Any
from urllib.parse import urlsplit

from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.views.decorators.http import require_GET, require_POST

from designer import limits
from designer.errors import InputError
from designer.models import Invitation, MemberRole, ShareLink
from designer.models.signin import hashed
from designer.web.access import Level, Opened, design_view, link_ended, remember_share, signed_in
from designer.web.accounts import invitations
from designer.web.inbox.notices import notify
from designer.web.people import members_of
from designer.web.posted import posted_text, whole_number
from designer.web.rates import count_post
from designer.web.responses import absolute_url, go_to
from designer.web.sharing.members import hand_over, set_role

LIFETIMES = {"1": timedelta(1), "7": timedelta(7), "30": timedelta(30), "never": None}


def _dialog(opened: Opened, **context: Any) -> HttpResponse:
    project = opened.project
    host = urlsplit(absolute_url(opened.request, "/")).hostname
    return opened.render(
        "sharing/dialog.html",
        memberships=project.memberships.select_related("user").order_by("user__username"),
        others=User.objects.filter(is_active=True).exclude(pk__in=members_of(project)),
        invitations=invitations.usable().filter(project=project),
        links=ShareLink.unexpired().filter(project=project),
        roles=MemberRole.choices,
        is_local=host in ("localhost", "127.0.0.1", "::1"),
        **context,
    )


def _role(request: HttpRequest) -> MemberRole:
    if (role := request.POST.get("role")) not in MemberRole.values:
        raise InputError("Choose a role: editor, reviewer or viewer.")
    return MemberRole(role)


@require_GET
@design_view(Level.FOLLOW)
def share(request: HttpRequest, opened: Opened) -> HttpResponse:
    return _dialog(opened)


@require_POST
@design_view(Level.MANAGE)
def invite(request: HttpRequest, opened: Opened) -> HttpResponse:
    role, note = _role(request), posted_text(request, "note", limits.NOTE_LENGTH)
    count_post(request)
    invitation = Invitation(
        inviter=signed_in(request), project=opened.project, role=role, note=note
    )
    return _dialog(opened, invitation_link=invitations.issue(request, invitation))


@require_POST
@design_view(Level.MANAGE)
def member(request: HttpRequest, opened: Opened) -> HttpResponse:
    project = opened.project
    others = User.objects.exclude(pk=project.owner_id)
    user = get_object_or_404(others, pk=whole_number(request.POST.get("user")))
    path = project.get_absolute_url()
    if request.POST.get("role") == "owner":
        hand_over(request, project, get_object_or_404(members_of(project), pk=user.pk))
        notify(request, project, [user], "made you the owner", path)
        return go_to(request, path)
    role = None if request.POST.get("role") == "none" else _role(request)
    count_post(request)
    set_role(request, project, user, role)
    notify(request, project, [user], f"gave you the role of {role}", path)
    return _dialog(opened)


@require_POST
@design_view(Level.FOLLOW)
def leave(request: HttpRequest, opened: Opened) -> HttpResponse:
    if opened.project.owner_id == request.user.pk:
        raise InputError("Make someone else the owner before you leave.")
    set_role(request, opened.project, signed_in(request), None)
    return go_to(request, reverse("home"))


@require_POST
@design_view(Level.MANAGE)
def new_link(request: HttpRequest, opened: Opened) -> HttpResponse:
    if (days := request.POST.get("days", "")) not in LIFETIMES:
        raise InputError("Choose when the link expires.")
    link = ShareLink(project=opened.project, note=posted_text(request, "note", limits.NOTE_LENGTH))
    count_post(request)
    path = reverse("shared", args=[link.issue(LIFETIMES[days])])
    return _dialog(opened, share_link=absolute_url(request, path))


@require_POST
@design_view(Level.MANAGE)
def revoke(request: HttpRequest, opened: Opened) -> HttpResponse:
    opened.project.share_links.filter(pk=whole_number(request.POST.get("link"))).delete()
    opened.project.invitations.filter(pk=whole_number(request.POST.get("invitation"))).delete()
    return _dialog(opened)


@login_not_required
@require_GET
def open_link(request: HttpRequest, token: str) -> HttpResponse:
    """Moves the token into the session, so that no page has it in its address to pass on."""
    links = ShareLink.unexpired().filter(token_hash=hashed(token), project__deleted_at=None)
    if (link := links.first()) is None:
        return link_ended(request, 404)
    remember_share(request, link)
    response = redirect("model", link.project_id)
    response["Referrer-Policy"] = "no-referrer"
    return response
