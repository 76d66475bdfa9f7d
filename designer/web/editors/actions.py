"""Edits that take one click: delete, move, undo, and adding to or removing from a list."""

import json
from collections.abc import Callable
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_http_methods, require_POST

from designer import edits
from designer.design.model import Design
from designer.edits import operations
from designer.edits.tree import Gone, changed
from designer.errors import InputError
from designer.text import listed, quoted
from designer.web import store
from designer.web.access import Level, Opened, design_view
from designer.web.comments.undoing import follow_step
from designer.web.editors.inputs import packed
from designer.web.editors.operation_items import item_spot, item_subject
from designer.web.editors.storage import override_of
from designer.web.responses import announce

_ITEM_NOUNS = {
    "where": "a condition",
    "any": "an alternative",
    "group_by": "a grouping",
    "totals": "a total",
    "sort": "a sort key",
    "with_": "related data",
}


def edit_element(
    opened: Opened,
    kind: str | None,
    change: Callable[[Design, edits.TreePosition], tuple[Design, str]],
) -> HttpResponse:
    """Applies `change` to the element that the query names, which must be of that kind."""

    def located(design: Design) -> tuple[Design, str]:
        spot = edits.locate(design, opened.request.GET.get("element", ""))
        if kind not in (None, spot.kind):
            raise Gone
        return change(design, spot)

    return announce(HttpResponse(status=204), opened.edit(located))


def json_argument(request: HttpRequest, name: str) -> Any:
    try:
        return json.loads(request.GET.get(name, ""))
    except (ValueError, RecursionError):
        raise InputError("This request is incomplete. Reload the page and try again.") from None


@require_http_methods(["GET", "POST"])
@design_view(Level.EDIT)
def delete(request: HttpRequest, opened: Opened) -> HttpResponse:
    """GET asks, and says what goes with it."""
    spot = edits.locate(opened.design, element := request.GET.get("element", ""))
    if request.method == "GET":
        left, losses = edits.delete(opened.design, element)
        _, overrides, effects = store.foreseen(opened.design, left)
        return opened.render(
            "workspace/delete.html", spot=spot, losses=losses + overrides, effects=effects
        )
    summary = f"Deleted {spot.kind} {quoted(spot.label)}"
    revision = opened.edit(lambda design: (edits.delete(design, element)[0], summary))
    above = spot.trail[-2].part.id if len(spot.trail) > 1 else ""
    return announce(HttpResponse(status=204), revision, replace=above)


@require_POST
@design_view(Level.EDIT)
def move(request: HttpRequest, opened: Opened) -> HttpResponse:
    """One place up or down (`by`), or to the place of the sibling `onto`."""

    def change(design: Design, spot: edits.TreePosition) -> tuple[Design, str]:
        position = (spot.index or 0) + (-1 if request.GET.get("by") == "up" else 1)
        if onto := request.GET.get("onto"):
            position = edits.locate(design, onto).index or 0
        return edits.move(design, spot.part.id, position), f"Moved {spot.kind} {quoted(spot.label)}"

    return edit_element(opened, None, change)


@require_POST
@design_view(Level.EDIT)
def remove_unique(request: HttpRequest, opened: Opened) -> HttpResponse:
    def change(design: Design, spot: edits.TreePosition) -> tuple[Design, str]:
        gone = [group for group in spot.part.unique if packed(group) == request.GET.get("group")]
        if not gone:
            raise Gone
        unique = [group for group in spot.part.unique if group not in gone]
        summary = f"Let {listed(gone[0])} repeat in entity {quoted(spot.label)}"
        return edits.update(design, spot.part.id, unique=unique), summary

    return edit_element(opened, "entity", change)


@require_POST
@design_view(Level.EDIT)
def remove_index(request: HttpRequest, opened: Opened) -> HttpResponse:
    def change(design: Design, spot: edits.TreePosition) -> tuple[Design, str]:
        override = override_of(design, spot.label)
        kept = [i for i in override.indexes if packed(i.label) != request.GET.get("fields")]
        design = edits.set_override(
            design, design.target, spot.label, changed(override, indexes=kept)
        )
        return design, f"Removed an index from entity {quoted(spot.label)}"

    return edit_element(opened, "entity", change)


def _addressed_item(request: HttpRequest, operation: edits.TreePosition) -> edits.TreePosition:
    return item_spot(operation, request.GET.get("at", ""), request.GET.get("subject", ""))


@require_POST
@design_view(Level.EDIT)
def add_item(request: HttpRequest, opened: Opened) -> HttpResponse:
    def change(design: Design, spot: edits.TreePosition) -> tuple[Design, str]:
        holder, key = _addressed_item(request, spot), request.GET.get("key", "")
        if key not in _ITEM_NOUNS.keys() & vars(holder.part):
            raise Gone
        items = getattr(holder.part, key)
        extended = getattr(
            changed(holder.part, **{key: (*items, json_argument(request, "item"))}), key
        )
        if extended[-1] in items:
            return design, ""  # Pressed twice, or by two people.
        design = operations.put_items(design, holder, key, extended)
        return design, f"Added {_ITEM_NOUNS[key]} to operation {quoted(spot.label)}"

    return edit_element(opened, "operation", change)


@require_POST
@design_view(Level.EDIT)
def remove_item(request: HttpRequest, opened: Opened) -> HttpResponse:
    def change(design: Design, spot: edits.TreePosition) -> tuple[Design, str]:
        if (item := _addressed_item(request, spot)) is spot:
            raise Gone
        summary = f"Removed {_ITEM_NOUNS[item.key]} from operation {quoted(spot.label)}"
        return operations.put_item(design, item, None), summary

    return edit_element(opened, "operation", change)


@require_POST
@design_view(Level.EDIT)
def join_item(request: HttpRequest, opened: Opened) -> HttpResponse:
    """Makes a condition an alternative to the one before it, which must still be `before`."""

    def change(design: Design, spot: edits.TreePosition) -> tuple[Design, str]:
        item = _addressed_item(request, spot)
        if item.key != "where" or not item.index or item.above is None:
            raise Gone
        if item_subject(item.above.part.where[item.index - 1]) != request.GET.get("before"):
            raise Gone
        summary = f"Joined two conditions of operation {quoted(spot.label)} with “or”"
        return operations.joined(design, item), summary

    return edit_element(opened, "operation", change)


@require_POST
@design_view(Level.EDIT)
def take_back(request: HttpRequest, opened: Opened, redo: bool) -> HttpResponse:
    revision = opened.take_back(redo)
    if revision is None:
        raise InputError("That edit had already been reversed by a later one.")
    follow_step(revision)
    return announce(HttpResponse(status=204), revision, notice=f"{revision.sentence}.")
