"""Turns a profile into fields. What was seen sets sizes and averages, never limits."""

from dataclasses import dataclass

from designer import limits
from designer.design.fields import EXACT_INTEGER
from designer.importers.documents.offers import Offers
from designer.importers.documents.profile import PathProfile, are_data
from designer.importers.draft import Data, Draft, rounded, widest
from designer.importers.names import is_usable, printable
from designer.importers.report import SourcePlace, VectorGuess
from designer.importers.vectors import is_likely_length
from designer.text import listed, quoted

_ORDER = (
    "string", "objectId", "uuid", "int", "long", "double", "decimal", "bool", "date", "binary",
    "object", "array",
)  # fmt: skip
_FEWEST_FOR_FORMAT = 5
UNKEPT_REFERENCES = "Likely references, kept as plain fields"


def kinds(node: PathProfile) -> list[str]:
    """The node's types without null, with narrower numbers folded into the widest."""
    if node.types["any"]:
        return ["any"]
    return widest([kind for kind in _ORDER if node.types[kind]])


@dataclass
class FieldMaker:
    """Makes the fields of one entity."""

    entity: str
    place: SourcePlace
    draft: Draft
    offers: Offers | None = None
    may_offer: bool = True

    def members(
        self, node: PathProfile, names: list[str], path: tuple[str, ...] = ()
    ) -> list[Data]:
        usable = [name for name in names if is_plain_name(name)]
        if len(usable) < len(names):
            self._note("Fields left out for their names (blank, too long, or data)", path)
        return [
            self.value(node.members[name], (*path, name))
            | {"name": name, "required": node.members[name].count == node.types["object"]}
            for name in usable[: limits.FIELDS_PER_LEVEL]
        ]

    def value(self, node: PathProfile, path: tuple[str, ...]) -> Data:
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
        if "long" in types and self.draft.target == "cosmos":
            # Without these bounds, a long is stored as a string there; these items hold numbers.
            if node.is_exact:
                field |= {"min": -EXACT_INTEGER, "max": EXACT_INTEGER}
            else:
                types[types.index("long")] = "double"
        if node.referred:
            others = listed(map(quoted, sorted(map(printable, node.referred))))
            text = (
                f"{'.'.join((self.entity, *path))} → {others}: a design stores an id, not a DBRef."
            )
            self.draft.report.note("skipped", UNKEPT_REFERENCES, self.place, text)
        if "object" in types and node.entries is not None:
            types[types.index("object")] = "map"
            field |= self._items(node.entries, node.types["object"], path)
            topic = "Objects read as maps, because their keys look like data"
            self.draft.report.note("guessed", topic, self.place, ".".join((self.entity, *path)))
        elif "object" in types:
            field["fields"] = self.members(node, list(node.members), path)
        if "array" in types:
            field |= self._items(node.items, node.types["array"], path)
        if types == ["array"] and _is_like_a_vector(node):
            guess = VectorGuess(self.entity, path, node.longest)
            self.draft.report.vectors[".".join((self.entity, *path))] = guess
        if sized := node.types["string"] + node.types["binary"]:
            field["avg_size"] = rounded(node.bytes / sized)
        if node.values:
            self.draft.report.values[".".join((self.entity, *path))] = node.values
        if node.longest_text:
            self.draft.report.longest_texts[".".join((self.entity, *path))] = node.longest_text
        if types == ["string"]:
            field |= self._string_rules(node, path)
        return {"type": types} | field

    def _items(self, items: PathProfile | None, holders: int, path: tuple[str, ...]) -> Data:
        if items is None:
            return {"items": {"type": "any", "nullable": True}, "avg_items": 0}
        average = rounded(items.count / holders)
        return {"items": self.value(items, path), "avg_items": average}

    def _string_rules(self, node: PathProfile, path: tuple[str, ...]) -> Data:
        if node.formats and node.types["string"] >= _FEWEST_FOR_FORMAT:
            return {"format": node.formats[0]}
        if self.offers is None:
            return {}
        if self.may_offer:
            self.offers.offer_enum(self.entity, path, node)
        values = self.offers.taken(self.entity, path)
        return {"enum": values} if values else {}

    def _note(self, topic: str, path: tuple[str, ...]) -> None:
        self.draft.report.note("skipped", topic, self.place, ".".join((self.entity, *path)))


def is_plain_name(name: str) -> bool:
    """Addresses and long ids are somebody's data even amid ordinary fields; "2024" may not be."""
    return is_usable(name) and not (are_data([name]) and (len(name) >= 20 or "@" in name))


def _is_like_a_vector(node: PathProfile) -> bool:
    items = node.items
    return (
        items is not None
        and is_likely_length(node.longest)
        and items.count == node.longest * node.types["array"]
        and kinds(items) == ["double"]
        and not items.types["null"]
    )


def _is_point(node: PathProfile) -> bool:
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
