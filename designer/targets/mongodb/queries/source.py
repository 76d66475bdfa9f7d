"""Source text for what MongoDB's requests are made of."""

from collections.abc import Iterable, Sequence

from bson import Int64

from designer.design.values import Path
from designer.exports.literals import string
from designer.layout.model import Place
from designer.queries.source import Unsupported, call, mapping
from designer.targets.mongodb.values import json_text
from designer.text import quoted


def collection(place: Place) -> str:
    return f"db[{string(place.collection.name)}]"


def array(items: Iterable[str]) -> str:
    return f"[{', '.join(items)}]"


def strings(texts: Iterable[str]) -> str:
    return array(map(string, texts))


def operator(name: str, value: str) -> str:
    return mapping({name: value})


def literal(value: object) -> str:
    """A value as the driver takes it."""
    if isinstance(value, str):
        return string(value)
    if value is None or isinstance(value, bool) or (isinstance(value, int) and abs(value) < 2**31):
        return repr(int(value) if isinstance(value, Int64) else value)
    return call("_from_json", string(json_text(value)))


def ordered(each: str, item: str, keys: Sequence[tuple[str, bool]], limit: int | None) -> str:
    """A list, sorted in the application by these values of `item`, each perhaps descending."""
    if not keys:
        return f"{each}[:{limit}]" if limit else each
    rows = f"[{array([item, *(value for value, _ in keys)])} for {item} in {each}]"
    directions = array("-1" if descending else "1" for _, descending in keys)
    return call("_ordered", rows, directions, *([str(limit)] if limit else []))


def is_plain(name: str) -> bool:
    """Whether MongoDB reads this name in a path as one field's name."""
    return "." not in name and not name.startswith("$")


def dotted(path: Path) -> str:
    for name in path:
        if not is_plain(name):
            raise Unsupported(
                f"MongoDB reads the name {quoted(name)} as a path or an operator here. "
                "Rename the field."
            )
    return ".".join(path)
