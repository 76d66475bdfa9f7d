"""Expressions that turn callers' values and ids into what is stored, and stored ids back."""

from collections.abc import Iterator
from itertools import count

from designer.design.fields import Field, resolve
from designer.exports.literals import string
from designer.layout.slots import Slot
from designer.queries.source import call, mapping
from designer.targets.cosmos.queries.source import CosmosBody
from designer.targets.plain_json.values import is_number_as_text

_CONVERTERS = {
    "date": "_date", "uuid": "_text", "objectId": "_text", "binary": "_base64", "any": "_json",
}  # fmt: skip
# Shapes that hold each other unfold into countless paths. Past these, values go by their own type.
DEEPEST_SHAPES = 12
MOST_SHAPES = 300


def _converter(
    f: CosmosBody, field: Field, shapes: tuple[str, ...] = (), unfolded: Iterator[int] | None = None
) -> str | None:
    """What `_convert` takes as `how`; None if JSON holds the value as it is."""
    unfolded = unfolded or count()
    if field.shape:
        if field.shape in shapes or len(shapes) == DEEPEST_SHAPES or next(unfolded) >= MOST_SHAPES:
            return "_json"
        shapes = (*shapes, field.shape)
    field = resolve(field, f.graph.shapes)
    if is_number_as_text(field):
        return "_text"
    if len(field.types) > 1:
        return "_json"
    kind = field.types[0]
    if kind in ("array", "map"):
        inner = _converter(f, field.items, shapes, unfolded) if field.items else "_json"
        return f"{{...: {inner}}}" if inner and kind == "map" else inner
    if kind == "object" and field.fields:
        members = {one.name: _converter(f, one, shapes, unfolded) for one in field.fields}
        converted = {name: how for name, how in members.items() if how}
        return mapping(converted) if converted else None
    return "_json" if kind == "object" else _CONVERTERS.get(kind)


def stored(f: CosmosBody, field: Field, value: str) -> str:
    how = _converter(f, field)
    if how is None:
        return value
    plain = how == "_json" or (how.isidentifier() and field.type != "array")
    return call(how, value) if plain else call("_convert", value, how)


def literal(value: object) -> str:
    """A JSON value."""
    if isinstance(value, dict):
        return mapping({name: literal(member) for name, member in value.items()})
    if isinstance(value, list):
        return f"[{', '.join(map(literal, value))}]"
    return string(value) if isinstance(value, str) else repr(value)


def kept(slot: Slot, value: str, variant: str = "") -> str:
    """A value for `_present` or `update`, under which None leaves the property out if it can.

    `variant`: the expression of the record's discriminator.
    """
    if not (slot.required and slot.nullable):
        return value
    if slot.variant is not None:
        return call("_or_null", value, f"{variant} == {string(slot.variant)}")
    return call("_or_null", value)


def is_text_id(f: CosmosBody, entity: str) -> bool:
    return f.documents.catalog.reference_type(entity)[1]


def stored_id(f: CosmosBody, entity: str, value: str) -> str:
    """A caller's id as references hold it."""
    identity = f.graph.identity(entity)
    if len(identity) > 1:
        how = {field.name: _converter(f, field) or "None" for field in identity}
        return call("_key_text", value, mapping(how))
    value = stored(f, identity[0], value) if identity else call("_text", value)
    return call("_id_text", value) if is_text_id(f, entity) else value


def callers_id(f: CosmosBody, entity: str, reference: str) -> str:
    """The reverse of `stored_id`."""
    if not is_text_id(f, entity):
        return reference
    kinds = {field.name: _kind(field) for field in f.graph.identity(entity)}
    if len(kinds) > 1:
        return call("_key_from_id", reference, mapping(kinds))
    return call("_from_id", reference, *(kind for kind in kinds.values() if kind != "str"))


def _kind(field: Field) -> str:
    kinds = {"int": "int", "long": "int", "double": "float", "bool": "bool"}
    return "str" if is_number_as_text(field) else kinds.get(field.types[0], "str")


def id_for(f: CosmosBody, entity: str, slot: Slot, reference: str) -> str:
    """What an id slot holds, given the id as references hold it."""
    value = reference
    if slot.as_text != is_text_id(f, entity):
        value = call("_id_text", reference) if slot.as_text else callers_id(f, entity, reference)
    return f"{string(slot.value)} + {value}" if slot.value else value
