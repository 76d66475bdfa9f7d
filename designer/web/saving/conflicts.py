"""The one conflict check: no edit overwrites what its author has not seen.

A request names the `revision` that its form or button was showing, and the revisions that the
same page has made since (`own`). "Keep mine" sends it again with `keep`, the revision that the
prompt showed, so whatever has come later still is asked about.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from designer.design.model import Design
from designer.edits.differences import clashes
from designer.models import Project
from designer.text import listed
from designer.web import store
from designer.web.people import person
from designer.web.posted import whole_number
from designer.web.responses import is_htmx, refusal
from designer.web.saving.wording import Sides, both_sides


class Conflict(Exception):
    """Nothing was saved. `keep` names what `sides` show: a revision, or a comment's text."""

    def __init__(self, sides: list[Sides], by: str, keep: int | str) -> None:
        super().__init__(" ".join(each.theirs for each in sides))
        self.sides, self.by, self.keep = sides, by, keep


def ask_which(request: HttpRequest, conflict: Conflict) -> HttpResponse:
    """The page shows this in a dialog. An editor's form shows the same prompt in place."""
    if not is_htmx(request):
        return refusal(request, f"Not saved, as this has changed meanwhile. {conflict}", 409)
    return render(request, "editors/conflict.html", {"conflict": conflict}, status=409)


def seen_revision(request: HttpRequest, head: int) -> int:
    """The oldest that was on show. A script that names none means the newest."""
    named = request.POST.getlist("keep") or request.POST.getlist("revision")
    return min([head, *filter(None, map(whole_number, named))])


@dataclass(frozen=True)
class ConflictCheck:
    """For `store.edit`, which calls it under the lock, with the newest design and the next."""

    request: HttpRequest
    project: Project

    def __call__(self, old: Design, new: Design) -> None:
        sides: list[Sides] = []
        numbers: list[int] = []
        for start, end in self._unseen():
            theirs = store.design_at(self.project, start), store.design_at(self.project, end)
            if found := clashes(theirs, (old, new)):
                sides += map(both_sides, found)
                numbers.append(start)
        if sides:
            raise Conflict(list(dict.fromkeys(sides)), self._by(numbers[0]), self.project.head)

    @property
    def _own(self) -> set[int]:
        return set(map(whole_number, self.request.POST.get("own", "").split()))

    def _unseen(self) -> Iterator[tuple[int, int]]:
        """The stretches of history that came from elsewhere, as revisions before and after."""
        head = self.project.head
        start = seen_revision(self.request, head)
        for own in (*sorted(number for number in self._own if start < number <= head), head + 1):
            if own - 1 > start:
                yield start, own - 1
            start = own

    def _by(self, after: int) -> str:
        later = self.project.revisions.filter(number__gt=after).exclude(number__in=self._own)
        authors = {each.author for each in later.select_related("author").defer("content")}
        names = sorted(f"by {person(each)}" for each in authors if each != self.request.user)
        if self.request.user in authors:
            names.append("in another tab")
        return listed(names, "or")
