"""The instance owner's page: invite people, reset their passwords, turn them off."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib import messages
from django.contrib.auth.models import User
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_GET, require_POST

from designer import limits
from designer.errors import InputError
from designer.models import Invitation, Project
from designer.text import counted
from designer.web.access import signed_in
from designer.web.accounts import invitations
from designer.web.people import person
from designer.web.posted import posted_text
from designer.web.responses import absolute_url, refusal
from designer.web.sharing.members import hand_over, set_active
from designer.web.signin.links import reset_link

View = Callable[..., HttpResponse]


def instance_owner_only(view: View) -> View:
    @wraps(view)
    def guarded(request: HttpRequest, **arguments: Any) -> HttpResponse:
        if not signed_in(request).is_superuser:
            return refusal(request, "Only whoever runs this Nestwise can manage its people.", 403)
        return view(request, **arguments)

    return guarded


def _page(request: HttpRequest, **context: str) -> HttpResponse:
    everyone = User.objects.annotate(designs=Count("projects")).order_by("-is_active", "username")
    pending = invitations.usable().select_related("inviter")
    return render(
        request, "account/people.html", {"people": everyone, "invitations": pending, **context}
    )


@require_GET
@instance_owner_only
def people(request: HttpRequest) -> HttpResponse:
    return _page(request)


@require_POST
@instance_owner_only
def invite(request: HttpRequest) -> HttpResponse:
    note = posted_text(request, "note", limits.NOTE_LENGTH)
    link = invitations.issue(request, Invitation(inviter=signed_in(request), note=note))
    return _page(request, link=link, link_use="It makes one account, within 7 days.")


@require_POST
@instance_owner_only
def revoke(request: HttpRequest, number: int) -> HttpResponse:
    Invitation.objects.filter(pk=number).delete()
    return redirect("people")


@require_POST
@instance_owner_only
def manage(request: HttpRequest, number: int) -> HttpResponse:
    user = get_object_or_404(User, pk=number, is_superuser=False)
    match request.POST.get("action"):
        case "reset" if user.is_active:
            use = f"It lets {person(user)} choose a new password, once, within a day."
            return _page(request, link=absolute_url(request, reset_link(user)), link_use=use)
        case "off" | "on" as action:
            set_active(request, user, action == "on")
        case "take" if not user.is_active:
            projects = list(Project.objects.filter(owner=user))
            for project in projects:
                hand_over(request, project, signed_in(request))
            messages.info(request, f"You now own their {counted(len(projects), 'design')}.")
        case _:
            raise InputError("That cannot be done to this account.")
    return redirect("people")
