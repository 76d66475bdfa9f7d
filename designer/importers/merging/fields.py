"""Lays what a second source says of a field under what the leading one says."""

from collections.abc import Callable
from copy import deepcopy
from itertools import islice

from designer.design.defaults import value_fault
from designer.design.fields import APPLIES_TO, Field
from designer.design.file import build
from designer.errors import DesignError
from designer.importers.draft import Data, Draft, rounded, types_of
from designer.importers.schemas.openness import parts_of
from designer.text import counted, listed, quoted

# Documents show none of these, so whoever states one means it.
LIMITS = (
    "unique", "default", "enum", "min", "max", "min_length", "max_length", "pattern", "min_items",
    "max_items",
)  # fmt: skip
_NOTES = ("description", "source_column")
_ALSO_HOLDS = {
    "double": {"int", "long"}, "long": {"int"}, "int": {"long"}, "map": {"object"},
    "object": {"map", "geoPoint"}, "geoPoint": {"object"}, "array": {"vector"}, "vector": {"array"},
}  # fmt: skip
_BYTES_OF_A_VALUE = 8
_BYTES_AROUND_A_MEMBER = 6


def states(field: Data, key: str) -> bool:
    value = field.get(key)
    return value is not None if key in ("default", "min", "max") else bool(value)


class Shapes:
    """Copies fields from one draft into another, with the shapes that they use."""

    def __init__(self, source: Draft, into: Draft) -> None:
        self.source, self.into = source, into
        self._names: dict[str, str] = {}

    def adopt(self, element: Data) -> Data:
        copy = deepcopy(element)
        pending = [copy] if self.source is not self.into else []
        while pending:
            for part in parts_of([pending.pop()]):
                if (name := part.get("shape")) and name not in self._names:
                    self._names[name] = free = self.into.shape_names.claim(name)
                    self.into.shapes[free] = deepcopy(self.source.shapes[name]) | {"name": free}
                    pending.append(self.into.shapes[free])
                if name:
                    part["shape"] = self._names[name]
        return copy


class Overlay:
    """Changes `leading` fields, which are in `shapes.into`. A label is an entity and a path.

    `is_seen`: the second source is documents. `takes_limits`: those that only it states apply.
    """

    def __init__(
        self, shapes: Shapes, note: Callable[[str], None], *, is_seen: bool, takes_limits: bool
    ) -> None:
        self.shapes, self.note = shapes, note
        self.is_seen, self.takes_limits = is_seen, takes_limits
        self._met: set[tuple[str, str]] = set()

    def field(self, leading: Data, second: Data, label: str, is_shared: bool = True) -> None:
        """Only a field that `is_shared` by all subtypes has to be in every document."""
        if self.is_seen and is_shared and leading.get("required") and not second.get("required"):
            self.note(f"{label} is required, but some documents lack it.")
        elif not self.is_seen and bool(leading.get("required")) != bool(second.get("required")):
            kept = "required" if leading.get("required") else "optional"
            self.note(f"{label} is {kept} in one source only, and stays so.")
        self.value(leading, second, label)

    def value(self, leading: Data, second: Data, label: str) -> None:
        leading |= {k: second[k] for k in _NOTES if second.get(k) and not leading.get(k)}
        may_be_null = leading.get("nullable") or "any" in types_of(leading)
        if self.is_seen and second.get("nullable") and not may_be_null:
            self.note(f"{label} may not be null, but is in some documents.")
        pair = leading.get("shape", ""), second.get("shape", "")
        if all(pair) and pair in self._met:
            return
        self._met.add(pair)
        leading = self.shapes.into.shapes.get(pair[0], leading)
        second = self.shapes.source.shapes.get(pair[1], second)
        ours, theirs = set(types_of(leading)), set(types_of(second))
        if "any" in ours:
            if (size := _typical_size(second)) is not None and self.is_seen:
                leading.setdefault("avg_size", rounded(size))
            return
        allowed = ours.union({"any"}, *(_ALSO_HOLDS.get(kind, ()) for kind in ours))
        if others := sorted(theirs - allowed):
            has = "some documents hold" if self.is_seen else "another source says"
            self.note(f"{label} is {listed(sorted(ours), 'or')}, but {has} {listed(others, 'or')}.")
        if (ours, theirs) == ({"array"}, {"vector"}):
            for key in ("items", "min_items", "max_items", "default", "unique"):
                leading.pop(key, None)
            leading |= {k: second[k] for k in ("type", "dimensions", "similarity") if k in second}
        elif theirs & allowed - {"any"}:
            self._limits(leading, second, label)
            self._sizes(leading, second, ours)
            self._inside(leading, second, label)
        if self.is_seen:
            self._check_values(leading, label)

    def _limits(self, leading: Data, second: Data, label: str) -> None:
        for key in (*LIMITS, *(() if self.is_seen else ("format",))):
            if not states(second, key):
                continue
            rule = quoted(key.replace("_", " "))
            if states(leading, key):
                # Documents offer as an enum only the values that they happen to hold.
                if not is_same_rule(leading[key], second[key]) and not (
                    self.is_seen and key == "enum"
                ):
                    self.note(f"{label} has another {rule} in each source, and keeps the first.")
            elif self.takes_limits and is_sound(leading | {key: second[key]}):
                leading[key] = deepcopy(second[key])

    def _sizes(self, leading: Data, second: Data, types: set[str]) -> None:
        sized = {"avg_size": {"string", "binary"}, "avg_items": APPLIES_TO["avg_items"]}
        for key, kinds in sized.items():
            if second.get(key) is not None and types & kinds and leading.get(key) is None:
                leading[key] = second[key]

    def _inside(self, leading: Data, second: Data, label: str) -> None:
        if leading.get("items") and second.get("items") and second.get("avg_items") != 0:
            self.value(leading["items"], second["items"], label)
        elif "map" in types_of(leading) and leading.get("items"):
            # Its keys were too few to be told from the names of fields.
            entries = second.get("fields", ())
            leading.setdefault("avg_items", sum(1 if e.get("required") else 0.5 for e in entries))
            for entry in entries:
                self.value(leading["items"], entry, label)
        if not (leading.get("fields") and second.get("fields")):
            return
        theirs = {field["name"]: field for field in second["fields"]}
        for field in list(leading["fields"]):
            if other := theirs.pop(field["name"], None):
                self.field(field, other, f"{label}.{field['name']}")
            elif self.is_seen and field.get("required"):
                self.note(f"{label}.{field['name']} is required, but no document has it.")
        for name, field in theirs.items():
            leading["fields"].append(self.shapes.adopt(field) | {"required": False})
            self.note(only_in_second(f"{label}.{name}", self.is_seen))

    def _check_values(self, leading: Data, label: str) -> None:
        """Says how many break a rule, and never which: they may be private."""
        report = self.shapes.source.report
        values, longest = report.values.get(label), report.longest_texts.get(label, 0)
        rules = {key: leading[key] for key in LIMITS if key in leading and key != "default"}
        if longest > (rules.get("max_length") or longest):
            most = counted(rules.pop("max_length"), "character")
            self.note(f"{label} holds at most {most}, but one document has {longest:,}.")
        if not (values and any(states(rules, key) for key in rules)):
            return
        if rules.get("unique") and "items" not in leading and max(values.values()) > 1:
            self.note(f"{label} is unique, but some documents have the same value.")
        if "items" in leading:
            return
        field = build(Field, rules | {"type": leading["type"]})
        faults = ((value_fault(value, field), times) for value, times in values.items())
        # A pattern may be slow to fail, so a few are enough.
        broken = list(islice((one for one in faults if one[0] and "of type" not in one[0]), 20))
        if broken:
            many = counted(sum(times for _, times in broken), "place")
            self.note(f"{label} breaks a rule in at least {many}: a value {broken[0][0]}.")


def only_in_second(label: str, is_seen: bool) -> str:
    where = "the documents, but is not declared" if is_seen else "only one of the sources"
    return f"{label} is in {where}. It is kept, as optional."


def is_same_rule(one: object, other: object) -> bool:
    if isinstance(one, list | tuple) and isinstance(other, list | tuple):
        return sorted(map(str, one)) == sorted(map(str, other))
    return one == other


def is_sound(field: Data) -> bool:
    try:
        build(Field, {key: value for key, value in field.items() if key not in ("fields", "items")})
    except DesignError:
        return False
    return True


def _typical_size(field: Data) -> float | None:
    """In bytes, roughly: it stands for all that a field of any type was seen to hold."""
    if field.get("fields"):
        return sum(
            (len(one["name"]) + _BYTES_AROUND_A_MEMBER + (_typical_size(one) or _BYTES_OF_A_VALUE))
            * (1 if one.get("required") else 0.5)
            for one in field["fields"]
        )
    if field.get("items"):
        each = _BYTES_AROUND_A_MEMBER + (_typical_size(field["items"]) or _BYTES_OF_A_VALUE)
        return float(each * field.get("avg_items", 1))
    return field.get("avg_size")
