"""Who takes part in a design, and how people are named on a page."""

from django import template
from django.conf import settings
from django.contrib.auth.models import User
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.utils.html import format_html

from designer.models import MemberRole, Membership, Project

register = template.Library()
AVATAR_COLOURS = 6


def members_of(project: Project, *roles: MemberRole) -> QuerySet[User]:
    """The owner and the active members, of any role unless some are given."""
    others = Membership.objects.filter(project=project, role__in=roles or MemberRole.values)
    takes_part = Q(pk=project.owner_id) | Q(pk__in=others.values("user"))
    return User.objects.filter(takes_part, is_active=True).order_by("username")


def members_called(project: Project, usernames: set[str]) -> list[User]:
    return [user for user in members_of(project) if user.username in usernames]


@register.filter
def person(user: User | None) -> str:
    return (user.get_full_name() or user.username) if user else "Someone"


@register.filter
def avatar(user: User | None) -> str:
    initials = "".join(word[0] for word in person(user).split()[:2]).upper()
    return format_html(
        '<span class="avatar tint-{}" title="@{}" aria-hidden="true">{}</span>',
        user.pk % AVATAR_COLOURS if user else 0,
        user.username if user else "",
        initials,
    )


def sign_in_options(request: HttpRequest) -> dict[str, object]:
    return {"sso_name": settings.OIDC_NAME, "open_signup": settings.OPEN_SIGNUP}
