"""The rules of an array, as a field with one kind of item."""

from collections.abc import Callable
from functools import reduce
from typing import Any

from designer.importers.draft import Data
from designer.importers.schemas.combining import either, meaning
from designer.importers.schemas.keywords import SchemaPosition, is_number, size_keys, sizes
from designer.importers.schemas.resolver import Schema
from designer.importers.schemas.rules import SchemaRules, as_list

# The field for values that fit all of some schemas; None if no value does.
Convert = Callable[[list[Any], SchemaPosition], Data | None]
_POSITIONS = ("prefixItems", "items", "additionalItems", "unevaluatedItems")


def array_rules(rules: SchemaRules, spot: SchemaPosition, convert: Convert) -> Data | None:
    """None if no array can meet them."""
    least, most = sizes(rules, "Items", spot)
    for part in rules.having("contains"):
        fewest = part["minContains"] if is_number(part.get("minContains")) else 1
        least, wanted = max(least, int(fewest)), spot.rules(part["contains"])
        limit = part["maxContains"] if is_number(part.get("maxContains")) else None
        if wanted.allows_all:
            most = most if limit is None else min(most, max(0, int(limit)))
        elif fewest or limit is not None:
            spot.lost(part, "contains")
    tuples = [own for part in rules.having(*_POSITIONS) for own in _tuples(part, rules, spot)]
    items = []
    for position in range(max((len(first) for first, _ in tuples), default=0) + 1):
        if position >= most:
            break
        schemas = [first[position] if position < len(first) else rest for first, rest in tuples]
        if (item := convert(schemas, spot.inner())) is None:
            most = position
        else:
            items.append(item)
    if least > most:
        return None
    if any(meaning(item) != meaning(items[0]) for item in items):
        part = rules.having(*_POSITIONS)[0]
        keyword = "prefixItems" if rules.having("prefixItems") else "items"
        spot.lost(part, f"{keyword}, as to which item stands at which position")
    field = {"type": ["array"]} | size_keys("items", least, most)
    is_unique = True in rules.values("uniqueItems")
    if items and (tuples or is_unique):
        field["items"] = reduce(either, items) | ({"unique": True} if is_unique else {})
    return field


def _own_tuple(part: Schema) -> tuple[list[Any], Any]:
    """The schemas of the first items, and that of the rest or None. Drafts name them apart."""
    if isinstance(part.get("items"), list):
        return part["items"], part.get("additionalItems")
    return as_list(part.get("prefixItems")), part.get("items")


def _tuples(part: Schema, rules: SchemaRules, spot: SchemaPosition) -> list[tuple[list[Any], Any]]:
    first, rest = _own_tuple(part)
    tuples = [(first, True if rest is None else rest)]
    if "unevaluatedItems" not in part or spot.rules(part["unevaluatedItems"]).allows_all:
        return tuples
    scope = rules.scope(part)
    if any(_own_tuple(one)[1] is not None for one in scope) or any(
        "unevaluatedItems" in one for one in scope[1:]
    ):
        return tuples
    if any(key in one for one in scope for key in ("contains", "if")):
        spot.lost(part, "unevaluatedItems")
        return tuples
    evaluated = max(len(_own_tuple(one)[0]) for one in scope)
    return [*tuples, ([True] * evaluated, part["unevaluatedItems"])]
