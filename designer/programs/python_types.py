"""Python's annotations for values of known forms, and the TypedDicts that they name."""

import builtins
import keyword
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple
from unicodedata import is_normalized

from designer.design.fields import Field
from designer.design.values import FieldType
from designer.exports import python
from designer.exports.forms import Forms, ObjectForm, Property, ValueForm
from designer.exports.identifiers import Scope
from designer.exports.literals import string
from designer.programs.python import PythonPrinter
from designer.programs.tree import Assign, names_of

# The modules of the names that annotations may use.
IMPORTS = {
    "Any": "typing", "Literal": "typing", "NotRequired": "typing", "TypedDict": "typing",
    "datetime": "datetime", "Decimal": "decimal", "UUID": "uuid",
}  # fmt: skip
_PLAIN = {"string": "str", "bool": "bool", "int": "int", "double": "float", "any": "Any"}
_NUMBERS = ValueForm(Field(type="array"), items=ValueForm(Field(type="double")))
_POINT = Property("type", ValueForm(Field(type="string", enum=("Point",))), True)
_GEO_POINT = ObjectForm("geo point", "", (_POINT, Property("coordinates", _NUMBERS, True)))
# Shapes that are no objects are written out in place, and may hold each other without end.
_DEEPEST_SHAPES = 4

# The types of a date, decimal, long, objectId, uuid or binary.
Encoding = Callable[[Field, FieldType], list[str]]


class _Wanted(NamedTuple):
    record: ObjectForm
    encoding: Encoding


class PythonTypes:
    """`answered` gives the types in answers, and `given` those that callers may pass."""

    def __init__(
        self, forms: Forms, taken: Iterable[str], answered: Encoding, given: Encoding
    ) -> None:
        self._forms, self._answered, self._given = forms, answered, given
        self._scope = Scope("PascalCase", {*taken, *IMPORTS, *dir(builtins)})
        self._names: dict[_Wanted, str] = {}

    def parameters(self, values: Mapping[str, ValueForm]) -> dict[str, str]:
        return {name: self._annotation(value, self._given) for name, value in values.items()}

    def result(self, value: ValueForm | None) -> str:
        return self._annotation(value, self._answered) if value else "None"

    def _annotation(self, value: ValueForm, encoding: Encoding, depth: int = 0) -> str:
        inner = self._forms.shapes[value.shape] if value.shape else value
        depth += value.shape is not None
        if depth > _DEEPEST_SHAPES:
            return "Any"
        options = [
            one for kind in inner.types for one in self._options(inner, kind, encoding, depth)
        ]
        if "Any" in options or not options:
            return "Any"
        return " | ".join(dict.fromkeys([*options, "None"] if value.nullable else options))

    def _options(
        self, value: ValueForm, kind: FieldType, encoding: Encoding, depth: int
    ) -> list[str]:
        if kind in ("string", "int") and (choices := value.choices(kind)):
            return [f"Literal[{', '.join(map(python.literal, choices))}]"]
        if kind in ("array", "map"):
            item = self._annotation(value.items, encoding, depth) if value.items else "Any"
            return [f"list[{item}]" if kind == "array" else f"dict[str, {item}]"]
        if kind == "geoPoint":
            return [self._name(_GEO_POINT, encoding)]
        if kind == "object":
            return [self._name(value.record, encoding) if value.record else "dict[str, Any]"]
        return [_PLAIN[kind]] if kind in _PLAIN else encoding(value.field, kind)

    def _name(self, record: ObjectForm, encoding: Encoding) -> str:
        if encoding is not self._answered and not self._takes_more(record):
            encoding = self._answered
        if (wanted := _Wanted(record, encoding)) not in self._names:
            self._names[wanted] = self._scope.new(record.title)
        return self._names[wanted]

    def _takes_more(self, record: ObjectForm) -> bool:
        values = [member.value for member in record.properties]
        values += self._forms.shapes_in(values).values()
        return any(
            self._given(inner.field, kind) != self._answered(inner.field, kind)
            for value in values
            for inner in value.walk()
            for kind in inner.types
            if kind in ("date", "decimal", "long", "objectId", "uuid", "binary")
        )

    def declarations(self, printer: PythonPrinter) -> list[str]:
        """Of all that annotations have named, each after its parts as far as recursion allows."""
        members: dict[str, list[tuple[Property, str]]] = {}
        while waiting := list(self._names.items())[len(members) :]:
            for (record, encoding), name in waiting:
                members[name] = [
                    (p, self._annotation(p.value, encoding)) for p in record.properties
                ]
        undeclared, seen, texts = set(members), set(), []
        stack = [(name, False) for name in reversed(members)]
        while stack:
            name, is_ready = stack.pop()
            if is_ready:
                texts.append(_typed_dict(printer, name, members[name], undeclared))
                undeclared.remove(name)
            elif name not in seen:
                seen.add(name)
                used = [part for _, kind in members[name] for part in names_of(kind)]
                stack += [(name, True), *((one, False) for one in reversed(used) if one in members)]
        return texts


def _typed_dict(
    printer: PythonPrinter, name: str, members: list[tuple[Property, str]], undeclared: set[str]
) -> str:
    kinds = {}
    for member, kind in members:
        if undeclared.intersection(map(printer.name, names_of(kind))):
            kind = string(kind)
        kinds[member.name] = kind if member.required else f"NotRequired[{kind}]"
    if all(map(_is_attribute, kinds)):
        lines = [printer.line(printer.annotated(*one), printer.indent) for one in kinds.items()]
        head = f"class {name}({printer.name('TypedDict')}):"
        return "\n".join([head, *(lines or [f"{printer.indent}pass"])])
    pairs = ", ".join(f"{string(key)}: {kind}" for key, kind in kinds.items())
    return "\n".join(printer.statement(Assign(name, f"TypedDict({string(name)}, {{{pairs}}})"), ""))


def _is_attribute(key: str) -> bool:
    """Whether a class can declare it. Python rewrites names that start with __ or are not NFKC."""
    is_name = key.isidentifier() and not keyword.iskeyword(key)
    return is_name and is_normalized("NFKC", key) and not key.startswith("__")
