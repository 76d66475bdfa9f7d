"""Changes who takes part in a design."""

from django.contrib.auth.models import User
from django.db import transaction
from django.http import HttpRequest

from designer.models import MemberRole, Project, Review
from designer.web import store
from designer.web.access import projects_of, signed_in
from designer.web.inbox.notices import stir
from designer.web.reviews.telling import tell_left
from designer.web.reviews.workflow import follow_roles


@transaction.atomic
def set_role(
    request: HttpRequest, project: Project, user: User, role: str | None, actor: User | None = None
) -> None:
    """None takes the person out of the design."""
    store.lock(project)
    if role is None:
        project.memberships.filter(user=user).delete()
    else:
        project.memberships.update_or_create(user=user, defaults={"role": role})
    _follow(request, project, actor)


@transaction.atomic
def hand_over(request: HttpRequest, project: Project, heir: User) -> None:
    """The former owner stays as an editor."""
    store.lock(project)
    project.memberships.update_or_create(user=project.owner, defaults={"role": MemberRole.EDITOR})
    project.memberships.filter(user=heir).delete()
    project.invitations.filter(is_used=False).delete()
    project.owner = heir
    project.save(update_fields=["owner"])
    _follow(request, project)


@transaction.atomic
def set_active(request: HttpRequest, user: User, is_active: bool) -> None:
    user.is_active = is_active
    user.save(update_fields=["is_active"])
    for project in projects_of(user).filter(reviews__state__in=Review.OPEN).order_by("pk"):
        _follow(request, project)


def _follow(request: HttpRequest, project: Project, actor: User | None = None) -> None:
    for event in follow_roles(project, actor or signed_in(request)):
        tell_left(request, event)
    stir(project)
