"""Looks after what identifies an entity, which a field called `id` does without saying so."""

from designer.design.fields import Field
from designer.design.graph import identity_of
from designer.design.model import Design, Entity
from designer.design.values import KEY_TYPES
from designer.errors import DesignError
from designer.layout.meanings import known_as
from designer.text import listed, quoted


def with_key_kept(old: Entity, renamed: Entity) -> Entity:
    """Once a field's name no longer makes it the key, `key` has to say that it is."""
    if renamed.key or not (was := _key(old)) or _key(renamed) == was:
        return renamed
    field = next((field for field in renamed.fields if known_as(field) in was), None)
    if field is None or not KEY_TYPES.issuperset(field.types):
        return renamed
    return renamed.model_copy(update={"key": (field.name,)})


def refuse_optional_key(entity: Entity, old: Field, new: Field) -> None:
    """Only a change is refused: a stored design may already call its key optional."""
    if known_as(old) not in _key(entity):
        return
    why = f"{quoted(old.name)} identifies each {entity.name}, so it"
    if old.required and not new.required:
        raise DesignError(f"{why} is always required. Choose another key first.", key="required")
    if new.nullable and not old.nullable:
        raise DesignError(f"{why} cannot be null. Choose another key first.", key="nullable")


def with_keys_required(old: Design, new: Design) -> tuple[Design, list[str]]:
    """The design with each new key field required, and a sentence on each change not asked for."""
    if old.entities is new.entities:
        return new, []
    earlier = {known_as(entity): entity for entity in old.entities}
    entities, effects = [], []
    for entity in new.entities:
        was = earlier.get(known_as(entity), entity)
        if was is not entity and _key(was) != _key(entity):
            if not entity.key and not (was.key and _key(was) <= set(map(known_as, entity.fields))):
                effects.append(_new_identity(new, entity))
            if loose := [f for f in identity_of(entity) if f.nullable or not f.required]:
                names = listed(quoted(field.name) for field in loose)
                effects.append(f"As part of the key, {names} must now always have a value.")
                fields = tuple(_required(f) if f in loose else f for f in entity.fields)
                entity = entity.model_copy(update={"fields": fields})
        entities.append(entity)
    return new.model_copy(update={"entities": tuple(entities)}) if effects else new, effects


def _key(entity: Entity) -> set[str]:
    return set(map(known_as, identity_of(entity)))


def _required(field: Field) -> Field:
    values = tuple(value for value in field.enum if value is not None)
    return field.replace(required=True, nullable=False, enum=values)


def _new_identity(design: Design, entity: Entity) -> str:
    key = next((quoted(field.name) for field in identity_of(entity)), "a generated id")
    is_linked = any(entity.name in (link.parent, link.child) for link in design.relationships)
    references = ", and references to it take that type" if is_linked else ""
    return f"{entity.name} is now identified by {key}{references}."
