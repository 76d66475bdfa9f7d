"""What was seen at each path of a collection, in memory that does not grow with it.

A batch is taken apart column by column, so that the loops over values run inside the
interpreter's own functions rather than in Python.
"""

import re
from collections import Counter, defaultdict
from itertools import chain, islice
from operator import itemgetter
from typing import Any

from designer import limits
from designer.design.fields import EXACT_INTEGER, INTEGER_RANGES
from designer.importers.documents.shell import TOO_DEEP
from designer.importers.documents.wrappers import COMPOSITE, WRAPPED_TYPES, unwrap
from designer.text import words

KEY_VALUES = 30_000
OTHER_VALUES = 500
_LONGEST_KEY = 128
_MANY_KEYS = 200
_MOST_REFERRED = 20
_KEY_WORDS = frozenset({"id", "uuid", "guid", "key", "code", "sku", "isbn", "slug", "number", "no"})

_UUID = "[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
_DAY = r"[12][0-9]{3}-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12][0-9]|3[01])"
_EMAIL = r"[A-Za-z0-9_+-]++(?:\.[A-Za-z0-9_+-]++)*+@[A-Za-z0-9-]++(?:\.[A-Za-z0-9-]++)++"
_FORMATS = {
    name: re.compile(rf"(?:{pattern}\0)*+")
    for name, pattern in {
        "uuid": _UUID,
        "email": _EMAIL,
        "date": _DAY,
        "date-time": rf"{_DAY}T[0-2][0-9]:[0-5][0-9]:[0-5][0-9](?:\.[0-9]+)?(?:Z|[-+][0-9:]{{5}})",
    }.items()
}
# Keys that are themselves data: numbers, dates, ids, addresses, Firebase's push ids.
_DATA_KEY = re.compile(
    rf"[-+]?\d[\d.:/ TZ_+-]*|[0-9a-fA-F]{{16,}}|.*{_UUID}.*|\S+@\S+\.\w+|https?://.*|-[\w-]{{19}}"
    r"|[A-Za-z]{1,8}[-_:#]?\d{3,}|[a-z]{1,8}_(?=.*\d)(?=.*[A-Z])[A-Za-z0-9]{8,}"
    r"|(?=(?:.*\d[A-Za-z]){2})[A-Za-z0-9]{16,}"
)
_PLAIN_TYPES = {str: "string", float: "double", bool: "bool", type(None): "null"}


class TooComplex(Exception):
    """The documents are past a limit; the message says which."""


class PathBudget:
    """How many more paths one import may track."""

    def __init__(self) -> None:
        self.left = limits.IMPORT_FIELDS


def are_data(keys: Any) -> bool:
    """Whether an object's keys are values, as in a map, rather than names of fields."""
    return 2 * sum(len(key) > 200 or bool(_DATA_KEY.fullmatch(key)) for key in keys) > len(keys)


class PathProfile:
    """One path. An object has `members` or, once its keys prove to be data, `entries`.

    `values` counts the first distinct values; `has_all_values` says whether none was left out.
    """

    def __init__(self, budget: PathBudget, name: str = "", depth: int = 0) -> None:
        budget.left -= 1
        if budget.left < 0:
            raise TooComplex(f"the documents have more than {limits.IMPORT_FIELDS:,} fields")
        if depth > limits.JSON_NESTING:
            raise TooComplex(TOO_DEEP)
        self.budget, self.depth = budget, depth
        self.types: Counter[str] = Counter()
        self.members: dict[str, PathProfile] = {}
        self.entries: PathProfile | None = None
        self.items: PathProfile | None = None
        self.longest = self.longest_text = 0
        self.most_entries = 0
        self.bytes = 0
        self.formats = list(_FORMATS)
        self.values: Counter[Any] = Counter()
        self.has_all_values = True
        self.referred: set[str] = set()  # the collections that its DBRefs name
        self.is_exact = True  # until a whole number is too large for a double to hold
        self.is_on_earth = name == "coordinates"  # until a longitude or latitude is out of range
        is_key = depth <= 3 and not _KEY_WORDS.isdisjoint(words(name)[-1:])
        self._room = KEY_VALUES if is_key else OTHER_VALUES

    @property
    def count(self) -> int:
        return self.types.total()

    def add(self, values: list[Any]) -> None:
        kinds = set(map(type, values))
        for kind in kinds:
            alike: Any = values if len(kinds) == 1 else [v for v in values if type(v) is kind]
            if kind is dict:
                self._add_objects(alike)
            elif kind is list:
                self._add_arrays(alike)
            elif kind is int:
                self._add_integers(alike)
            elif kind in _PLAIN_TYPES:
                self._add_scalars(_PLAIN_TYPES[kind], alike)
            else:
                from designer.importers.documents.natives import unwrap_all

                for name, unwrapped in unwrap_all(kind, alike):
                    self._add_scalars(name, unwrapped)

    def add_documents(self, documents: list[dict[str, Any]]) -> None:
        self._add_members(len(documents), _columns(documents, self.members))

    def _add_scalars(self, kind: str, values: list[Any]) -> None:
        if kind == "dbref":
            names = (value for value in values if isinstance(value, str))
            self.referred |= set(islice(dict.fromkeys(names), _MOST_REFERRED - len(self.referred)))
            kind = "any"
        self.types[kind] += len(values)
        if kind == "string":
            joined = "\0".join(values) + "\0"
            size = len(joined) if joined.isascii() else len(joined.encode(errors="replace"))
            self.bytes += size - len(values)
            self.formats = [name for name in self.formats if _FORMATS[name].fullmatch(joined)]
            self.longest_text = max(self.longest_text, max(map(len, values)))
            if self.longest_text > _LONGEST_KEY:
                self.has_all_values = False
        elif kind == "binary":
            self.bytes += sum(map(len, values)) * 3 // 4
        if self.has_all_values and kind in ("string", "objectId", "uuid", "int", "long"):
            self._remember(values, kind in ("int", "long"))

    def _remember(self, values: list[Any], whole_numbers: bool) -> None:
        try:
            self.values.update(map(int, values) if whole_numbers else values)
        except (TypeError, ValueError, OverflowError):  # a wrapper around the wrong thing
            self.has_all_values = False
        if len(self.values) > self._room:
            self.has_all_values = False

    def _add_integers(self, values: list[int]) -> None:
        least, most = min(values), max(values)
        self.is_exact &= max(-least, most) <= EXACT_INTEGER
        fitting = (
            name for name, (low, high) in INTEGER_RANGES.items() if low <= least <= most <= high
        )
        self._add_scalars(next(fitting, "double"), values)

    def _add_arrays(self, arrays: list[list[Any]]) -> None:
        self.types["array"] += len(arrays)
        lengths = set(map(len, arrays))
        self.longest = max(self.longest, *lengths)
        self.is_on_earth = self.is_on_earth and lengths == {2} and _are_on_earth(arrays)
        if lengths != {0}:
            self.items = self.items or self._below()
            self.items.add(list(chain.from_iterable(arrays)))

    def _add_objects(self, objects: list[dict[str, Any]]) -> None:
        columns = _columns(objects, self.members)
        if len(columns) == 1:
            [(key, values)] = columns.items()
            if len(values) == len(objects) and key in WRAPPED_TYPES and key not in COMPOSITE:
                self._add_scalars(WRAPPED_TYPES[key], values)
                return
        if "$ref" in columns or not WRAPPED_TYPES.keys().isdisjoint(columns):
            wrapped = defaultdict(list)
            for value in objects:
                kind, inner = unwrap(value) or ("object", value)
                wrapped[kind].append(inner)
            objects = wrapped.pop("object", [])
            columns = _columns(objects, {}) if objects else {}
            for kind, values in wrapped.items():
                self._add_scalars(kind, values)
        if objects:
            if self.entries is None and not columns.keys() <= self.members.keys():
                self.most_entries = max(self.most_entries, *map(len, objects))
                self._become_map_if_keys_are_data(columns)
            self._add_members(len(objects), columns)

    def _become_map_if_keys_are_data(self, columns: dict[str, list[Any]]) -> None:
        """Keys such as people's names betray themselves only by changing from object to object."""
        keys = self.members.keys() | columns.keys()
        are_alike = len({type(values[0]) for values in columns.values()}) == 1
        is_sparse = len(keys) > max(_MANY_KEYS // (10 if are_alike else 1), 4 * self.most_entries)
        if is_sparse or len(keys) > limits.FIELDS_PER_LEVEL or are_data(keys):
            self._become_map()

    def _become_map(self) -> "PathProfile":
        self.entries = self.entries or self._below()
        for member in self.members.values():
            self.entries.merge(member)
        self.members = {}
        return self.entries

    def _add_members(self, objects: int, columns: dict[str, list[Any]]) -> None:
        self.types["object"] += objects
        if self.entries is not None:
            self.entries.add(list(chain.from_iterable(columns.values())))
            return
        for key, values in columns.items():
            if key not in self.members:
                self.members[key] = self._below(key)
            self.members[key].add(values)

    def _below(self, name: str = "") -> "PathProfile":
        return PathProfile(self.budget, name, self.depth + 1)

    def merge(self, other: "PathProfile") -> None:
        """Adds what `other` saw, leaving it as it is."""
        self.types.update(other.types)
        self.bytes += other.bytes
        self.longest = max(self.longest, other.longest)
        self.longest_text = max(self.longest_text, other.longest_text)
        self.most_entries = max(self.most_entries, other.most_entries)
        self.formats = [name for name in self.formats if name in other.formats]
        self.has_all_values &= other.has_all_values
        self.is_on_earth &= other.is_on_earth
        self.is_exact &= other.is_exact
        self.referred = set(sorted(self.referred | other.referred)[:_MOST_REFERRED])
        if len(self.values) <= 2 * self._room:
            self.values.update(other.values)
        else:
            self.has_all_values = False
        if other.items is not None:
            self.items = self.items or self._below()
            self.items.merge(other.items)
        if other.entries is not None:
            self._become_map().merge(other.entries)
        for key, member in other.members.items():
            if self.entries is None and key not in self.members:
                self.members[key] = self._below(key)
            (self.entries or self.members[key]).merge(member)


def _are_on_earth(pairs: list[list[Any]]) -> bool:
    numbers = list(chain.from_iterable(pairs))
    try:
        if dict in (kinds := set(map(type, numbers))):
            wrapped = (
                numbers if len(kinds) == 1 else [n if type(n) is dict else {"": n} for n in numbers]
            )
            numbers = list(map(float, chain.from_iterable(map(dict.values, wrapped))))
        return bool(max(map(abs, numbers[::2])) <= 180 and max(map(abs, numbers[1::2])) <= 90)
    except (TypeError, ValueError, OverflowError):
        return False


def _columns(objects: list[dict[str, Any]], known: dict[str, PathProfile]) -> dict[str, list[Any]]:
    """The values under each key. Quick when the keys are those seen before, as most are."""
    expected = known | objects[0]
    total = sum(map(len, objects))
    if len(expected) * len(objects) <= 3 * total:
        columns = {key: values for key in expected if (values := _column(objects, key))}
        if sum(map(len, columns.values())) == total:
            return columns
    columns = defaultdict(list)
    for key, value in chain.from_iterable(map(dict.items, objects)):
        columns[key].append(value)
    return columns


def _column(objects: list[dict[str, Any]], key: str) -> list[Any]:
    try:
        return list(map(itemgetter(key), objects))
    except KeyError:
        return [one[key] for one in objects if key in one]
