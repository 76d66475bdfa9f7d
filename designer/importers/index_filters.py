"""A `partialFilterExpression` as the `where` of an index override."""

from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any
from uuid import UUID

from bson import Decimal128, ObjectId

from designer.design.fields import reads_as
from designer.design.index_filters import SIGNS, IndexCondition
from designer.importers.draft import Data

_TYPE_NUMBERS = {
    1: "double", 2: "string", 3: "object", 4: "array", 5: "binData", 7: "objectId", 8: "bool",
    9: "date", 10: "null", 11: "regex", 16: "int", 17: "timestamp", 18: "long", 19: "decimal",
}  # fmt: skip
# A design writes these as texts, which only the field's type tells apart.
_AS_TEXT = {
    datetime: "date", Decimal128: "decimal", Decimal: "decimal", ObjectId: "objectId", UUID: "uuid",
    str: "string",
}  # fmt: skip


def kept_filter(expression: Any, entity: Data) -> list[Data] | None:
    """None unless a design can say exactly the same."""
    try:
        found = [IndexCondition.model_validate(one) for one in _conditions(expression, entity)]
    except (ValueError, TypeError):
        return None
    if len({(one.field, one.op) for one in found}) < len(found):
        return None
    return [one.model_dump(mode="json", exclude_defaults=True) for one in found]


def filtered_paths(expression: Any) -> Iterator[str]:
    for path, test in expression.items() if isinstance(expression, Mapping) else ():
        if isinstance(test, list) and path == "$and":
            yield from (inner for part in test for inner in filtered_paths(part))
        else:
            yield path


def _conditions(expression: Any, entity: Data) -> Iterator[Data]:
    for path, test in dict(expression).items():
        if path == "$and":
            yield from (one for part in test for one in _conditions(part, entity))
            continue
        if "$" in path or path[:1] in ("-", "/"):
            raise ValueError(path)
        types = _types_at(entity["fields"], path.split("."))
        for name, operand in test.items() if isinstance(test, Mapping) else [("$eq", test)]:
            if name[:1] != "$" or (op := name[1:]) not in SIGNS:
                raise ValueError(name)
            is_list = isinstance(operand, list)
            values = [_written(op, one, types) for one in (operand if is_list else [operand])]
            yield {"field": path, "op": op, "value": values if is_list else values[0]}


def _types_at(fields: list[Data], path: list[str]) -> list[str]:
    """Empty for a reference, and for a field that no document has shown."""
    field = next((field for field in fields if field["name"] == path[0]), None)
    if field is None:
        return []
    field = field.get("items") or field
    if path[1:]:
        return _types_at(field.get("fields", []), path[1:])
    declared = field.get("type", "any")
    return [declared] if isinstance(declared, str) else list(declared)


def _written(op: str, value: Any, types: list[str]) -> Any:
    if op == "exists":
        return bool(value)
    if op == "type":
        return _TYPE_NUMBERS.get(value, value)
    kind = next((name for cls, name in _AS_TEXT.items() if isinstance(value, cls)), None)
    if isinstance(value, datetime):
        value = (value if value.tzinfo else value.replace(tzinfo=UTC)).isoformat()
    written = str(value) if kind else value
    fitting = [name for name in types if reads_as(written, name)]
    if kind and fitting != [kind] and not (kind == "string" and types in ([], ["any"])):
        raise ValueError(value)
    if value is not None and types and not fitting:
        raise ValueError(value)
    return written
