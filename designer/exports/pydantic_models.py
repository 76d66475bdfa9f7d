"""models/models.py: a Pydantic model for every stored object."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, NamedTuple

from pydantic import BaseModel

from designer.design.defaults import exported_default
from designer.design.values import FieldType
from designer.exports import pydantic_preamble, python
from designer.exports.declarations import Declarations
from designer.exports.forms import Forms, ObjectForm, Property, ValueForm
from designer.exports.identifiers import Scope, identifier
from designer.exports.keywords import given, text_rules
from designer.exports.literals import WIDTH, Code, string
from designer.exports.patterns import PYTHON
from designer.exports.registry import Export, ExportFile, FileGroup
from designer.layout.slots import Role
from designer.text import quoted

GROUP = FileGroup(
    "Pydantic",
    "Models for Pydantic 2.12 or later. `Model.model_validate(document)` reads a stored document "
    "and `model.to_document()` gives one back.",
)
_PLAIN = {
    "string": "str",
    "bool": "bool",
    "int": "int",
    "double": "float",
    "any": "Any",
    "geoPoint": "GeoPoint",
}
# An attribute of one of these names would hide a type in its class, or a method.
_TAKEN_ATTRIBUTES = frozenset(
    {"str", "bool", "int", "float", "bytes", "list", "dict", "datetime", "to_document", "one_of"}
) | {name for name in dir(BaseModel) if not name.startswith("_")}
_INDENT = "    "


class UnionMember(NamedTuple):
    """One type that a value may have, with the arguments of its Field()."""

    type: str
    rules: dict[str, Any] = {}

    def __str__(self) -> str:
        return f"Annotated[{self.type}, {_call('Field', self.rules)}]" if self.rules else self.type


class PydanticModels(ABC):
    """A target says how its driver's values become Python's, and go back."""

    # Source text: `_stored_scalar(value)`, and the definitions that `encoded` may name.
    storing: str
    definitions: dict[str, str]
    # What the database adds to the top of every document.
    system: ObjectForm | None = None

    def __init__(self, forms: Forms) -> None:
        self.forms = forms
        self.declared = Declarations(forms, {*pydantic_preamble.NAMES, *self.definitions})
        self.class_names = {*self.declared.names.values(), *self.declared.shape_names.values()}
        self.used: set[str] = set()
        self.defined: set[str] = set()

    @abstractmethod
    def encoded(self, value: ValueForm, type_name: FieldType) -> str:
        """The type of a date, decimal, long, objectId, uuid or binary."""

    @classmethod
    def files(cls, export: Export) -> Iterator[ExportFile]:
        yield ExportFile("models/models.py", GROUP, "python", lambda: cls(export.forms).text())

    def text(self) -> str:
        blocks = []
        if self.system is not None:
            names = {member.name: _system_attribute(member) for member in self.system.properties}
            blocks.append(self._class("StoredItem", "Stored", self.system, names))
        blocks += [block for item in self.declared.in_order() for block in self._declare(item)]
        blocks += self._collections()
        helpers = self.definitions | pydantic_preamble.HELPERS
        start = [self.storing, pydantic_preamble.base(self.forms.is_open)]
        start += [source for name, source in helpers.items() if name in self.used]
        layout = self.forms.layout
        about = (
            f"The documents of {quoted(layout.design.name)} as {layout.target.label} stores them."
        )
        return pydantic_preamble.module(about, [*start, *blocks])

    def _declare(self, item: ObjectForm | str) -> Iterator[str]:
        if isinstance(item, str):
            yield self._alias(item)
            return
        name, is_item = self.declared.names[item], self.system and item in self.declared.roots
        base = "StoredItem" if is_item else "Stored"
        inherited = self.system.properties if self.system and is_item else ()
        attributes = self._attributes(item, {_system_attribute(member) for member in inherited})
        self.defined.add(name)
        if not item.cases:
            yield self._class(name, base, item, attributes)
            return
        common = self.declared.scope.new(f"{item.title} base")
        yield self._class(common, base, item, attributes)
        for case in item.cases:
            yield self._class(self.declared.names[case], common, case, attributes)
        cases = [self.declared.names[case] for case in item.cases]
        yield f"{name} = {_tagged_union(cases, attributes[item.discriminator])}"

    def _alias(self, shape: str) -> str:
        value, name = self.declared.shapes[shape], self.declared.shape_names[shape]
        source = self._annotation(value)
        named = (self.declared.name_of(inner) for inner in value.walk() if inner.shape)
        if not self.defined.issuperset(named):
            source = f"TypeAliasType({string(name)}, {string(source)})"
        self.defined.add(name)
        return "\n".join([*python.comment(value.field.description), f"{name} = {source}"])

    def _attributes(self, record: ObjectForm, inherited: set[str]) -> dict[str, str]:
        """Python's name for each property. None takes another property's stored name."""
        stored = {member.name for member in record.every_property}
        scope = Scope("snake_case", _TAKEN_ATTRIBUTES | inherited | stored)
        attributes: dict[str, str] = {}
        for member in record.every_property:
            name = identifier(member.name, "snake_case")
            is_free = name not in _TAKEN_ATTRIBUTES and name not in inherited
            if name in self.class_names:
                name = scope.new(f"{name} value")
            elif name != member.name or not is_free:
                name = scope.new(member.name)
            attributes.setdefault(member.name, name)
        return attributes

    def _class(self, name: str, base: str, record: ObjectForm, attributes: dict[str, str]) -> str:
        lines = python.docstring(record.description, _INDENT)
        lines += [""] if lines and record.properties else []
        if record.is_open != self.forms.is_open and record is not self.system:
            extra = "allow" if record.is_open else "forbid"
            lines += [f'{_INDENT}model_config = ConfigDict(extra="{extra}")', ""]
        for member in record.properties:
            lines += python.comment(member.description, _INDENT)
            lines.append(self._attribute(attributes[member.name], member))
        return "\n".join([f"class {name}({base}):", *(lines or [f"{_INDENT}pass"])])

    def _attribute(self, name: str, member: Property) -> str:
        value, options = member.value, self._options(member.value)
        rules = {} if member.required else {"default": exported_default(value.field)}
        rules |= {"alias": member.name} if name != member.name else {}
        if len(options) == 1 and member.required and not value.nullable:
            annotation, rules = options[0].type, rules | options[0].rules
        else:
            annotation = self._annotation(value)
        if not (member.required or value.nullable or annotation == "Any"):
            self.used.add("Omissible")
            annotation = f"Omissible[{annotation}]"
        start = f"{_INDENT}{name}: {annotation}"
        if list(rules) == ["default"]:
            return f"{start} = {python.literal(rules['default'])}"
        return f"{start} = {_call('Field', rules, len(start) + 3)}" if rules else start

    def _collections(self) -> list[str]:
        unions, adapters = [], {}
        for collection, documents in self.declared.documents.items():
            kinds = [self._annotation(document) for document in documents]
            name = kinds[0]
            if len(kinds) > 1:
                name = self.declared.scope.new(f"{collection.name} document")
                unions.append(f"{name} = {_tagged_union(kinds, self._type_attribute(documents))}")
            adapters[collection.name] = Code(f"TypeAdapter({name})")
        start = "COLLECTIONS: dict[str, TypeAdapter[Any]] = "
        hint = "# COLLECTIONS[name].validate_python(document) reads any document stored there."
        return [*unions, f"{hint}\n{start}{python.literal(adapters, used=len(start))}"]

    def _type_attribute(self, documents: list[ValueForm]) -> str | None:
        """The attribute that tells a collection's kinds apart, if they all call it the same."""
        names = {
            self._attributes(document.record, set())[member.name]
            for document in documents
            if document.record is not None
            for member in document.record.properties
            if member.slot is not None and member.slot.role is Role.TYPE
        }
        return names.pop() if len(names) == 1 else None

    def _annotation(self, value: ValueForm) -> str:
        options = [str(option) for option in self._options(value)]
        if value.nullable:
            options.append("None")
        return " | ".join(dict.fromkeys(options)) or "None"

    def _options(self, value: ValueForm) -> list[UnionMember]:
        # A long comes last: where it is stored as text, it would also claim the other numbers.
        return [self._option(value, name) for name in sorted(value.types, key="long".__eq__)]

    def _option(self, value: ValueForm, type_name: FieldType) -> UnionMember:
        field = value.field
        if type_name == "object":
            return UnionMember(self.declared.name_of(value) or "dict[str, Any]")
        if type_name in ("array", "map"):
            each = self._annotation(value.items) if value.items else "Any"
            name = f"list[{each}]" if type_name == "array" else f"dict[str, {each}]"
            return UnionMember(name, _lengths(field.min_items, field.max_items))
        name = _PLAIN.get(type_name) or self.encoded(value, type_name)
        self.used.add(name)
        if choices := value.choices(type_name):
            listed = ", ".join(map(python.literal, choices))
            if name == "str":
                return UnionMember(f"Literal[{listed}]")
            self.used.add("one_of")
            return UnionMember(f"Annotated[{name}, one_of({listed})]")
        if type_name in ("string", "binary"):
            pattern = text_rules(field, PYTHON).get("pattern") if type_name == "string" else None
            lengths = _lengths(field.min_length, field.max_length)
            return UnionMember(name, lengths | given(pattern=pattern and _pattern(pattern)))
        if type_name in ("int", "long", "double", "decimal", "date"):
            low, high = value.bounds(type_name)
            return UnionMember(name, given(ge=low, le=high))
        return UnionMember(name)


def _system_attribute(member: Property) -> str:
    return f"system{member.name}" if member.name.startswith("_") else member.name


def _lengths(least: int | None, most: int | None) -> dict[str, Any]:
    return given(min_length=least or None, max_length=most)


def _pattern(pattern: str) -> str:
    """In JavaScript and PCRE2, digits and word characters are ASCII's."""
    source = f"(?a){pattern}" if re.search(r"\\[dDwWbB]", pattern) else pattern
    is_raw = "\\" in source and '"' not in source and source.isprintable()
    return Code(f'r"{source}"') if is_raw else source


def _call(function: str, arguments: dict[str, Any], used: int = -WIDTH * WIDTH) -> str:
    members = [f"{name}={python.literal(value)}" for name, value in arguments.items()]
    return python.SYNTAX.enclose(f"{function}(", members, ")", _INDENT, used - len(_INDENT))


def _tagged_union(names: list[str], attribute: str | None) -> str:
    union = " | ".join(names)
    if len(names) == 1 or attribute is None:
        return union
    members = [union, f"Field(discriminator={string(attribute)})"]
    return python.SYNTAX.enclose("Annotated[", members, "]", used=30)
