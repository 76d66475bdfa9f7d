"""models/types.ts: a TypeScript type for every stored object."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

from designer.design.values import FieldType
from designer.exports import javascript
from designer.exports.declarations import Declarations
from designer.exports.forms import Forms, ObjectForm, ValueForm
from designer.exports.literals import WIDTH, json_scalar
from designer.exports.registry import Export, ExportFile, FileGroup
from designer.text import quoted

GROUP = FileGroup(
    "TypeScript",
    "Types for the stored documents. `Collections` gives the type by collection name.",
)
_PLAIN = {"string": "string", "bool": "boolean", "int": "number", "double": "number"}
_GEO_POINT = """\
export interface GeoPoint {
  type: "Point";
  coordinates: [longitude: number, latitude: number];
}"""


class TypeScript(ABC):
    """A target says what its driver gives for the types that JSON lacks."""

    # The driver's package, and the types that may be imported from it.
    package = ""
    importable: tuple[str, ...] = ()
    # What the database adds to the top of every document.
    system: ObjectForm | None = None

    def __init__(self, forms: Forms) -> None:
        self.forms = forms
        reserved = ("Collections", "Date", "GeoPoint", "SystemProperties", *self.importable)
        self.declared = Declarations(forms, reserved)
        self.used: set[str] = set()

    @abstractmethod
    def encoded(self, value: ValueForm, type_name: FieldType) -> list[str]:
        """The types of a date, decimal, long, objectId, uuid or binary."""

    @classmethod
    def files(cls, export: Export) -> Iterator[ExportFile]:
        yield ExportFile("models/types.ts", GROUP, "typescript", lambda: cls(export.forms).text())

    def text(self) -> str:
        blocks = [block for item in self.declared.in_order() for block in self._declare(item)]
        blocks.append(self._collections())
        if self.system is not None:
            blocks.insert(0, self._interface("SystemProperties", self.system))
        if "GeoPoint" in self.used:
            blocks.insert(0, _GEO_POINT)
        if imports := sorted(self.used.intersection(self.importable)):
            blocks.insert(0, f'import type {{ {", ".join(imports)} }} from "{self.package}";')
        layout = self.forms.layout
        about = (
            f"The documents of {quoted(layout.design.name)} as {layout.target.label} stores them."
        )
        return "\n\n".join(["\n".join(javascript.comment(about)), *blocks]) + "\n"

    def _declare(self, item: ObjectForm | str) -> Iterator[str]:
        names = self.declared.names
        if isinstance(item, str):
            shape = self.declared.shapes[item]
            name = self.declared.shape_names[item]
            yield _alias(name, self._options(shape), shape.field.description)
            return
        base = "SystemProperties" if self.system and item in self.declared.roots else ""
        if not item.cases:
            yield self._interface(names[item], item, base)
            return
        common = self.declared.scope.new(f"{item.title} base")
        yield self._interface(common, item, base)
        for case in item.cases:
            yield self._interface(names[case], case, common)
        yield _alias(names[item], [names[case] for case in item.cases], item.description)

    def _interface(self, name: str, record: ObjectForm, base: str = "") -> str:
        lines = javascript.doc_comment(record.description)
        lines.append(f"export interface {name}{f' extends {base}' if base else ''} {{")
        for member in record.properties:
            lines += javascript.doc_comment(member.description, "  ")
            start = f"  {javascript.property_name(member.name)}{'' if member.required else '?'}:"
            lines.append(_union(start, self._options(member.value), "    "))
        if record.is_open and base in ("", "SystemProperties"):
            lines.append("  [other: string]: unknown;")
        return "\n".join([*lines, "}"])

    def _collections(self) -> str:
        lines = ["export interface Collections {"]
        for collection, documents in self.declared.documents.items():
            kinds = [kind for document in documents for kind in self._options(document)]
            lines.append(_union(f"  {javascript.property_name(collection.name)}:", kinds, "    "))
        return "\n".join([*lines, "}"])

    def _options(self, value: ValueForm) -> list[str]:
        options = [option for name in value.types for option in self._of_type(value, name)]
        if value.nullable:
            options.append("null")
        return list(dict.fromkeys(options)) or ["never"]

    def _of_type(self, value: ValueForm, type_name: FieldType) -> list[str]:
        if type_name in _PLAIN or type_name == "any":
            choices = [json_scalar(choice) for choice in value.choices(type_name)]
            return choices or [_PLAIN.get(type_name, "unknown")]
        if type_name == "object":
            return [self.declared.name_of(value) or "{ [key: string]: unknown }"]
        if type_name in ("array", "map"):
            options = self._options(value.items) if value.items else ["unknown"]
            each = " | ".join(options)
            if type_name == "map":
                return [f"{{ [key: string]: {each} }}"]
            return [f"({each})[]" if len(options) > 1 or each.startswith("-") else f"{each}[]"]
        names = ["GeoPoint"] if type_name == "geoPoint" else self.encoded(value, type_name)
        self.used.update(names)
        return names


def _alias(name: str, options: list[str], description: str) -> str:
    union = _union(f"export type {name} =", options, "  ")
    return "\n".join([*javascript.doc_comment(description), union])


def _union(start: str, options: list[str], margin: str) -> str:
    line = f"{start} {' | '.join(options)};"
    if len(line) <= WIDTH or len(options) == 1:
        return line
    return start + "".join(f"\n{margin}| {option}" for option in options) + ";"
