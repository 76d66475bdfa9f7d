"""Acting on the advice: pins, keys and suggested refactorings."""

from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_http_methods, require_POST

from designer import edits
from designer.advice.attributes import apply_suggestion
from designer.advice.wording import label
from designer.design import pins
from designer.design.file import build
from designer.design.model import Design
from designer.design.storage import Choice
from designer.edits.tree import Gone, changed
from designer.errors import InputError
from designer.targets import get_target
from designer.text import listed, quoted
from designer.web import store
from designer.web.access import Level, Opened, design_view
from designer.web.advice.cache import advice_for
from designer.web.editors.actions import edit_element, json_argument
from designer.web.editors.inputs import packed
from designer.web.editors.storage import override_of
from designer.web.responses import announce


def _foreseen_effects(design: Design, spot: edits.TreePosition, choice: Choice) -> list[str]:
    try:
        return store.foreseen(design, spot.put(pins.pin(spot.part, choice))).effects
    except (ValueError, InputError):
        return []  # Pressing Pin says why it cannot be built.


@require_http_methods(["GET", "POST"])
@design_view(Level.EDIT)
def pin(request: HttpRequest, opened: Opened) -> HttpResponse:
    """GET asks why the advice is being overruled."""
    choice = build(Choice, json_argument(request, "choice"))
    spot = edits.locate(opened.design, request.GET.get("element", ""))
    if spot.kind != "relationship":
        raise Gone
    if request.method == "GET":
        return opened.render(
            "advice/pin.html",
            label=label(spot.part, choice),
            link=spot.part,
            effects=_foreseen_effects(opened.design, spot, choice),
        )
    reason = changed(spot.part, reason=request.POST.get("reason", "").strip()).reason
    advised = advice_for(opened.design).recommendation(spot.label).advised
    if not reason and choice != advised.choice:
        raise InputError("Say why you overrule the advice. A few words are enough.")

    def change(design: Design, spot: edits.TreePosition) -> tuple[Design, str]:
        try:
            pinned = pins.pin(spot.part, choice, reason)
        except ValueError:
            raise InputError("That strategy cannot be pinned here.") from None
        summary = f"Pinned {quoted(label(pinned, choice))} on relationship {quoted(spot.label)}"
        return spot.put(pinned), summary

    return edit_element(opened, "relationship", change)


@require_POST
@design_view(Level.EDIT)
def unpin(request: HttpRequest, opened: Opened) -> HttpResponse:
    def change(design: Design, spot: edits.TreePosition) -> tuple[Design, str]:
        return spot.put(pins.unpin(spot.part)), f"Unpinned relationship {quoted(spot.label)}"

    return edit_element(opened, "relationship", change)


@require_POST
@design_view(Level.EDIT)
def unlock(request: HttpRequest, opened: Opened) -> HttpResponse:
    revision = opened.edit(lambda design: (changed(design, decisions={}), "Unlocked the decisions"))
    return announce(HttpResponse(status=204), revision)


@require_POST
@design_view(Level.EDIT)
def use_key(request: HttpRequest, opened: Opened) -> HttpResponse:
    def change(design: Design, spot: edits.TreePosition) -> tuple[Design, str]:
        target = get_target(design.target)
        key = "partition_key" if target.partitioned else "shard_key"
        if "synthetic" in request.GET:
            choice = {key: (), "synthetic_key": json_argument(request, "synthetic")}
        else:
            choice = {key: json_argument(request, "paths"), "synthetic_key": None}
        override = changed(override_of(design, spot.label), **choice)
        chosen = ", ".join(getattr(override, key))
        if override.synthetic_key:
            chosen = f"{override.synthetic_key.of} with a suffix"
        summary = f"Set the {target.key_noun} of entity {quoted(spot.label)} to {chosen}"
        return edits.set_override(design, design.target, spot.label, override), summary

    return edit_element(opened, "entity", change)


@require_POST
@design_view(Level.EDIT)
def use_secondary_indexes(request: HttpRequest, opened: Opened) -> HttpResponse:
    def change(design: Design, spot: edits.TreePosition) -> tuple[Design, str]:
        paths = json_argument(request, "paths")
        # The lists of all the entities in a container count together, so this one replaces them.
        for entity in advice_for(design).layout.home(spot.label).collection.entities:
            override = override_of(design, entity)
            override = changed(override, secondary_indexes=paths if entity == spot.label else None)
            design = edits.set_override(design, design.target, entity, override)
        chosen = ", ".join(override_of(design, spot.label).secondary_indexes or ()) or "none"
        return (
            design,
            f"Set the global secondary indexes of entity {quoted(spot.label)} to {chosen}",
        )

    return edit_element(opened, "entity", change)


@require_POST
@design_view(Level.EDIT)
def make_attribute_array(request: HttpRequest, opened: Opened) -> HttpResponse:
    wanted = (request.GET.get("entity"), request.GET.get("fields"))
    suggestions = advice_for(opened.design).suggestions
    found = next((one for one in suggestions if (one.entity, packed(one.fields)) == wanted), None)
    if found is None:
        raise InputError("Those fields have changed since this was suggested.")
    summary = f"Turned {listed(found.fields)} of {found.entity} into {quoted(found.array)}"
    revision = opened.edit(lambda design: (apply_suggestion(design, found), summary))
    return announce(HttpResponse(status=204), revision, notice=f"{summary}.")
