"""Pieces of Python source that each target's generated functions are made of."""

from collections.abc import Mapping

from designer.exports.literals import string


class Unsupported(Exception):
    """The operation cannot be carried out under this layout. The message says why."""


def mapping(members: Mapping[str, str]) -> str:
    """{"a": "x"} → '{"a": x}'."""
    return "{" + ", ".join(f"{string(name)}: {value}" for name, value in members.items()) + "}"


def call(function: str, *arguments: str, **named: object) -> str:
    """Named arguments that are None are left out."""
    more = (f"{name}={value}" for name, value in named.items() if value is not None)
    return f"{function}({', '.join((*arguments, *more))})"
