"""Changes who takes part in a design."""

from django.contrib.auth.models import User
from django.db import transaction

from designer.models import Project, Role
from designer.web import store
from designer.web.inbox.notices import stir
from designer.web.reviews.workflow import release_reviewer


@transaction.atomic
def set_role(project: Project, user: User, role: Role | None) -> None:
    """None takes the person out of the design."""
    store.lock(project)
    if role is None:
        project.memberships.filter(user=user).delete()
    else:
        project.memberships.update_or_create(user=user, defaults={"role": role})
    if role in (None, Role.VIEWER):
        release_reviewer(project, user)
    stir(project)


@transaction.atomic
def hand_over(project: Project, heir: User) -> None:
    """The former owner stays as an editor."""
    set_role(project, project.owner, Role.EDITOR)
    project.memberships.filter(user=heir).delete()
    project.invitations.filter(is_used=False).delete()
    project.owner = heir
    project.save(update_fields=["owner"])
