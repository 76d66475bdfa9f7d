"""Turns a profile into fields. What was seen sets sizes and averages, never limits."""

import re
from dataclasses import dataclass

from designer import limits
from designer.importers.documents.profile import Node, are_data
from designer.importers.draft import Data, rounded, widest
from designer.importers.names import is_usable
from designer.importers.report import EnumGuess, Place, Report
from designer.text import words

_ORDER = (
    "string", "objectId", "uuid", "int", "long", "double", "decimal", "bool", "date", "binary",
    "object", "array",
)  # fmt: skip
MOST_ENUM_VALUES = 12
_ENUM_VALUE = re.compile(r"[^\W\d][\w +/&-]{0,29}")
# Few values today say nothing about tomorrow's, or the values are nobody's business.
_OPEN_ENDED = frozenset({
    "id", "ids", "name", "names", "username", "firstname", "lastname", "surname", "title", "user",
    "author", "owner", "by", "customer", "manager", "assignee", "company", "email", "phone", "city",
    "town", "country", "region", "province", "county", "street", "address", "location", "zip",
    "password", "pass", "pwd", "secret", "token", "key", "hash", "salt", "pin", "tag", "tags",
    "text", "description", "comment", "note", "notes", "message", "body", "label", "version",
    "host", "hostname", "sku", "brand", "language", "currency", "tenant", "login",
})  # fmt: skip
_FEWEST_FOR_FORMAT = 5


def kinds(node: Node) -> list[str]:
    """The node's types without null, with narrower numbers folded into the widest."""
    if node.types["any"]:
        return ["any"]
    return widest([kind for kind in _ORDER if node.types[kind]])


@dataclass
class FieldMaker:
    """Makes the fields of one entity."""

    entity: str
    place: Place
    report: Report
    guess_enums: bool

    def members(self, node: Node, names: list[str], path: tuple[str, ...] = ()) -> list[Data]:
        usable = [name for name in names if is_plain_name(name)]
        if len(usable) < len(names):
            self._note("Fields left out for their names (blank, too long, or data)", path)
        return [
            self.value(node.members[name], (*path, name))
            | {"name": name, "required": node.members[name].count == node.types["object"]}
            for name in usable[: limits.FIELDS_PER_LEVEL]
        ]

    def value(self, node: Node, path: tuple[str, ...]) -> Data:
        types = kinds(node) or ["any"]
        field: Data = {"nullable": bool(node.types["null"])}
        is_map = node.entries is not None
        if node.depth >= limits.FIELD_NESTING and not {"object", "array"}.isdisjoint(types):
            self._note(f"Fields nested more than {limits.FIELD_NESTING} deep (kept as any)", path)
            types = ["any"]
        elif is_map and "array" in types:
            types = ["any"]  # one field has one `items`
        elif types == ["object"] and _is_point(node):
            types = ["geoPoint"]
        if "object" in types and node.entries is not None:
            types[types.index("object")] = "map"
            field |= self._items(node.entries, node.types["object"], path)
            topic = "Objects read as maps, because their keys look like data"
            self.report.note("guessed", topic, self.place, ".".join((self.entity, *path)))
        elif "object" in types:
            field["fields"] = self.members(node, list(node.members), path)
        if "array" in types:
            field |= self._items(node.items, node.types["array"], path)
        if sized := node.types["string"] + node.types["binary"]:
            field["avg_size"] = rounded(node.bytes / sized)
        if types == ["string"]:
            field |= self._string_rules(node, path)
        return {"type": types} | field

    def _items(self, items: Node | None, holders: int, path: tuple[str, ...]) -> Data:
        if items is None:
            return {"items": {"type": "any", "nullable": True}, "avg_items": 0}
        average = rounded(items.count / holders)
        return {"items": self.value(items, path), "avg_items": average}

    def _string_rules(self, node: Node, path: tuple[str, ...]) -> Data:
        if node.formats and node.types["string"] >= _FEWEST_FOR_FORMAT:
            return {"format": node.formats[0]}
        if not (self.guess_enums and _looks_closed(node, path)):
            return {}
        values = tuple(sorted(node.values))
        self.report.enums.append(EnumGuess(self.entity, path, values))
        return {"enum": values}

    def _note(self, topic: str, path: tuple[str, ...]) -> None:
        self.report.note("skipped", topic, self.place, ".".join((self.entity, *path)))


def is_plain_name(name: str) -> bool:
    """Addresses and long ids are somebody's data even amid ordinary fields; "2024" may not be."""
    return is_usable(name) and not (are_data([name]) and (len(name) >= 20 or "@" in name))


def _looks_closed(node: Node, path: tuple[str, ...]) -> bool:
    """A few short words, each seen so often that another is unlikely to turn up."""
    values = node.values
    in_address = words(path[-1])[-1:] == ["state"] and (
        len(words(path[-1])) > 1 or any("address" in step.lower() for step in path)
    )
    return (
        node.has_all_values
        and 2 <= len(values) <= MOST_ENUM_VALUES
        and values.total() >= max(30, 8 * len(values))
        and min(values.values()) >= 3
        and _OPEN_ENDED.isdisjoint(words(path[-1])[-1:])
        and not in_address
        and all(_ENUM_VALUE.fullmatch(value) and not are_data([value]) for value in values)
    )


def _is_point(node: Node) -> bool:
    if node.members.keys() != {"type", "coordinates"}:
        return False
    kind, place = node.members["type"], node.members["coordinates"]
    everywhere = node.types["object"]
    return (
        kind.values["Point"] == everywhere == place.types["array"]
        and place.is_on_earth
        and place.items is not None
        and {name for name, times in place.items.types.items() if times} <= {"int", "double"}
    )
