"""Finds the calls and the data in a script, without running it."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from designer import limits
from designer.importers.documents.shell import Malformed, Parser
from designer.text import quoted

_DEFINITION = re.compile(r"\s*=(?![=>])")
_FUNCTION = re.compile(r"\s*(?:\(|[:=]\s*(?:async\b|function\b|\(|\w+\s*=>))")
_CLOSING = {"(": ")", "[": "]", "{": "}"}
_LOOKUPS = ("getCollection", "collection", "getSiblingDB", "getDB", "db")


class Handle(NamedTuple):
    """A database, or with a `collection`, one of its collections."""

    database: str = ""
    collection: str = ""


class ScriptCall(NamedTuple):
    """`arguments` is None if only running the script would tell them."""

    on: Handle
    method: str
    arguments: list[Any] | None
    position: int


class Literal(NamedTuple):
    """An object or a list that is no argument of a wanted call."""

    value: Any
    position: int


class ScriptReader(Parser):
    """Beyond what mongosh prints, a value may use variables, spreads, sums and products."""

    def __init__(self, text: str, starts: dict[int, int], methods: frozenset[str]) -> None:
        super().__init__(text, 0, starts)
        self.methods = methods
        self.variables: dict[str, Any] = {}
        self.handles: dict[str, Handle] = {"db": Handle()}
        # Objects are known by their id(), so those of abandoned attempts must not be freed.
        self._made: list[Any] = []
        self._size = self._repeated = 0
        self._sizes: dict[str, int] = {}
        self._not_data: set[int] = set()  # where values begin that have failed once

    def scan(self) -> Iterator[ScriptCall | Literal]:
        while self.token:
            token = self.token
            if token in ("{", "[") and self.start not in self._not_data:
                yield from self._literal()
            elif token.strip("\"'") == "$jsonSchema":
                yield from self._schema()
            elif self.kind != "word":
                self._advance()
            elif token.split(".")[-1] == "down" and _FUNCTION.match(self.text, self.end):
                self._skip_function()
            elif _DEFINITION.match(self.text, self.end):
                yield from self._definition()
            elif token == "use":
                self._use()
            elif isinstance(found := self._chain(), ScriptCall):
                yield found

    def _schema(self) -> Iterator[ScriptCall | Literal]:
        """What is around it is no plain data, but a schema that is written out has to be."""
        start = self.start
        self._advance()
        if not self._accept(":"):
            return
        if self.token == "{" or self.token in self.variables:
            yield Literal({"$jsonSchema": self.value(0)}, start)
        else:
            yield ScriptCall(Handle(), "$jsonSchema", None, start)

    def _back_to(self, position: int) -> None:
        self.end = position
        self._advance()

    def _literal(self, name: str = "") -> Iterator[Literal]:
        start, size = self.start, self._size
        try:
            value = self.value(0)
        except Malformed:
            self._back_to(start + (not name))
            return
        if name:
            self.variables[name], self._sizes[name] = value, self._size - size
        yield Literal(value, start)

    def _definition(self) -> Iterator[ScriptCall | Literal]:
        name = self.token
        self._advance()
        self._advance()
        self._accept("await")
        self.variables.pop(name, None)
        if self.token.split(".")[0] in self.handles:
            found = self._chain()
            if isinstance(found, ScriptCall):
                yield found
            if found is not None:
                self.handles[name] = _result(found)
        else:
            if name != "db":
                self.handles.pop(name, None)
            yield from self._literal(name)

    def _use(self) -> None:
        self._advance()
        self._accept("(")
        self.handles["db"] = Handle(self.token.strip("\"'"))
        self._advance()

    def _skip_function(self) -> None:
        """A migration's `down` undoes it."""
        depth = 0
        while self.token and (depth or self.token not in (",", ";", "}")):
            closes_body = depth == 1 and self.token == "}"
            depth += (self.token in _CLOSING) - (self.token in _CLOSING.values())
            self._advance()
            if closes_body:
                return

    def _chain(self) -> ScriptCall | Handle | None:
        """Follows `db.riders`, `db["riders"]` or `db.getCollection("riders")` to a wanted call."""
        start = self.start
        first, *names = self.token.split(".")
        if first in self.methods:  # after a call that is not understood
            names = [first]
        handle = self.handles.get(first)
        if handle is None and len(names) == 2 and names[0] != "collection":
            handle = Handle()  # as in shop.riders.createIndex, however `shop` was come by
        self._advance()
        while True:
            names = list(filter(None, names))
            if self.token == "(" and names and names[-1] in (*self.methods, *_LOOKUPS):
                method, arguments = names.pop(), self._arguments("(")
                handle = handle and _within(handle, names)
                if method in self.methods:
                    return ScriptCall(handle or Handle(), method, arguments, start)
                handle, names = _looked_up(handle, method, arguments), []
            elif self.token == "[" and handle:
                handle = _looked_up(handle, "collection", self._arguments("["))
            elif self._accept("."):
                names += self.token.split(".")
                self._advance()
            else:
                return handle and _within(handle, names) if self.token != "(" else None

    def _arguments(self, opening: str) -> list[Any] | None:
        """Those that cannot be read are left to the scan, which may find a schema in them."""
        start = self.start
        self._advance()
        with suppress(Malformed):
            return self._list(_CLOSING[opening], 0)
        self._back_to(start + 1)
        return None

    def value(self, depth: int) -> Any:
        start = self.start
        terms: list[Any] = []
        while not terms or self._accept("+"):
            terms.append(self._factor(depth))
            while self._accept("*"):
                terms[-1] = _number(terms[-1], start) * _number(self._factor(depth), start)
        return terms[0] if len(terms) == 1 else sum(_number(term, start) for term in terms)

    def _factor(self, depth: int) -> Any:
        token, start = self.token, self.start
        self._size += 1
        if token == "(" and depth < limits.JSON_NESTING:
            self._advance()
            inner = self.value(depth + 1)
            if not self._accept(")"):
                raise self._fault("a closing bracket")
            return inner
        if self.kind == "regex":
            self._advance()
            source, _, flags = token[1:].rpartition("/")
            flags = "".join(flag for flag in flags if flag in "ims")
            return f"(?{flags}){source}" if flags else source
        if self.kind == "word" and token.split(".")[0] in self.variables:
            self._advance()
            return self._variable(token, start)
        try:
            return super().value(depth)
        except Malformed:
            self._not_data.add(start)
            if self.start == start and self.kind == "word":
                raise _unknown(token, start) from None
            raise

    def _variable(self, path: str, position: int) -> Any:
        name, *keys = path.split(".")
        try:
            value = self.variables[name]
            for key in keys:
                value = value[key]
        except (KeyError, TypeError):
            raise _unknown(path, position) from None
        self._size += self._sizes[name]
        self._repeated += self._sizes[name]
        if self._repeated > limits.IMPORT_ALIASED_VALUES:
            raise TooRepetitive(position)
        return value

    def _spread(self, kind: type, depth: int) -> Any:
        start = self.start
        self._back_to(start + 3)
        if not isinstance(value := self.value(depth + 1), kind):
            raise Malformed("this cannot be spread here", start)
        return value

    def _object(self, depth: int) -> dict[str, Any]:
        members: dict[str, Any] = {}
        self._made.append(members)
        self.starts[id(members)] = self.used - 1
        while not self._accept("}"):
            start, key = self.start, self.token
            if self.text.startswith("...", start):
                members |= self._spread(dict, depth)
            elif self.kind in ("string", "word", "number"):
                is_word = self.kind == "word"
                if self.kind == "string":
                    key = self._string()
                else:
                    self._advance()
                if self._accept(":"):
                    members[key] = self.value(depth + 1)
                elif is_word and self.token in (",", "}"):
                    members[key] = self._variable(key, start)
                else:
                    raise self._fault("a colon")
            else:
                raise self._fault("a field's name")
            if not self._accept(",") and self.token != "}":
                raise self._fault("a comma or }")
        return members

    def _list(self, closing: str, depth: int) -> list[Any]:
        items: list[Any] = []
        while not self._accept(closing):
            is_spread = self.text.startswith("...", self.start)
            items += self._spread(list, depth) if is_spread else [self.value(depth + 1)]
            if not self._accept(",") and self.token != closing:
                raise self._fault(f"a comma or {closing}")
        return items


class TooRepetitive(Exception):
    """Not Malformed, which the scan steps over."""

    def __init__(self, position: int) -> None:
        super().__init__(f"its variables repeat more than {limits.IMPORT_ALIASED_VALUES:,} values")
        self.position = position


def _unknown(name: str, position: int) -> Malformed:
    return Malformed(f"only running the script would tell what {quoted(name[:60])} is", position)


def _number(value: Any, position: int) -> float:
    if isinstance(value, int | float) and abs(value) < limits.LARGEST_FIGURE:
        return value
    raise Malformed("only numbers can be added or multiplied", position)


def _within(handle: Handle, names: list[str]) -> Handle:
    return handle._replace(collection=".".join(filter(None, (handle.collection, *names))))


def _looked_up(handle: Handle | None, method: str, arguments: list[Any] | None) -> Handle | None:
    if not (arguments and isinstance(arguments[0], str)):
        return None
    if method in ("getSiblingDB", "getDB", "db"):
        return Handle(arguments[0])
    return Handle(handle.database if handle else "", arguments[0])


def _result(found: ScriptCall | Handle) -> Handle:
    """Node's createCollection gives the collection."""
    if isinstance(found, ScriptCall) and found.method == "createCollection":
        return _looked_up(found.on, found.method, found.arguments) or found.on
    return found.on if isinstance(found, ScriptCall) else found
