"""The two forms that arranged documents come in: driver values, and lines of JSON."""

from collections.abc import Callable, Sequence
from itertools import repeat
from json.encoder import encode_basestring
from typing import Any, Protocol

from designer.design.fields import Field
from designer.layout.target import Target


class Form(Protocol):
    """A member is a name with its value, ready to go into an object; `missing` is none."""

    missing: Any
    # Whether one result may stand in several documents, because nobody can change it.
    reusable: bool

    def value(self, stored: Any) -> Any: ...
    def scalars(
        self, target: Target, logical: Sequence[Any], kinds: set[type], field: Field
    ) -> list[Any]:
        """`value` for a column of plain values, which are of these types and not yet stored."""

    def member(self, name: str) -> Callable[[Any], Any]: ...
    def array(self, values: Sequence[Any]) -> Any: ...
    def objects(self, members: list[list[Any]]) -> list[Any]:
        """One object for each row of these columns."""


class DriverValues:
    missing = None
    reusable = False

    def value(self, stored: Any) -> Any:
        return stored

    def scalars(
        self, target: Target, logical: Sequence[Any], kinds: set[type], field: Field
    ) -> list[Any]:
        return list(map(target.stored_scalar, logical, repeat(field)))

    def member(self, name: str) -> Callable[[Any], Any]:
        return lambda value: (name, value)

    def array(self, values: Sequence[Any]) -> Any:
        return list(values)

    def objects(self, members: list[list[Any]]) -> list[Any]:
        return [dict(filter(None, row)) for row in zip(*members, strict=True)]


class Text:
    missing = ""
    reusable = True

    def __init__(self, target: Target) -> None:
        self.value = target.json_text

    def scalars(
        self, target: Target, logical: Sequence[Any], kinds: set[type], field: Field
    ) -> list[Any]:
        writers = {kind: target.json_writer(kind, field) for kind in kinds}
        if len(writers) == 1:
            return list(map(writers[type(logical[0])], logical))
        return [writers[type(value)](value) for value in logical]

    def member(self, name: str) -> Callable[[Any], Any]:
        return f",{encode_basestring(name)}:".__add__

    def array(self, values: Sequence[Any]) -> Any:
        return f"[{','.join(values)}]"

    def objects(self, members: list[list[Any]]) -> list[Any]:
        return [f"{{{text[1:]}}}" for text in map("".join, zip(*members, strict=True))]
