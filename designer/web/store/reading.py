"""Rebuilds the design of any revision, from the nearest one that is cached or a snapshot."""

from uuid import UUID

from designer.caching import Recent
from designer.design.model import Design
from designer.errors import InputError
from designer.models import Project
from designer.web.store.deltas import BLANK, patched, unpack

SNAPSHOT_EVERY = 200

designs: Recent[Design] = Recent(64)
_revision_ids: Recent[UUID] = Recent(256)


def design_at(project: Project, number: int | None = None) -> Design:
    """The design as of that revision, by default the newest. The same object while cached."""
    number = project.head if number is None else number
    if not 1 <= number <= project.head:
        raise InputError(f"This design has no revision {number}.")
    # The time of the last edit tells this history from one that was rolled back.
    key = project.key, project.changed_at, number
    wanted = _revision_ids.get(key) or _revision_ids.keep(
        key, project.revisions.values_list("id", flat=True).get(number=number)
    )
    return designs.get(wanted) or designs.keep(wanted, _rebuild(project, number))


def same_schema(project: Project, one: int, other: int) -> bool:
    """Of two revisions. Where cards lie, and notes on the diagram, do not count."""
    return one == other or design_at(project, one).same_schema(design_at(project, other))


def _rebuild(project: Project, number: int) -> Design:
    earlier = project.revisions.filter(number__lte=number).order_by("-number")
    design, start = BLANK, 1
    for key, position, is_snapshot in earlier.values_list("id", "number", "is_snapshot")[
        :SNAPSHOT_EVERY
    ]:
        if cached := designs.get(key):
            design, start = cached, position + 1
            break
        if is_snapshot:
            start = position
            break
    for revision in project.revisions.filter(number__range=(start, number)):
        design = patched(BLANK if revision.is_snapshot else design, unpack(revision.content))
    return design
