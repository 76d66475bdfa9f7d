"""Reads a MongoDB filter as the conditions of a design."""

from collections.abc import Iterator
from typing import Any

from designer.capture.mongodb.recordings.entries import Document, as_document
from designer.capture.mongodb.translating.drafts import LEFT_OUT, Draft, Frame, Test
from designer.capture.mongodb.translating.places import Meaning, is_position
from designer.capture.mongodb.translating.queries import PREFIX, VALUE, Unreadable
from designer.design.operations import SEARCHES, Condition
from designer.design.searches import SEARCHED_TYPES, searches_of
from designer.design.values import IndexKind, Operator, Path

_OPERATORS: dict[str, Operator] = {
    "$eq": "eq", "$all": "eq", "$ne": "ne", "$in": "in", "$nin": "ne", "$gt": "range",
    "$gte": "range", "$lt": "range", "$lte": "range", "$exists": "exists", "$type": "exists",
    "$near": "near", "$nearSphere": "near", "$geoWithin": "near", "$geoIntersects": "near",
}  # fmt: skip
_OPTIONS = ("$options", "$maxDistance", "$minDistance", "$comment")
_UNSAID = f"A test that a design cannot state {LEFT_OUT}"


def add_filter(draft: Draft, frame: Frame, given: object) -> None:
    tests = list(_Filter(draft).tests(frame, as_document(given), ""))
    if "$text" in as_document(given):
        tests = _with_text_search(draft, frame, tests)
    draft.tests += tests


def _with_text_search(draft: Draft, frame: Frame, tests: list[Test]) -> list[Test]:
    """`$text` names no field, but a pattern beside it does."""
    if frame.base is None or any(t.condition and t.condition.op == "text" for t in tests):
        return tests
    path = searched_field(draft, frame.base.entity, "text")
    return [*tests, Test(frame.base.hops, Condition(field=path, op="text"))]


def searched_field(draft: Draft, entity: str, kind: IndexKind) -> Path:
    """For a search that goes by an index."""
    graph, wanted = draft.graph, SEARCHED_TYPES[kind]
    indexes = draft.places.catalog.override(entity).search_indexes
    known = [tuple(index.searched[0].split(".")) for index in indexes if index.kind == kind]
    known += [search.path for _, search in searches_of(graph, entity)]
    for path in known:
        if (field := graph.field_at(entity, path)) and field.type == wanted:
            return path
    fields = [
        field
        for field in graph.fields(entity)
        if field.type == wanted and not (field.enum or graph.is_identity(entity, (field.name,)))
    ]
    if not fields:
        raise Unreadable(f"It searches {entity}, which has no field of type {wanted}.")
    longest = max(fields, key=lambda field: field.avg_size or 0)
    if fields[1:]:
        draft.remark(f"The search names no field, so “{longest.name}” is a guess.")
    return (longest.name,)


class _Filter:
    def __init__(self, draft: Draft) -> None:
        self.draft, self.places = draft, draft.places
        self._is_optional = False

    def tests(self, frame: Frame, given: Document, above: str) -> Iterator[Test]:
        for key, value in given.items():
            if key == "$and":
                for part in value:
                    yield from self.tests(frame, as_document(part), above)
            elif key == "$or":
                yield from self._either(frame, value, above)
            elif key == "$expr":
                yield from self._expression(frame, value)
            elif key in ("$where", "$function"):
                raise Unreadable("It filters by JavaScript.")
            elif key[:1] != "$":
                yield from self._on(frame.at(self.places, key), value, f"{above}{key}")
            elif key not in ("$text", "$comment"):
                self.draft.remark(_UNSAID)

    def _either(self, frame: Frame, given: list[Any], above: str) -> Iterator[Test]:
        was_optional, self._is_optional = self._is_optional, self._is_optional or bool(given[1:])
        options = [list(self.tests(frame, as_document(one), above)) for one in given]
        self._is_optional = was_optional
        if len(options) == 1:
            yield from options[0]
        elif options and all(options):
            if any(tests[1:] for tests in options):
                self.draft.remark(f"In its alternatives, each test but the first {LEFT_OUT}")
            yield Test((), None, tuple(tests[0] for tests in options))

    def _expression(self, frame: Frame, given: object) -> Iterator[Test]:
        for operator, operands in as_document(given).items():
            if operator == "$and" and isinstance(operands, list):
                for one in operands:
                    yield from self._expression(frame, one)
            elif operator in _OPERATORS and isinstance(operands, list) and len(operands) == 2:
                name, value = operands
                if isinstance(name, str) and name[:1] == "$" and str(value)[:1] != "$":
                    yield from self._on(frame.at(self.places, name[1:]), {operator: value}, "")
                elif "$$" not in repr(operands):  # A variable joins a $lookup to its parent.
                    self.draft.remark(_UNSAID)
            else:
                self.draft.remark(_UNSAID)

    def _on(self, frame: Frame, value: Any, stored: str) -> Iterator[Test]:
        if (meaning := frame.base) is None:
            raise Unreadable("It filters by a field that the design does not have.")
        if meaning.kind == "extra":
            return
        is_test = isinstance(value, dict) and next(iter(value), "")[:1] == "$"
        for operator, operand in value.items() if is_test else [("$eq", value)]:
            if operator == "$elemMatch" and _names_fields(operand):
                yield from self.tests(frame, operand, f"{stored}.")
            elif operator == "$elemMatch":
                yield from self._on(frame, operand, stored)
            elif operator not in _OPTIONS and (test := self._test(meaning, operator, operand)):
                is_id = test.field == "id" and test.is_exact and not self._is_optional
                if is_id and not any(map(is_position, stored.split("."))):
                    self.draft.ids.setdefault(meaning.hops, stored)
                yield Test(meaning.hops, test)

    def _test(self, meaning: Meaning, operator: str, operand: Any) -> Condition | None:
        op = self._operator(meaning, operator, operand)
        is_id = meaning.kind in ("id", "whole")
        is_absence = op == "exists" or (operand is None and op in ("eq", "ne"))
        if is_id and is_absence and (operator == "$type" or not meaning.hops):
            return None
        if op is None or not (is_id or meaning.kind == "field") or (is_id and is_absence):
            self.draft.remark(_UNSAID)
            return None
        if is_id:
            return Condition(field="id", op="range" if op in SEARCHES else op)
        if is_absence:
            is_set = operand is not False if op == "exists" else op == "ne"
            return Condition(field=meaning.path, op="exists", value=is_set)
        if operator == "$nin" and isinstance(operand, list) and len(operand) == 1:
            operand = operand[0]
        values = operand if op == "in" and isinstance(operand, list) else [operand]
        is_fixed = values and all(isinstance(one, str | int | float) for one in values)
        if is_fixed and meaning.is_exact and op in ("eq", "ne", "in"):
            return Condition(field=meaning.path, op=op, value=operand)
        return Condition(field=meaning.path, op=op)

    def _operator(self, meaning: Meaning, operator: str, operand: Any) -> Operator | None:
        field = self.draft.graph.field_at(meaning.entity, meaning.path)
        if operator == "$not":
            inner = _OPERATORS.get(next(iter(as_document(operand)), ""))
            return "range" if inner == "range" else "ne" if inner in ("eq", "in") else None
        if operator == "$regex":
            is_text = field is not None and field.type == "string"
            is_taken = any(t.condition and t.condition.op in SEARCHES for t in self.draft.tests)
            if (
                operand != PREFIX
                and is_text
                and not (self._is_optional or is_taken or meaning.hops)
            ):
                return "text"
            if operand != PREFIX:
                self.draft.remark("A pattern is priced as a prefix, though no index helps it.")
            return "prefix" if is_text else "range"
        op = _OPERATORS.get(operator)
        if op == "near" and (field is None or field.type != "geoPoint"):
            return "range"
        return op


def _names_fields(given: object) -> bool:
    return any(key[:1] != "$" or key in ("$and", "$or") for key in as_document(given))


def without_cursor(given: Document, sort: list[str]) -> tuple[Document, bool] | None:
    """The filter without the part that starts a page after a record; None if it has none.

    Also whether that part is spelt as by Nestwise's own functions, which ask for one record more.
    """
    for place, part in enumerate(given.get("$and", ())):
        if found := without_cursor(as_document(part), sort):
            parts = [*given["$and"][:place], found[0], *given["$and"][place + 1 :]]
            return given | {"$and": [_without_bound(one, sort[0]) for one in parts]}, found[1]
    options = [as_document(one) for one in given.get("$or", ())]
    if not options or [list(one) for one in options] != [sort[: n + 1] for n in range(len(sort))]:
        return None
    rest = {key: value for key, value in given.items() if key != "$or"}
    tie = options[-1][sort[0]]
    is_ours = isinstance(tie, dict) and ("$eq" in tie or [] in tie.values() or sort[0] in rest)
    return _without_bound(rest, sort[0]), is_ours


def _without_bound(given: Any, name: str) -> Document:
    """Without the open range by which an index finds where the page starts."""
    test = as_document(given).get(name, VALUE)
    is_bound = isinstance(test, dict) and len(test) == 1
    return {key: value for key, value in as_document(given).items() if key != name or not is_bound}
