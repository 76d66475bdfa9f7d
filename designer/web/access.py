"""The one check that guards every page, fragment, picture and download of a design."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property, wraps
from typing import Any, Concatenate, cast

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse

from designer.design.model import Design
from designer.models import Project, Revision
from designer.web import store
from designer.web.responses import refusal


class Level(IntEnum):
    VIEW = 1
    COMMENT = 2
    EDIT = 3
    MANAGE = 4


@dataclass
class Opened:
    """A design, opened by someone who may."""

    request: HttpRequest
    project: Project
    level: Level

    @cached_property
    def design(self) -> Design:
        return store.design_at(self.project)

    @property
    def can_comment(self) -> bool:
        return self.level >= Level.COMMENT

    @property
    def can_edit(self) -> bool:
        return self.level >= Level.EDIT

    @property
    def can_manage(self) -> bool:
        return self.level >= Level.MANAGE

    def edit(self, change: store.Change) -> Revision | None:
        """Saves `change` as this user's. Afterwards `design` is the newest, even on a fault."""
        try:
            return store.edit(self.project, signed_in(self.request), change)
        finally:
            self.__dict__.pop("design", None)

    def url(self, route: str, **query: str) -> str:
        return reverse(route, args=[self.project.key], query=query)

    def render(self, template: str, status: int = 200, **context: Any) -> HttpResponse:
        context = {"opened": self, "project": self.project, "design": self.design, **context}
        return render(self.request, template, context, status=status)


def signed_in(request: HttpRequest) -> User:
    return cast(User, request.user)


def projects_of(user: User) -> QuerySet[Project]:
    """The designs on this user's home page, deleted ones included."""
    return Project.objects.filter(owner=user)


def level_of(request: HttpRequest, project: Project) -> Level | None:
    return Level.MANAGE if project.owner_id == request.user.pk else None


DesignView = Callable[Concatenate[HttpRequest, Opened, ...], HttpResponse]


def design_view(
    needed: Level, deleted: bool = False
) -> Callable[[DesignView], Callable[..., HttpResponse]]:
    """Turns the route's `key` into an `Opened`. Outsiders cannot tell that the design exists."""

    def guard(view: DesignView) -> Callable[..., HttpResponse]:
        @wraps(view)
        def guarded(request: HttpRequest, key: str, **arguments: Any) -> HttpResponse:
            project = get_object_or_404(Project, key=key, deleted_at__isnull=not deleted)
            level = level_of(request, project)
            if level is None:
                raise Http404
            if level < needed:
                return refusal(request, "Your role in this design does not allow that.", 403)
            return view(request, Opened(request, project, level), **arguments)

        guarded.needed_level = needed  # type: ignore[attr-defined]
        return guarded

    return guard
