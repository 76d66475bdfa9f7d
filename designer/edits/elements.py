"""Adds, changes, moves and deletes elements."""

from typing import Any

from designer.design.defaults import default_fault
from designer.design.fields import Field
from designer.design.graph import common_fields
from designer.design.model import Design, Entity, Relationship, Variant, Variants
from designer.design.operations import Operation
from designer.design.storage import Override
from designer.design.values import TargetName
from designer.edits.identity import refuse_optional_key, with_key_kept
from designer.edits.references import Carrier
from designer.edits.shadowing import refuse_shadowing
from designer.edits.tree import TreePosition, changed, locate, spots_in
from designer.errors import DesignError
from designer.text import quoted

Element = Entity | Relationship | Operation | Variant | Field
_GROUP_OF = {
    Entity: "entities",
    Relationship: "relationships",
    Operation: "operations",
    Field: "shapes",
}


def add(design: Design, element: Element, into: str | None = None, depth: int = 0) -> Design:
    """Appends to the design, or to element `into` (`depth` levels of `items` further in)."""
    if into is None:
        group = _GROUP_OF[type(element)]
        _require_unused(element.name, getattr(design, group))
        return changed(design, **{group: (*getattr(design, group), element)})
    owner = locate(design, into).items(depth)
    if isinstance(element, Variant) and isinstance(owner.part, Entity):
        variants = owner.part.variants
        if variants is None:
            variants = Variants(discriminator=_free_discriminator(owner.part), cases=(element,))
        else:
            _require_unused(element.name, variants.cases)
            variants = changed(variants, cases=(*variants.cases, element))
        return owner.put(changed(owner.part, variants=variants))
    if isinstance(owner.part, Operation) or not isinstance(element, Field):
        raise DesignError(f"{quoted(owner.label)} cannot hold that.")
    _require_unused(element.name, owner.part.fields)
    edited = owner.put(changed(owner.part, fields=(*owner.part.fields, element)))
    refuse_shadowing(design, edited, element.name)
    return edited


def _free_discriminator(entity: Entity) -> str:
    name = "kind"
    while any(field.name == name for field in entity.fields):
        name = f"sub{name}"
    return name


def _require_unused(name: str, siblings: tuple[Element, ...]) -> None:
    if any(sibling.name == name for sibling in siblings):
        raise DesignError(f"{quoted(name)} already exists. Choose another name.", key="name")


def update(design: Design, element_id: str, depth: int = 0, /, **changes: Any) -> Design:
    """Changes keys of an element. A new name is carried through everything that names it."""
    spot = locate(design, element_id).items(depth)
    old, new = spot.part, changed(spot.part, **changes)
    if new == old:
        return design
    owner = spot.above.part if spot.above else None
    if isinstance(owner, Entity):
        refuse_optional_key(owner, old, new)
    if isinstance(new, Field) and new.name != old.name and _is_stored_today(design, spot):
        stored = old.source_column or old.name
        new = new.model_copy(update={"source_column": None if stored == new.name else stored})
    renamed: dict[str, str] = {}
    if new.name != old.name and spot.above is not None:
        _require_unused(new.name, getattr(spot.above.part, spot.key))
        renamed[element_id] = new.name
        spot = _with_discriminator_renamed(spot, new)
    if isinstance(old, Entity) and old.variants and new.variants:
        renamed |= _discriminator_renamed(old, new)
    edited = spot.put(new)
    if isinstance(new, Field):
        _refuse_unfit_default(design, edited, element_id)
    if not renamed:
        return edited
    edited = Carrier(design, renamed).carry(edited)
    if isinstance(new, Field):
        refuse_shadowing(design, edited, new.name)
    if isinstance(owner, Entity):
        entity = locate(edited, element_id).trail[0]
        return entity.put(with_key_kept(owner, entity.part))
    if isinstance(owner, Variants):
        entity = locate(edited, element_id).trail[0]
        return entity.put(_with_default_variant_renamed(entity.part, old.name, new.name))
    return edited


def _is_stored_today(design: Design, spot: TreePosition) -> bool:
    """Whether documents or captured traffic will go on naming a field as it is called now.

    A table's fields have their source names from the import.
    """
    collections = (entity for entity in design.entities if not entity.source_table)
    is_in_use = (
        any(operation.captured for operation in design.operations)
        or any(link.stored_as for link in design.relationships)
        or any(one.observed or one.source_indexes is not None for one in collections)
    )
    return is_in_use and not getattr(spot.trail[0].part, "source_table", ())


def _with_default_variant_renamed(entity: Entity, old: str, new: str) -> Entity:
    named = (entity.variants and entity.variants.discriminator, old)
    fields = (f.replace(default=new) if (f.name, f.default) == named else f for f in entity.fields)
    return entity.replace(fields=tuple(fields))


def _refuse_unfit_default(design: Design, edited: Design, element_id: str) -> None:
    """Only what the edit itself makes unfit: a stored design may already have such a default."""
    was, now = (_as_stored(locate(one, element_id)) for one in (design, edited))
    shapes = {shape.name: shape for shape in design.shapes}
    if not (fault := default_fault(now, shapes)):
        return
    if now.default != was.default:
        raise DesignError(fault, key="default")
    if not default_fault(was, shapes):
        raise DesignError(f"{fault} Change or clear the default first.")


def _as_stored(spot: TreePosition) -> Field:
    """A discriminator takes its allowed values from the variants."""
    owner = spot.above.part if spot.above else None
    fields = common_fields(owner) if isinstance(owner, Entity) else ()
    return next((field for field in fields if field.name == spot.part.name), spot.part)


def _with_discriminator_renamed(spot: TreePosition, new: Element) -> TreePosition:
    """The same spot, in an entity whose discriminator follows this field's new name."""
    owner = spot.above
    if owner is None or not isinstance(owner.part, Entity) or owner.part.variants is None:
        return spot
    if owner.part.variants.discriminator != spot.part.name:
        return spot
    variants = owner.part.variants.replace(discriminator=new.name)
    entity = owner.part.model_copy(update={"variants": variants})
    return TreePosition(entity, owner.above, owner.key, owner.index).inner("fields", spot.index)


def _discriminator_renamed(old: Any, new: Any) -> dict[str, str]:
    before, after = old.variants.discriminator, new.variants.discriminator
    declared = any(field.name == before for field in old.fields)
    return {} if declared or before == after else {Carrier.discriminator_id(old): after}


def move(design: Design, element_id: str, position: int) -> Design:
    """Puts an element at that position among its siblings."""
    spot = locate(design, element_id)
    assert spot.above is not None
    others = [each for each in getattr(spot.above.part, spot.key) if each is not spot.part]
    others.insert(max(0, min(position, len(others))), spot.part)
    return spot.above.put(spot.above.part.model_copy(update={spot.key: tuple(others)}))


def delete(design: Design, element_id: str) -> tuple[Design, list[str]]:
    """The design without the element, and a phrase for each other thing that goes with it."""
    spot = locate(design, element_id)
    gone = {inner.part.id for inner in spots_in(spot)}
    if spot.above and isinstance(spot.above.part, Variants) and len(spot.above.part.cases) == 1:
        gone.add(Carrier.discriminator_id(spot.trail[0].part))
    if spot.kind == "entity":
        for link in design.relationships:
            if spot.part.name in (link.parent, link.child):
                gone |= {inner.part.id for inner in spots_in(locate(design, link.id or ""))}
    carrier = Carrier(design, dict.fromkeys(gone))
    inside = [inner.part.name for inner in spots_in(spot) if inner is not spot]
    losses = [f"its fields {', '.join(inside)}"] if inside else []
    return carrier.carry(spot.put(None)), list(dict.fromkeys(losses + carrier.losses))


def set_override(design: Design, target: TargetName, entity: str, override: Override) -> Design:
    table = {**design.overrides.get(target, {}), entity: override}
    overrides = {**design.overrides, target: {e: o for e, o in table.items() if o != Override()}}
    return design.model_copy(update={"overrides": {t: o for t, o in overrides.items() if o}})
