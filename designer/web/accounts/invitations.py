"""An invitation is held in the session from the opening of its link until it is used."""

from datetime import timedelta

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.http import HttpRequest
from django.urls import reverse

from designer.errors import InputError
from designer.models import Invitation, Project
from designer.models.signin import hashed
from designer.web.access import ROLE_LEVELS, member_level, projects_of
from designer.web.inbox.notices import notify
from designer.web.responses import absolute_url
from designer.web.sharing.members import set_role

LIFETIME = timedelta(days=7)
SESSION_KEY = "invitation"


def issue(request: HttpRequest, invitation: Invitation) -> str:
    return absolute_url(request, reverse("invitation", args=[invitation.issue(LIFETIME)]))


def usable() -> QuerySet[Invitation]:
    """An invitation ends with its sender's right to make it."""
    still_theirs = Q(project__owner=F("inviter"), project__deleted_at=None)
    unused = Invitation.unexpired().filter(is_used=False, inviter__is_active=True)
    return unused.filter(Q(project=None) | still_theirs)


def already_joined(request: HttpRequest, token: str) -> Project | None:
    """The design to which a used or expired invitation led, if the caller takes part in it."""
    if not request.user.is_authenticated:
        return None
    ended = Invitation.objects.filter(token_hash=hashed(token)).exclude(pk__in=usable())
    return projects_of(request.user).filter(invitations__in=ended, deleted_at=None).first()


def hold(request: HttpRequest, token: str) -> None:
    if usable().filter(token_hash=hashed(token)).exists():
        request.session[SESSION_KEY] = hashed(token)
    else:
        request.session.pop(SESSION_KEY, None)


def held(request: HttpRequest) -> Invitation | None:
    return usable().filter(token_hash=request.session.get(SESSION_KEY, "")).first()


@transaction.atomic
def admit(request: HttpRequest, user: User) -> str:
    """Spends the held invitation on `user`, and returns where to go. It never lowers a role."""
    invitation = held(request)
    if invitation is None and settings.OPEN_SIGNUP:
        return reverse("home")
    # Without a join, so that of two who arrive at once only one finds it unused.
    unused = Invitation.objects.filter(is_used=False)
    if invitation is None or not unused.filter(pk=invitation.pk).update(is_used=True):
        raise InputError("This invitation has been used, or has expired. Ask for a new one.")
    if (project := invitation.project) is None:
        return reverse("home")
    if (member_level(user, project) or 0) < ROLE_LEVELS[invitation.role]:
        set_role(request, project, user, invitation.role, actor=user)
        sentence = f"joined as {invitation.role}"
        notify(request, project, [project.owner], sentence, project.get_absolute_url(), actor=user)
    return project.get_absolute_url()
