"""validators/NAME.json: a collection's rules in the dialect of JSON Schema that MongoDB reads."""

import json
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from functools import partial
from math import inf, nextafter
from typing import Any

from designer.design.values import FieldType
from designer.design.vectors import title_of
from designer.exports.forms import ANYTHING, Forms, ObjectForm, Property, ValueForm
from designer.exports.keywords import LATITUDE, LONGITUDE, Schema, either, given, text_rules
from designer.exports.literals import json_file
from designer.exports.patterns import PCRE, escaped
from designer.exports.registry import Export, ExportFile, FileGroup
from designer.layout.model import Collection, IndexKey, Layout
from designer.layout.planning.upkeep import locking
from designer.layout.slots import LOCK, Role
from designer.targets.mongodb.indexes import is_indexable
from designer.targets.mongodb.values import json_text, stored_scalar

GROUP = FileGroup(
    "Validators",
    "The `$jsonSchema` validator of each collection, as `setup.js` applies it. MongoDB checks no "
    "range of dates and no length of binary data.",
)
# The validator does not coerce, and drivers pick a number's type by its value.
BSON_TYPES: dict[FieldType, str | list[str]] = {
    "string": "string", "int": ["int", "long"], "long": ["int", "long"], "double": "number",
    "decimal": "decimal", "bool": "bool", "date": "date", "objectId": "objectId",
    "uuid": "binData", "binary": "binData", "geoPoint": "object", "object": "object",
    "map": "object", "array": "array",
}  # fmt: skip
# There is no $ref, so shapes are written out in place: this many values in one validator, …
MOST_SHAPE_VALUES = 2_000
# … a shape within itself this often, and no shape below this many levels.
MOST_REPEATS = 3
DEEPEST_SHAPE = 20
_GEO_POINT = {
    "bsonType": "object",
    "required": ["type", "coordinates"],
    "properties": {
        "type": {"enum": ["Point"]},
        "coordinates": {
            "bsonType": "array",
            "items": [{"bsonType": "number", **LONGITUDE}, {"bsonType": "number", **LATITUDE}],
            "minItems": 2,
            "maxItems": 2,
        },
    },
}
_LOCK = Property(LOCK, ANYTHING, False, "Set and removed again in a transaction, to lock it.")


def files(export: Export) -> Iterator[ExportFile]:
    for collection in export.layout.collections:
        if takes_validator(export, collection):
            path = f"validators/{collection.name}.json"
            yield ExportFile(path, GROUP, "json", partial(_text, export, collection))


def takes_validator(export: Export, collection: Collection) -> bool:
    return collection.time_series is None and export.target.has_validators


def _text(export: Export, collection: Collection) -> str:
    return json_file(json.loads(json_text(validator(export, collection))))


def validator(export: Export, collection: Collection) -> Schema:
    documents = export.forms.documents(collection)
    depth = _affordable_depth(export.forms, documents)
    writer = _Writer(export.forms, depth, (_LOCK,) if _is_locked(export.layout, collection) else ())
    kinds = [writer.value(document, (), 0) for document in documents]
    shared = {"bsonType": "object", "title": collection.name, "oneOf": kinds}
    return {"$jsonSchema": kinds[0] if len(kinds) == 1 else shared}


def _is_locked(layout: Layout, collection: Collection) -> bool:
    """By a step, or for a subset by a cascade that goes further than its steps are listed."""
    steps = (step for one in layout.operations_in(collection) for step in layout.steps[one.name])
    slots = (slot for root in collection.roots for slot in root.slots)
    return any(step.purpose == "lock" and step.store in collection.stores for step in steps) or any(
        slot.role is Role.SUBSET and slot.hop and locking(layout.documents, slot.hop)
        for slot in slots
    )


def _affordable_depth(forms: Forms, documents: list[ValueForm]) -> int:
    """How many shapes within shapes fit. Each level can multiply the size of the whole."""
    shapes = {name: list(shape.walk()) for name, shape in forms.shapes_in(documents).items()}
    top = [inner.shape for document in documents for inner in document.walk() if inner.shape]
    sizes = {name: len(values) for name, values in shapes.items()}
    for depth in range(1, DEEPEST_SHAPE):
        sizes = {
            name: len(values) + sum(sizes[inner.shape] for inner in values if inner.shape)
            for name, values in shapes.items()
        }
        if sum(sizes[name] for name in top) > MOST_SHAPE_VALUES:
            return depth
    return DEEPEST_SHAPE


class _Writer:
    """`within` lists the shapes that a value is inside, and `level` counts all that it is in."""

    def __init__(self, forms: Forms, depth: int, passing: tuple[Property, ...]) -> None:
        """`passing`: what a whole document may also hold, for a moment."""
        self.passing = passing
        self.forms = forms
        self.depth = depth

    def value(self, value: ValueForm, within: tuple[str, ...], level: int) -> Schema:
        if value.types == ["any"]:
            choices = value.choices("any")
            return given(enum=choices and choices + ([None] if value.nullable else []))
        options = [self._option(value, name, within, level) for name in value.types]
        return either(options, value.nullable, "bsonType")

    def _option(
        self, value: ValueForm, type_name: FieldType, within: tuple[str, ...], level: int
    ) -> Schema:
        field = value.field
        choices = [stored_scalar(choice, field) for choice in value.choices(type_name)]
        schema = given(bsonType=BSON_TYPES[type_name], enum=choices)
        if type_name == "object" and value.shape is not None:
            return self._shape(value.shape, within, level)
        if type_name == "object" and value.record is not None:
            return self._record(value.record, within, level + 1)
        if type_name in ("array", "map"):
            each = value.items and self.value(value.items, within, level + 1)
            least, most = field.min_items or None, field.max_items
            if type_name == "array":
                distinct = value.has_distinct_items or None
                title = field.dimensions and title_of(field.similarity)
                return schema | given(
                    title=title, minItems=least, maxItems=most, uniqueItems=distinct, items=each
                )
            return schema | given(
                minProperties=least, maxProperties=most, additionalProperties=each
            )
        if type_name == "string":
            return schema | text_rules(field, PCRE)
        if type_name in ("int", "long", "double", "decimal"):
            low, high = value.bounds(type_name)
            return schema | given(minimum=_limit(low, -inf), maximum=_limit(high, inf))
        return _GEO_POINT if type_name == "geoPoint" else schema

    def _shape(self, name: str, within: tuple[str, ...], level: int) -> Schema:
        shape = self.forms.shapes[name]
        fits = len(within) < self.depth and level < DEEPEST_SHAPE
        if fits and within.count(name) < MOST_REPEATS:
            return self.value(shape, (*within, name), level)
        if shape.record is None and shape.items is None:
            return self.value(shape, within, level)
        return either([{"bsonType": BSON_TYPES[t]} for t in shape.types], False, "bsonType")

    def _record(self, record: ObjectForm, within: tuple[str, ...], level: int) -> Schema:
        schema = given(
            bsonType="object", title=record.node and record.title, description=record.description
        )
        if level == 1 and not record.is_open:
            record = replace(record, properties=record.properties + self.passing)
        schema |= self._properties(record.properties, within, level)
        if record.cases:
            schema["oneOf"] = [self._case(record, case, within, level) for case in record.cases]
        elif not record.is_open:
            schema["additionalProperties"] = False
        return schema

    def _case(
        self, record: ObjectForm, case: ObjectForm, within: tuple[str, ...], level: int
    ) -> Schema:
        members = case.properties
        if not record.is_open:
            # additionalProperties sees only the names beside it, so the common ones are repeated.
            common = (m.name for m in record.properties if m.name != record.discriminator)
            members += tuple(Property(name, ANYTHING, required=False) for name in common)
        closed = {} if record.is_open else {"additionalProperties": False}
        return {"title": case.title, **self._properties(members, within, level), **closed}

    def _properties(
        self, members: tuple[Property, ...], within: tuple[str, ...], level: int
    ) -> Schema:
        """`properties` and `required` read a name as a path, so an awkward one takes a pattern."""
        required, named, matched = [], {}, {}
        present: list[Schema] = []
        for member in members:
            schema = self.value(member.value, within, level) | given(description=member.description)
            if is_indexable(IndexKey((member.name,))):
                named[member.name] = schema
                if member.required:
                    required.append(member.name)
            else:
                pattern = f"^{escaped(member.name)}$"
                matched[pattern] = schema
                # "Not all of the properties that match are impossible": one exists.
                if member.required:
                    present.append({"not": {"patternProperties": {pattern: {"not": {}}}}})
        return given(required=required, properties=named, patternProperties=matched, allOf=present)


def _limit(bound: Any, outward: float) -> Any:
    """MongoDB compares exactly, and the double 0.01 is above the decimal 0.01, so it gives way.

    A limit stays a plain number, so that the validator can be pasted anywhere.
    """
    if not isinstance(bound, Decimal):
        return bound
    if bound == int(bound) and abs(bound) < 2**63:
        return int(bound)
    nearest = float(bound)
    is_inside = Decimal(nearest) > bound if outward < 0 else Decimal(nearest) < bound
    return nextafter(nearest, outward) if is_inside else nearest
