"""models/mongoose.mjs: Mongoose schemas and models for the collections."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from designer.design.defaults import exported_default
from designer.design.values import FieldType
from designer.exports import javascript
from designer.exports.declarations import Declarations
from designer.exports.forms import ANYTHING, Forms, ObjectForm, Property, ValueForm
from designer.exports.identifiers import Scope
from designer.exports.keywords import given, text_rules
from designer.exports.literals import Code, json_scalar, string
from designer.exports.patterns import JAVASCRIPT
from designer.exports.registry import Export, ExportFile, FileGroup
from designer.importers.models.mongoose.annotations import checksum
from designer.layout.model import Collection, type_value
from designer.layout.slots import Role
from designer.targets.mongodb.exports.definitions import (
    index_definitions,
    series_options,
    shard_key,
)
from designer.targets.mongodb.exports.mongoose_annotations import Written, annotations
from designer.targets.mongodb.exports.mongoose_links import Populations, is_usable
from designer.targets.mongodb.exports.setup import in_order, script
from designer.text import listed, quoted

GROUP = FileGroup(
    "Mongoose",
    "Schemas and models for Mongoose 9, with `ref`s and virtuals to populate. Run `setup.js` "
    "first: the models create no collection and no index by themselves.",
)
_TYPES = {
    "string": "String", "int": "Number", "double": "Number", "long": "BigInt", "bool": "Boolean",
    "date": "Date", "binary": "Buffer", "decimal": "Decimal128", "objectId": "ObjectId",
    "uuid": "UUID", "geoPoint": "geoPointSchema", "map": "Map",
}  # fmt: skip
_MIXED = {"type": Code("Mixed")}
_GLOBALS = ("Schema", "Mixed", "RegExp", "Infinity", "Object", *_TYPES.values())
_GEO_POINT = """\
const geoPointSchema = define({
  type: { type: String, enum: ["Point"], required: true },
  coordinates: { type: [Number], required: true, validate: sized(2, 2) },
});"""
_VALIDATORS = {
    "whole": 'const whole = rule("be a whole number", Number.isInteger);',
    "between": """\
const between = (low, high) =>
  rule(`be from ${low} to ${high}`, (value) => Number(value) >= low && Number(value) <= high);""",
    "sized": """\
const sized = (least, most) =>
  rule(`have a size from ${least} to ${most}`, ({ size, length = size }) => {
    return length >= least && length <= most;
  });""",
    "oneOf": """\
const oneOf = (choices, read = String) =>
  rule(`be one of ${choices.join(", ")}`, (value) => choices.includes(read(value)));""",
}
Options = dict[str, Any]


def files(export: Export) -> Iterator[ExportFile]:
    path = "models/mongoose.mjs"
    yield ExportFile(path, GROUP, "javascript", lambda: _Writer(export.forms).text())


class _Writer:
    def __init__(self, forms: Forms) -> None:
        self.forms = forms
        self.declared = Declarations(forms, _GLOBALS)
        self.links = Populations(forms.layout)
        self.variables = Scope("camelCase", ["geoPointSchema"])
        self.schemas: dict[ObjectForm, str] = {}
        self.models = {root.node: self.declared.names[root] for root in self.declared.roots if root}
        self.collections = {
            document.record: collection
            for collection, documents in self.declared.documents.items()
            for document in documents
        }
        self.has_geo_point = False
        self.written = Written()

    def text(self) -> str:
        records = (item for item in self.declared.in_order() if isinstance(item, ObjectForm))
        blocks = [block for record in records for block in self._schemas(record)]
        blocks += [self._models(collection) for collection in self.declared.documents]
        options = {
            "_id": False, "id": False, "versionKey": False, "minimize": False, "autoCreate": False,
            "autoIndex": False, "strict": False if self.forms.is_open else "throw",
        }  # fmt: skip
        about = f"Mongoose models for {quoted(self.forms.layout.design.name)}."
        start = [
            "\n".join(javascript.comment(about)),
            'import mongoose, { Schema } from "mongoose";',
            "const { Decimal128, Mixed, ObjectId, UUID } = Schema.Types;",
            f"const SCHEMA_OPTIONS = {javascript.literal(options, used=23)};",
            script("mongoose.js").rstrip(),
        ]
        blocks[:0] = [_GEO_POINT] if self.has_geo_point else []
        called = set(re.findall(r"validate: (\w+)", "".join(blocks)))
        start += [source for name, source in _VALIDATORS.items() if name in called]
        closing = annotations(self.forms, self.declared, self.schemas, self.models, self.written)
        return "\n\n".join([*start, *blocks, closing]) + "\n"

    def _schemas(self, record: ObjectForm) -> Iterator[str]:
        collection = self.collections.get(record)
        is_shared = collection is not None and len(collection.roots) > 1
        options = _collection_options(collection) if collection and not is_shared else {}
        members = record.properties
        if collection is not None and is_shared:
            # Mongoose has one level of discriminators, and here the collection's type takes it.
            own = {m.name for m in members}
            extra = dict.fromkeys(m.name for m in record.every_property if m.name not in own)
            members = tuple(m for m in members if m.name != collection.type_field)
            members += tuple(Property(name, ANYTHING, required=False) for name in extra)
        elif record.cases:
            options["discriminatorKey"] = record.discriminator
        if record.is_open != self.forms.is_open:
            options["strict"] = False if record.is_open else "throw"
        if not all(is_usable(member.name) for member in record.every_property):
            options["strict"] = False
        lines = [self._define(record, members, options)]
        name = self.schemas[record]
        for virtual in self.links.virtuals.get(record.node, ()) if record.node else ():
            details = {"ref": self.models[virtual.other], "localField": virtual.local}
            details |= {"foreignField": virtual.foreign} | given(justOne=virtual.just_one or None)
            lines.append(_call(f"{name}.virtual", virtual.name, details))
            self.written.paths[name][virtual.name] = checksum(javascript.literal(details))
        yield "\n".join(lines)
        for case in () if is_shared else record.cases:
            inherited = {"strict": options["strict"]} if "strict" in options else {}
            lines = [self._define(case, case.properties[1:], inherited)]
            if collection is None:
                lines.append(_call(f"{name}.discriminator", case.title, Code(self.schemas[case])))
            yield "\n".join(lines)

    def _define(self, record: ObjectForm, members: tuple[Property, ...], options: Options) -> str:
        margin = "    " if options else "  "
        lines, checksums = [], {}
        for member in members:
            if is_usable(member.name):
                key = javascript.key(member.name)
                path = javascript.literal(self._path(member, record), margin, len(key) + 2)
                checksums[member.name] = checksum(f"{key}: {path}")
                lines += [
                    *javascript.comment(member.description, margin),
                    f"{margin}{key}: {path},",
                ]
        if left := [quoted(member.name) for member in members if not is_usable(member.name)]:
            lines += javascript.comment(
                f"Mongoose cannot name {listed(left)}: use the driver.", margin
            )
        paths = "\n".join(["{", *lines, f"{margin[2:]}}}"]) if lines else "{}"
        if options:
            paths = f"\n  {paths},\n  {javascript.literal(options, '  ')},\n"
        name = self.schemas[record] = self.variables.new(f"{self.declared.names[record]} schema")
        self.written.paths[name] = checksums
        declaration = f"export const {name} = define({paths});"
        return "\n".join([*javascript.doc_comment(record.description), declaration])

    def _path(self, member: Property, owner: ObjectForm) -> Options:
        slot, field = member.slot, member.value.field
        options = self._value(member.value, ())
        if slot is not None and slot in self.links.refs:
            target = options["type"][0] if slot.many else options
            target["ref"] = self.models[self.links.refs[slot]]
        is_own_id = slot is not None and slot.role in (Role.ID, Role.DOCUMENT_ID)
        is_made_here = owner.node is not None and owner.node.kind not in ("reference", "subset")
        is_id = (is_own_id and is_made_here) or (member.name == "_id" and owner in self.collections)
        if is_id and field.type == "objectId":
            options["auto"] = True
        if member.required:
            options["required"] = True
        if (default := exported_default(field)) is not None:
            options["default"] = default
        elif isinstance(options["type"], list):
            options["default"] = Code("undefined")
        return options

    def _value(self, value: ValueForm, within: tuple[str, ...]) -> Options:
        """Mixed stands for what one path cannot say: several types, or a shape within itself."""
        if len(value.types) != 1 or value.shape in within:
            options: Options = dict(_MIXED)
        elif value.shape is not None:
            options = self._value(self.declared.shapes[value.shape], (*within, value.shape))
        else:
            options = self._of_type(value, value.types[0], within)
        return options | ({"nullable": True} if value.nullable or value.types == ["any"] else {})

    def _of_type(self, value: ValueForm, type_name: FieldType, within: tuple[str, ...]) -> Options:
        field = value.field
        if type_name == "object" and value.record in self.schemas:
            return {"type": Code(self.schemas[value.record])}
        if type_name in ("array", "map"):
            each = self._value(value.items or ANYTHING, within)
            limits = _sized(field.min_items, field.max_items)
            is_document = list(each) == ["type"] and str(each["type"]).endswith("Schema")
            inner = each["type"] if is_document else each
            if type_name == "array":
                return {"type": [inner], **limits}
            return {"type": Code("Map"), "of": inner, **limits}
        self.has_geo_point |= type_name == "geoPoint"
        return {"type": Code(_TYPES.get(type_name, "Mixed")), **_rules(value, type_name)}

    def _models(self, collection: Collection) -> str:
        records = [value.record for value in self.declared.documents[collection] if value.record]
        lines = []
        if len(records) > 1:
            name = self.declared.scope.new(f"{collection.name} document")
            schema = self.variables.new(f"{name} schema")
            options = _collection_options(collection) | {"discriminatorKey": collection.type_field}
            lines.append(f"const {schema} = {_call('define', {'_id': _MIXED}, options)}")
            self.written.paths[schema] = {"_id": checksum(f"_id: {javascript.literal(_MIXED)}")}
            kinds = {record: type_value(record.node) for record in records if record.node}
        else:
            name, schema = self.declared.names[records[0]], self.schemas[records[0]]
            kinds = {case: case.title for case in records[0].cases}
        stored = (index for index in collection.indexes if index.kind != "vector")
        for origin, index in zip(stored, index_definitions(collection), strict=True):
            if in_order(index.keys) is not index.keys or javascript.needs_shell(index.options):
                lines += javascript.comment(f"Only setup.js can build {index.options['name']}.")
                continue
            lines += javascript.comment(index.comment)
            lines.append(_call(f"{schema}.index", index.keys, index.options))
            if origin.unique and not origin.by_hand:
                self.written.implied_indexes.append(checksum(lines[-1]))
        self.written.models += [name, *(self.declared.names[record] for record in kinds)]
        lines.append(_call(f"export const {name} = mongoose.model", name, Code(schema)))
        for record, value in kinds.items():
            kind = self.declared.names[record]
            start = f"export const {kind} = {name}.discriminator"
            lines.append(_call(start, kind, Code(self.schemas[record]), value))
        return "\n".join(lines)


def _collection_options(collection: Collection) -> Options:
    options: Options = {"collection": collection.name}
    if collection.time_series:
        options["timeseries"] = series_options(collection)
    return options | given(shardKey=dict.fromkeys(shard_key(collection), 1))


def _rules(value: ValueForm, type_name: FieldType) -> Options:
    field, choices = value.field, value.choices(type_name)
    if type_name == "string":
        rules = text_rules(field, JAVASCRIPT)
        pattern = rules.pop("pattern", None)
        return given(enum=choices, **rules, match=pattern and _regular_expression(pattern))
    if type_name == "binary":
        return _sized(field.min_length, field.max_length)
    if type_name in ("int", "double", "date"):
        low, high = value.bounds(type_name)
        rules = given(min=low, max=high, validate=Code("whole") if type_name == "int" else None)
        if type_name != "date":
            return given(enum=[float(n) if abs(n) > 2**53 else n for n in choices]) | _doubles(
                rules
            )
        times = [round(choice.timestamp() * 1000) for choice in choices]
        return rules | given(validate=times and Code(f"oneOf({times}, Number)"))
    if choices and type_name == "decimal":
        return {"validate": Code(f"oneOf([{', '.join(map(str, choices))}], Number)")}
    if choices and type_name != "any":
        texts = [json_scalar(c) if type_name == "bool" else str(c) for c in choices]
        return {"validate": Code(f"oneOf({javascript.literal(texts)})")}
    low, high = value.bounds(type_name) if type_name in ("long", "decimal") else (None, None)
    if low is None and high is None:
        return {}
    low, high = (Decimal(f"{s}Infinity") if n is None else n for s, n in (("-", low), ("", high)))
    return {"validate": Code(f"between({low}, {high})")}


def _doubles(rules: Options) -> Options:
    """Numbers as JavaScript's own, however large: there is no Long() here."""
    return {k: Code(v) if isinstance(v, int) else v for k, v in rules.items()}


def _sized(least: int | None, most: int | None) -> Options:
    if not least and most is None:
        return {}
    return {"validate": Code(f"sized({least or 0}, {'Infinity' if most is None else most})")}


def _regular_expression(pattern: str) -> Code:
    if re.fullmatch("[ -.0-~]+", pattern):
        return Code(f"/{pattern}/u")
    return Code(f'new RegExp({string(pattern)}, "u")')


def _call(function: str, *arguments: object) -> str:
    """The last argument may take several lines."""
    *rest, last = arguments
    start = "".join([f"{function}(", *(f"{javascript.literal(value)}, " for value in rest)])
    return f"{start}{javascript.literal(last, used=len(start) + 1)});"
