"""Users' text and values as Python source, in which they can only be data."""

from datetime import datetime
from decimal import Decimal
from uuid import UUID

from bson import Decimal128, ObjectId

from designer.exports.literals import WIDTH, Syntax, string, wrapped


def _scalar(value: object) -> str:
    """Whoever writes a date, a decimal or an id imports the class of that name."""
    match value:
        case str():
            return string(value)
        case datetime():
            return f'datetime.fromisoformat("{value.isoformat()}")'
        case Decimal() | Decimal128() | ObjectId() | UUID():
            return f'{type(value).__name__}("{value}")'
    return repr(value)


SYNTAX = Syntax(_scalar, string, indent="    ", padding="")
literal = SYNTAX.literal


def comment(text: str, margin: str = "") -> list[str]:
    """Lines of # comment. Not for a file's first two lines, where one can name an encoding."""
    return [f"{margin}# {line}".rstrip() for line in wrapped(text, WIDTH - len(margin) - 2)]


def docstring(text: str, margin: str = "") -> list[str]:
    lines = wrapped(text, WIDTH - len(margin) - 7)
    lines = [line.replace("\\", "\\\\").replace('""', '"\\"') for line in lines]
    if len(lines) <= 1:
        return [f'{margin}"""{line}{" " if line.endswith(chr(34)) else ""}"""' for line in lines]
    rest = (f"{margin}{line}".rstrip() for line in lines[1:])
    return [f'{margin}"""{lines[0]}', *rest, f'{margin}"""']
