"""What a condition on a field compares, and whether its operator and fixed value suit that."""

from collections.abc import Iterator, Mapping
from typing import Any

from designer.design.defaults import comparable, shown, value_fault
from designer.design.fields import UNTYPED, Field, resolve
from designer.design.graph import Graph
from designer.design.operations import SEARCHES, Condition
from designer.design.values import KEY_TYPES, Path
from designer.text import listed, quoted

_EXAMPLES = {
    "date": '"2024-01-31" or "2024-01-31T09:00:00Z"',
    "bool": "true or false",
    "decimal": '19.99 or "19.99"',
    "objectId": "24 hexadecimal digits",
}
_GENERATED_ID, _COMPOUND_ID = Field(type="objectId"), Field(type="object")


def element_of(field: Field, shapes: Mapping[str, Field]) -> Field:
    """A condition on an array is about its elements."""
    field = resolve(field, shapes)
    if "array" not in field.types:
        return field
    return resolve(field.items, shapes) if field.items and field.type == "array" else UNTYPED


def compared_field(graph: Graph, entity: str, path: Path) -> Field:
    if path != ("id",):
        return element_of(graph.field_at(entity, path) or UNTYPED, graph.shapes)
    key = graph.identity(entity)
    if not key:
        return _GENERATED_ID
    return key[0] if len(key) == 1 else _COMPOUND_ID


def faults(graph: Graph, entity: str, condition: Condition) -> Iterator[str]:
    """Of a condition on a field that exists."""
    if condition.field is None or condition.op in SEARCHES:
        return
    field, name = compared_field(graph, entity, condition.path), quoted(".".join(condition.path))
    if condition.op == "exists":
        if graph.is_identity(entity, condition.path):
            yield f"every {entity} has its {name}. Remove the condition that it exists."
        if not isinstance(condition.value, bool | None):
            yield f"“exists” on {name} takes true, or false for missing or null."
    elif condition.op == "prefix" and {"string", "any"}.isdisjoint(field.types):
        yield f"“prefix” needs a text, and {name} is of type {_types(field)}. Use “range”."
    elif condition.value is not None:
        yield from value_faults(field, name, condition.op, condition.value)


def value_faults(field: Field, name: str, op: str, value: Any) -> Iterator[str]:
    """What keeps a fixed value from being compared with the field."""
    if KEY_TYPES.isdisjoint(field.types) and "any" not in field.types:
        yield f"{name} holds no plain value to fix. Name a field inside it, or leave out “value”."
    elif op == "prefix":
        if not (isinstance(value, str) and value):
            yield f"the fixed prefix of {name} must be a text that is not empty."
    elif op == "in":
        if not (isinstance(value, list) and value):
            yield f"“in” on {name} takes a list of at least one value."
            return
        for one in value:
            yield from _misfits(field, name, one, is_bound=False)
    elif op == "range":
        yield from _range_faults(field, name, value)
    else:
        yield from _misfits(field, name, value, is_bound=op not in ("eq", "ne"))


def _range_faults(field: Field, name: str, value: Any) -> Iterator[str]:
    if not isinstance(value, list) or len(value) != 2 or value == [None, None]:
        yield f"“range” on {name} takes two bounds, [from, before], of which one may be null."
        return
    bounds = [bound for bound in value if bound is not None]
    found = [fault for one in bounds for fault in _misfits(field, name, one, is_bound=True)]
    yield from found
    if not found and len(bounds) == 2 and not _is_rising(field, *bounds):
        yield (
            f"nothing lies from {shown(value[0])} up to {shown(value[1])}. "
            f"Give the lower bound of {name} first; the upper one is not included."
        )


def _is_rising(field: Field, low: Any, high: Any) -> bool:
    for name in ("string", "double", "bool") if "any" in field.types else field.types:
        ends = comparable(low, name), comparable(high, name)
        if None not in ends and ends[0] < ends[1]:
            return True
    return False


def _misfits(field: Field, name: str, value: Any, *, is_bound: bool) -> Iterator[str]:
    if value is None:
        yield f"null is no value of {name}. For missing or null, use “exists” with false."
    elif isinstance(value, list | dict):
        yield f"the value for {name} must be one plain value. For several, use “in”."
    elif value_fault(value, Field(type=field.type)):
        example = next((f" Write {_EXAMPLES[t]}." for t in field.types if t in _EXAMPLES), "")
        yield f"{shown(value)} does not fit {name}, which is of type {_types(field)}.{example}"
    elif not is_bound and value_fault(value, Field(type=field.type, enum=field.enum)):
        allowed = listed(map(shown, field.enum[:8]), "or")
        yield f"{name} is never {shown(value)}. Use one of its values, such as {allowed}."


def _types(field: Field) -> str:
    return listed(field.types, "or")
