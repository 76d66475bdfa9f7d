"""Users' text and values as JavaScript source, in which they can only be data."""

import re
from base64 import b64encode
from datetime import UTC, datetime
from decimal import Decimal
from uuid import UUID

from bson import Decimal128, ObjectId

from designer.exports.literals import WIDTH, Syntax, json_scalar, string, wrapped

SAFE_INTEGER = 2**53 - 1
_PLAIN_NAME = re.compile(r"[A-Za-z_$][A-Za-z0-9_$]*")


def property_name(name: str) -> str:
    return name if _PLAIN_NAME.fullmatch(name) else string(name)


def key(name: str) -> str:
    """A key in an object literal, where a plain __proto__ would set the prototype instead."""
    return '["__proto__"]' if name == "__proto__" else property_name(name)


def member(owner: str, name: str) -> str:
    """("post", "title") → 'post.title'; ("post", "a b") → 'post["a b"]'."""
    return f"{owner}.{name}" if _PLAIN_NAME.fullmatch(name) else f"{owner}[{string(name)}]"


def _scalar(value: object) -> str:
    """The types that JavaScript lacks are written with mongosh's constructors."""
    match value:
        case datetime():
            moment = value.astimezone(UTC).replace(tzinfo=None)
            return f'new Date("{moment.isoformat(timespec="milliseconds")}Z")'
        case Decimal() | Decimal128():
            return f'Decimal128("{value}")'
        case ObjectId() | UUID():
            return f'{type(value).__name__}("{value}")'
        case bytes():
            return f'BinData(0, "{b64encode(value).decode()}")'
        case int() if abs(value) > SAFE_INTEGER and -(2**63) <= value < 2**63:
            return f'Long("{int(value)}")'
    return json_scalar(value)


def needs_shell(value: object) -> bool:
    """Whether its literal calls one of those constructors."""
    if isinstance(value, dict | list):
        return any(map(needs_shell, value.values() if isinstance(value, dict) else value))
    is_long = isinstance(value, int) and abs(value) > SAFE_INTEGER
    return is_long or isinstance(value, Decimal | Decimal128 | ObjectId | UUID | bytes)


SYNTAX = Syntax(_scalar, key)
literal = SYNTAX.literal


def comment(text: str, margin: str = "") -> list[str]:
    """Lines of // comment."""
    return [f"{margin}// {line}".rstrip() for line in wrapped(text, WIDTH - len(margin) - 3)]


def doc_comment(text: str, margin: str = "") -> list[str]:
    """Lines of /** comment */, which editors show beside the name that follows."""
    lines = [line.replace("*/", "*\\/") for line in wrapped(text, WIDTH - len(margin) - 7)]
    if len(lines) <= 1:
        return [f"{margin}/** {line} */" for line in lines]
    return [f"{margin}/**", *(f"{margin} * {line}".rstrip() for line in lines), f"{margin} */"]
