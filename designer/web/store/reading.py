"""Rebuilds the design of any revision, from the nearest one that is cached or a snapshot."""

from collections import OrderedDict
from collections.abc import Hashable
from threading import Lock
from typing import Generic, TypeVar

from designer.design.model import Design
from designer.errors import InputError
from designer.models import Project
from designer.web.store.deltas import BLANK, patched, unpack

SNAPSHOT_EVERY = 200
Value = TypeVar("Value")


class Recent(Generic[Value]):
    """The values used last, for threads to share."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._values: OrderedDict[Hashable, Value] = OrderedDict()
        self._lock = Lock()

    def get(self, key: Hashable) -> Value | None:
        with self._lock:
            if key in self._values:
                self._values.move_to_end(key)
            return self._values.get(key)

    def keep(self, key: Hashable, value: Value) -> Value:
        """The value now kept: an earlier one wins, so that all threads hold the same object."""
        with self._lock:
            value = self._values.setdefault(key, value)
            if len(self._values) > self._size:
                self._values.popitem(last=False)
            return value

    def newest_first(self) -> list[Value]:
        with self._lock:
            return list(reversed(self._values.values()))

    def clear(self) -> None:
        with self._lock:
            self._values.clear()


designs: Recent[Design] = Recent(64)


def design_at(project: Project, number: int | None = None) -> Design:
    """The design as of that revision, by default the newest. The same object while cached."""
    number = project.head if number is None else number
    if not 1 <= number <= project.head:
        raise InputError(f"This design has no revision {number}.")
    wanted = project.revisions.values_list("id", flat=True).get(number=number)
    return designs.get(wanted) or designs.keep(wanted, _rebuild(project, number))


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
