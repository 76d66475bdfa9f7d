"""The filters of partial indexes: those that overrides state, and those that searches share."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from bson import UuidRepresentation, json_util

from designer.design.conditions import element_of, value_faults
from designer.design.fields import UNTYPED, Field
from designer.design.index_filters import FilterOperator, IndexCondition
from designer.design.operations import Condition
from designer.design.values import Path
from designer.layout.documents import Documents
from designer.layout.lookups import Need, field_at_key, locate_stored, stored_path
from designer.layout.model import IndexKey, IndexTest
from designer.layout.selectivity import share
from designer.layout.slots import Node
from designer.layout.steps import Fixed
from designer.queries.values import plain_value
from designer.targets.mongodb.values import json_text, stored_scalar
from designer.text import quoted

_DRIVER = json_util.JSONOptions(tz_aware=True, uuid_representation=UuidRepresentation.STANDARD)


def expression(tests: Sequence[IndexTest]) -> dict[str, dict[str, Any]]:
    """As `partialFilterExpression` takes them."""
    found: dict[str, dict[str, Any]] = {}
    for path, op, value in tests:
        found.setdefault(".".join(path), {})[f"${op}"] = json_util.loads(
            value, json_options=_DRIVER
        )
    return found


def _test(path: Path, op: FilterOperator, written: Any, field: Field) -> IndexTest:
    def stored(one: Any) -> Any:
        return stored_scalar(plain_value(one, Field(type=field.type)), field)

    if op in ("exists", "type"):
        return IndexTest(path, op, json_text(True if op == "exists" else written))
    value = list(map(stored, written)) if op == "in" else stored(written)
    return IndexTest(path, op, json_text(value))


def implied(need: Need, documents: Documents) -> dict[IndexTest, Fixed]:
    """What every document that a search finds passes, with the condition that says so."""
    found: dict[IndexTest, Fixed] = {}
    for key, fixed in need.fixed:
        field = documents.graph.field_at(fixed.term.entity, fixed.term.path) or UNTYPED
        value = json.loads(fixed.value)
        tests: list[tuple[FilterOperator, Any]] = [("in" if fixed.op == "in" else "eq", value)]
        if fixed.op == "exists":
            tests = [("exists", True) if value else ("eq", None)]
        elif fixed.op == "range":
            ends: tuple[FilterOperator, ...] = ("gte", "lt")
            tests = [end for end in zip(ends, value, strict=True) if end[1] is not None]
        found |= {_test(key.path, op, operand, field): fixed for op, operand in tests}
    return found


def shared(needs: Sequence[Need], documents: Documents) -> tuple[tuple[IndexTest, ...], float]:
    """The tests that all these searches make, and the share of documents that pass them."""
    first, *others = (implied(need, documents) for need in needs)
    # Of two bounds on one side, either is enough.
    common = {test[:2]: test for test in first if all(test in other for other in others)}
    passing = 1.0
    for term, op, value in dict.fromkeys(first[test] for test in common.values()):
        condition = Condition.model_validate(
            {"field": term.path, "op": op, "value": json.loads(value)}
        )
        passing *= share(documents.graph, term.entity, [condition])
    return tuple(sorted(common.values())), passing


def _field_at(documents: Documents, root: Node, path: Path) -> Field:
    field = field_at_key(documents, root, IndexKey(path)) or UNTYPED
    return element_of(field, documents.graph.shapes)


def faults(documents: Documents, root: Node, where: Sequence[IndexCondition]) -> Iterator[str]:
    """What keeps an override's filter from being built."""
    for one in where:
        key, name = locate_stored(documents, root, one.field), quoted(one.field)
        if key is None or key.descending:
            yield f"its filter names {name}, which is not stored there."
        elif any(part.startswith("$") or "." in part for part in key.path):
            yield f"a filter cannot reach {name}."
        elif one.op not in ("exists", "type"):
            field = Field(type=_field_at(documents, root, key.path).type)
            for value in (value for value in one.values if value is not None):
                yield from value_faults(field, name, "eq", value)


def stated(
    documents: Documents, root: Node, where: Sequence[IndexCondition]
) -> tuple[IndexTest, ...] | None:
    """An override's filter; None if it has faults."""
    if any(faults(documents, root, where)):
        return None
    tests = (
        _test(path, one.op, one.value, _field_at(documents, root, path))
        for one in where
        for path in [stored_path(one.field)]
    )
    return tuple(sorted(tests))
