"""The filter of a partial index, and the line of text that states it."""

import json
import re
from collections.abc import Iterable
from typing import Annotated, Any, Literal, Self

from pydantic import Field as Key
from pydantic import model_validator

from designer.design.values import KeyFault, Name, Part, Scalar
from designer.errors import DesignError
from designer.text import listed, quoted

FilterOperator = Literal["eq", "in", "gt", "gte", "lt", "lte", "exists", "type"]
SIGNS: dict[FilterOperator, str] = {
    "gte": ">=", "lte": "<=", "gt": ">", "lt": "<", "eq": "=", "in": "in", "exists": "exists",
    "type": "is",
}  # fmt: skip
BSON_ALIASES = (
    "string", "number", "int", "long", "double", "decimal", "bool", "date", "objectId", "binData",
    "object", "array", "null", "timestamp", "regex",
)  # fmt: skip
_OPERATORS = {sign: op for op, sign in SIGNS.items()}
_START = re.compile(r"(.+?)(?:\s*(>=|<=|>|<|=)|\s(in|exists|is)\b)\s*")
_AND = re.compile(r"\s+and\s+|\s*$")


class IndexCondition(Part):
    """One test of a stored path, which means what MongoDB's operator of that name does.

    So `exists` passes a null, and `eq` with no `value` passes what is missing or null.
    """

    field: Name
    op: FilterOperator = "eq"
    value: Scalar | Annotated[tuple[Scalar, ...], Key(min_length=1)] = None

    @property
    def values(self) -> tuple[Scalar, ...]:
        return self.value if isinstance(self.value, tuple) else (self.value,)

    def __str__(self) -> str:
        return condition_text(self.field, self.op, self.value)

    @model_validator(mode="after")
    def _check(self) -> Self:
        is_list = isinstance(self.value, tuple)
        if self.op == "exists" and self.value is not None and self.value is not True:
            raise KeyFault("value", "can only be true. For missing or null, compare with null")
        if self.op == "type" and any(name not in BSON_ALIASES for name in self.values):
            raise KeyFault("value", f"must name types among {listed(BSON_ALIASES)}")
        if self.op != "type" and is_list != (self.op == "in"):
            raise KeyFault("value", "must be a list for “in”, and one value otherwise")
        if self.op in ("gt", "gte", "lt", "lte") and self.value is None:
            raise KeyFault("value", f"is required when “op” is {self.op}")
        return self


def condition_text(field: str, op: FilterOperator, value: Any) -> str:
    ending = "" if op == "exists" else f" {json.dumps(value, ensure_ascii=False)}"
    return f"{field} {SIGNS[op]}{ending}"


def filter_text(conditions: Iterable[object]) -> str:
    return " and ".join(map(str, conditions))


def parse_filter(text: str) -> list[dict[str, Any]]:
    """'removed = false and state in ["new"]' as `where` items. A bare word is a text."""
    found, rest = list[dict[str, Any]](), text.strip()
    while rest:
        if not (start := _START.match(rest)):
            raise DesignError(
                f"Cannot read {quoted(rest)}. Write conditions such as removed = false, total > 0, "
                'state in ["new", "paid"] or email exists, joined by “and”.',
                key="where",
            )
        op = _OPERATORS[start[2] or start[3]]
        if start[1].endswith("!") or rest[start.end() :].startswith(("=", ">")):
            raise DesignError(
                "A partial index compares with =, <, <=, >, >= or “in”, and has no “not equal”.",
                key="where",
            )
        end = start.end(3) if op == "exists" else start.end()
        value, rest = (None, rest[end:]) if op == "exists" else _value(rest[end:])
        if not (joint := _AND.match(rest)):
            raise DesignError(f"Expected “and” before {quoted(rest.strip())}.", key="where")
        found.append({"field": start[1].strip(), "op": op, "value": value})
        rest = rest[joint.end() :]
    return found


def _value(text: str) -> tuple[Any, str]:
    word = re.match(r"[^\s\"'\[{]*", text)
    if word and word[0]:
        try:
            return json.loads(word[0]), text[word.end() :]
        except ValueError:
            return word[0], text[word.end() :]
    try:
        value, end = json.JSONDecoder().raw_decode(text)
    except (ValueError, RecursionError):
        problem = f"Expected a value at {quoted(text)}. Put texts in double quotes."
        raise DesignError(problem, key="where") from None
    return value, text[end:]
