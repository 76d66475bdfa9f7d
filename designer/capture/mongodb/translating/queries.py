"""Parts a command into its value-free query, which the calls of one shape share, and its values.

The values only serve to see which calls belong together.
"""

import re
from collections import defaultdict
from collections.abc import Container, Hashable
from typing import Any, NamedTuple

from designer.capture.mongodb.recordings.entries import Document, as_document, number

# What stands in a query in place of a value, and of a pattern that is or is not a prefix.
VALUE = ...
PREFIX, PATTERN = "^", ""

_WRAPPERS = frozenset({
    "$oid", "$date", "$uuid", "$binary", "$timestamp", "$numberInt", "$numberLong", "$numberDouble",
    "$numberDecimal", "$minKey", "$maxKey", "$symbol", "$code", "$dbPointer", "$undefined",
})  # fmt: skip
_IN_ORDER = ("$and", "$or", "$nor")
_SEARCH_STAGES = ("$vectorSearch", "$search", "$geoNear")
_DOCUMENTS_READ = 50
_IS_PREFIX = re.compile(r"/?(\^|\\A)(?!\.[*+]|\(\?=)").match


class Unreadable(Exception):
    """Why a call cannot become an operation, in words that repeat nothing of it."""


class Query(NamedTuple):
    """Every read is a `pipeline`. `change`: an update's document, or the first inserted one."""

    verb: str
    pipeline: list[Any] = []
    filter: Document = {}
    change: Any = None
    is_upsert: bool = False


class Parted(NamedTuple):
    """`values`: by the dotted path that they stand under. `written`: those that it stores."""

    query: Query
    values: dict[str, set[Hashable]]
    written: set[Hashable]


def parted(verb: str, command: Document, declared: Container[Hashable]) -> Parted:
    """`declared`: the values that the design lists, which therefore stay."""
    if not command or "$truncated" in command:
        raise Unreadable("The server recorded only the start of it, or nothing.")
    blanks = _Blanks(declared)
    query = _read(verb, command, blanks) or _write(verb, command, blanks)
    return Parted(query, blanks.values, blanks.written)


def _read(verb: str, command: Document, blanks: "_Blanks") -> Query | None:
    stages: list[Any]
    if verb == "aggregate":
        stages = _listed(command.get("pipeline"))
    elif verb == "find":
        names = {"filter": "$match", "sort": "$sort", "skip": "$skip", "limit": "$limit"}
        names["projection"] = "$project"
        stages = [{stage: command[key]} for key, stage in names.items() if command.get(key)]
    elif verb == "count":
        stages = [{"$match": command.get("query") or {}}, {"$count": "n"}]
    elif verb == "distinct":
        stages = [{"$match": command.get("query") or {}}, {"$distinct": command.get("key")}]
    else:
        return None
    return Query("read", pipeline=blanks.stages(stages))


def _write(verb: str, command: Document, blanks: "_Blanks") -> Query:
    if verb == "insert":
        documents = _listed(command.get("documents", [command.get("document")]))
        blank = [blanks.inserted(as_document(one)) for one in documents[:_DOCUMENTS_READ]]
        return Query("insert", change=blank[0] if blank else {})
    if verb not in ("update", "delete", "findAndModify"):
        raise Unreadable("A design has no operation of this kind.")
    given = next((command[key] for key in ("q", "query", "filter") if key in command), None)
    if given is None and verb != "findAndModify":
        raise Unreadable(
            "The log does not say what it changes. Beside a mongos's, give the shards'."
        )
    where = as_document(blanks.of(given or {}))
    if verb == "delete" or command.get("remove"):
        return Query("delete", filter=where)
    change = next((command[key] for key in ("u", "updateMods", "update") if key in command), None)
    is_upsert = command.get("upsert") is True
    return Query("update", filter=where, change=blanks.changed(change), is_upsert=is_upsert)


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


class _Blanks:
    def __init__(self, declared: Container[Hashable]) -> None:
        self.declared = declared
        self.values: dict[str, set[Hashable]] = defaultdict(set)
        self.written: set[Hashable] = set()

    def of(self, value: Any, path: str = "") -> Any:
        if isinstance(value, list):
            items = [self.of(item, path) for item in value]
            if VALUE in items:
                return [VALUE]
            return [item for _, item in sorted({repr(item): item for item in items}.items())]
        if not isinstance(value, dict):
            return self._plain(value, path)
        if (first := next(iter(value), "")) in _WRAPPERS:
            plain = number(value)
            return self._plain(str(value[first]) if plain is None else plain, path)
        if "$regularExpression" in value or "$regex" in value:
            return {"$regex": PREFIX if _IS_PREFIX(_pattern(value)) else PATTERN}
        if _is_prefix_range(value):
            return {"$regex": PREFIX}
        return {key: self._member(key, inner, path) for key, inner in value.items()}

    def _member(self, key: str, value: Any, path: str) -> Any:
        if key in _IN_ORDER:
            return [self.of(item, path) for item in _listed(value)]
        if key == "$expr":
            return self._expression(value)
        if key == "$exists":
            return bool(value) and number(value) != 0
        return self.of(value, path if key[:1] == "$" else f"{path}.{key}" if path else key)

    def _plain(self, value: Hashable, path: str) -> Any:
        if value is None or isinstance(value, bool):
            return value
        self.values[path].add(value)
        if value not in self.declared:
            return VALUE
        return int(value) if isinstance(value, float) and value.is_integer() else value

    def _expression(self, value: Any) -> Any:
        """Here a text that starts with a dollar sign names a field."""
        if isinstance(value, list):
            return [self._expression(item) for item in value]
        if isinstance(value, dict) and _WRAPPERS.isdisjoint(value):
            return {key: self._expression(inner) for key, inner in value.items()}
        return value if isinstance(value, str) and value[:1] == "$" else self.of(value, "$expr")

    def stages(self, stages: list[Any]) -> list[Any]:
        return [{name: self._stage(name, body)} for s in stages for name, body in _items(s)]

    def _stage(self, name: str, body: Any) -> Any:
        """The others hold names and no parameters. No value of theirs is ever taken over."""
        if name == "$match":
            return self.of(body)
        if name == "$skip":
            self.values[name].add(number(body))
            return bool(number(body))
        if name == "$facet":
            return {key: self.stages(_listed(inner)) for key, inner in _items(body)}
        if name == "$lookup" and "pipeline" in as_document(body):
            return body | {"pipeline": self.stages(_listed(body["pipeline"]))}
        if name in _SEARCH_STAGES:
            return {
                key: value if key in ("path", "key", "limit") else self._searched(key, value)
                for key, value in _items(body)
            }
        return body

    def _searched(self, key: str, value: Any) -> Any:
        if key in ("filter", "query"):
            return self.of(value)
        return {"path": value["path"]} if "path" in as_document(value) else VALUE

    def inserted(self, document: Document) -> Document:
        """Only the fields at its top that hold something."""
        blank = {key: self.of(value, key) for key, value in document.items()}
        return {k: [VALUE] if isinstance(v, list | dict) else v for k, v in blank.items() if v}

    def changed(self, change: Any) -> Document:
        """A pipeline of changes comes out as the operators that do the same."""
        if isinstance(change, list):
            stages = [item for stage in change for item in _items(stage)]
            if not all(name in ("$set", "$addFields", "$unset") for name, _ in stages):
                return {}
            bodies = ([body] if isinstance(body, str) else body or () for _, body in stages)
            return {"$set": {str(path): VALUE for body in bodies for path in body}}
        blank = {}
        for operator, body in _items(change):
            if operator[:1] != "$":
                return {}
            blank[operator] = {path: self._operand(operator, path, v) for path, v in _items(body)}
        return blank

    def _operand(self, operator: str, path: str, value: Any) -> Any:
        if operator == "$inc":
            return number(value) if number(value) in (1, -1) else VALUE
        blank = self.of(value, path)
        if operator == "$set":
            self.written |= self.values.get(path, set())
            return None if value is None else VALUE
        return blank


def _items(value: object) -> list[tuple[str, Any]]:
    return list(as_document(value).items())


def _pattern(test: Document) -> str:
    inner = test.get("$regularExpression", test.get("$regex", test.get("pattern", "")))
    return _pattern(inner) if isinstance(inner, dict) else str(inner)


def _is_prefix_range(test: Document) -> bool:
    """{$gte: "Mod", $lt: "Moe"} is how an index is asked for a prefix."""
    low, high = test.get("$gte"), test.get("$lt")
    if not (isinstance(low, str) and isinstance(high, str) and low and high):
        return False
    return high[:-1] == low or (high[:-1] == low[:-1] and ord(high[-1]) == ord(low[-1]) + 1)
