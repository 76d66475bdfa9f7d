"""A design's JSON as Python values, of the types that the samples use."""

from typing import Any

from designer.design.fields import UNTYPED, Field, resolve
from designer.design.graph import Graph
from designer.samples.scalars import enum_value


def value_of(graph: Graph, written: Any, field: Field) -> Any:
    field = resolve(field, graph.shapes)
    item = field.items or UNTYPED
    if isinstance(written, list):
        if "geoPoint" in field.types:
            return {"type": "Point", "coordinates": written}
        return [value_of(graph, one, item) for one in written]
    if isinstance(written, dict):
        known = {inner.name: inner for inner in field.fields}
        return {key: value_of(graph, one, known.get(key, item)) for key, one in written.items()}
    return plain_value(written, field)


def plain_value(written: Any, field: Field) -> Any:
    if isinstance(written, float) and written.is_integer() and "double" not in field.types:
        written = int(written)
    if isinstance(written, str) and field.type == "binary":
        return written.encode()
    return written if written is None else enum_value(field, written)


def operands(op: str, written: Any, field: Field) -> tuple[Any, ...]:
    """A condition's fixed `value`, as the arguments that a caller would otherwise give."""
    if op == "exists":
        return (written is not False,)
    if written is None:
        return ()
    # A bound may lie outside the field's own limits.
    unlimited = Field(type="string" if op == "prefix" else field.type)
    if not isinstance(written, list):
        return (plain_value(written, unlimited),)
    values = [plain_value(one, unlimited) for one in written]
    return tuple(values) if op == "range" else (tuple(values),)
