"""Fields at any depth, the items of arrays and maps, and shapes."""

from typing import Any

from django import forms
from django.core.exceptions import ValidationError

from designer import edits, limits
from designer.design.defaults import shown
from designer.design.fields import APPLIES_TO, FIELD_TYPES, Field
from designer.design.file import build
from designer.design.identifiers import new_id
from designer.design.model import Design
from designer.design.sentences import SIMILARITIES
from designer.design.vectors import USUAL_DIMENSIONS
from designer.edits.retype import retyped
from designer.edits.tree import Gone, changed
from designer.errors import DesignError
from designer.layout.names import words
from designer.text import quoted
from designer.web.editors import inputs, literals, numbers
from designer.web.editors.base import Editor

# Typing in a menu picks the first match, so "object" must come before "objectId".
TYPE_CHOICES = inputs.as_choices(sorted(FIELD_TYPES, key=lambda name: name == "objectId"))
_MIXABLE = [choice for choice in TYPE_CHOICES if choice[0] != "vector"]
FORMATS = ("email", "uri", "hostname", "ipv4", "ipv6", "uuid", "date", "time", "date-time")
_LITERALS = ("default", "min", "max", "enum")

# What the first or the last word of a name suggests.
_BY_FIRST_WORD = {"is has can in": {"type": "bool"}}
_BY_LAST_WORD = {
    "at on date time timestamp birthday created updated": {"type": "date"},
    "price amount total cost balance salary fee": {"type": "decimal"},
    "count quantity qty age year stock views likes votes rating position": {"type": "int"},
    "weight score latitude longitude width height depth": {"type": "double"},
    "tags labels keywords roles emails urls": {"type": "array"},
    "active enabled verified published deleted": {"type": "bool"},
    "embedding vector": {"type": "vector"},
    "email": {"type": "string", "format": "email"},
    "url website": {"type": "string", "format": "uri"},
}


def guessed_keys(name: str) -> dict[str, str]:
    parts = words(name)
    for word, table in ((parts[0], _BY_FIRST_WORD), (parts[-1], _BY_LAST_WORD)):
        for known, keys in table.items():
            if word in known.split():
                return keys
    return {"type": "string"}


def unlisted_fields() -> forms.Field:
    """The menu for an entity's or an object's own `allow_unknown_fields`."""
    choices = [("True", "Allowed"), ("False", "Refused")]
    menu = inputs.one_of("Unlisted fields", choices, blank="As the design says")
    menu.coerce = lambda choice: choice == "True"
    return menu


def _new_field(typed: dict[str, Any]) -> Field:
    keys = typed | ({} if typed["type"] else guessed_keys(typed["name"]))
    if keys["type"] in APPLIES_TO["items"]:
        keys["items"] = Field(type="string")
    if keys["type"] == "vector":
        keys["dimensions"] = USUAL_DIMENSIONS
    return build(Field, {"id": new_id(), **keys})


class _AtDepth(Editor):
    """`depth` in the address goes that many levels of `items` into the element."""

    @property
    def depth(self) -> int:
        text = self.address.get("depth", "0")
        if text not in map(str, range(limits.JSON_NESTING)):
            raise Gone
        return int(text)

    @property
    def part(self) -> Any:
        return self.spot.items(self.depth).part


class NewField(_AtDepth):
    slug, button = "new-field", "Add"

    def inputs(self) -> dict[str, forms.Field]:
        return {
            "name": inputs.name("New field, then Enter", "New field"),
            "type": inputs.one_of("Type of the new field", TYPE_CHOICES, blank="guess"),
            "required": inputs.flag("Required"),
        }

    def read(self) -> dict[str, Any]:
        return {"required": True}

    def write(self, changes: dict[str, Any]) -> Design:
        """A name such as "address.city" goes inside "address", which is made if need be."""
        path = [step.strip() for step in changes["name"].split(".")]
        *outer, name = path if all(path) else [changes["name"]]
        design, into, depth = self.design, self.spot.part.id, self.depth
        for step in outer:
            siblings = getattr(edits.locate(design, into).items(depth).part, "fields", ())
            holder = next((field for field in siblings if field.name == step), None)
            if holder is None:
                holder = _new_field(changes | {"name": step, "type": "object"})
                design = edits.add(design, holder, into, depth)
            into, depth = holder.id, 0
            while holder.items:
                holder, depth = holder.items, depth + 1
            if "object" not in holder.types:
                problem = f"{quoted(step)} holds no fields. Change its type to object first."
                raise DesignError(problem, key="name")
        return edits.add(design, _new_field(changes | {"name": name}), into, depth)

    def summary(self, changes: dict[str, Any]) -> str:
        return f"Added field {quoted(changes['name'])} to {self.subject}"


class FieldEditor(_AtDepth):
    slug = "field"

    @property
    def subject(self) -> str:
        return "the items of " * self.depth + super().subject

    def inputs(self) -> dict[str, forms.Field]:
        is_shape = self.spot_of("field", "shape").kind == "shape" and not self.depth
        field = self.part
        dated = field.types == ("date",)
        shapes = inputs.as_choices(shape.name for shape in self.design.shapes)
        every_input: dict[str, forms.Field] = {
            "name": inputs.name(),
            "type": inputs.one_of("Type", TYPE_CHOICES),
            "required": inputs.flag("Required"),
            "unique": inputs.flag("Unique"),
            "nullable": inputs.flag("May be null"),
            "shape": inputs.one_of("Shape", shapes, blank="Its own fields"),
            "enum": inputs.Typed("Allowed values", "any; or list them: a, b, c"),
            "min": inputs.Typed("Minimum", "2020-01-31" if dated else "none"),
            "max": inputs.Typed("Maximum", "none"),
            "min_length": inputs.number("Min length", "none"),
            "max_length": inputs.number("Max length", "none"),
            "format": inputs.one_of(
                "Format", inputs.as_choices(filter(None, (*FORMATS, field.format))), blank="any"
            ),
            "pattern": inputs.Typed("Pattern", "^[A-Z]{2}$"),
            "min_items": inputs.number("Min items", "0"),
            "avg_items": inputs.number("Typical items", whole=False),
            "max_items": inputs.number("Max items", "no limit"),
            "dimensions": inputs.number("Dimensions", "as your model gives"),
            "similarity": inputs.one_of("Compared by", list(SIMILARITIES.items())),
            "default": inputs.Typed("Default", "none"),
            "avg_size": inputs.Typed(
                "Typical bytes", "estimated", numbers.read_bytes, numbers.write_number
            ),
            "also": inputs.some_of("May also be", _MIXABLE, "For a field of mixed type."),
            "allow_unknown_fields": unlisted_fields(),
            "description": inputs.prose(),
        }
        left_out = {key for key, types in APPLIES_TO.items() if types.isdisjoint(field.types)}
        if field.type == "vector":
            left_out |= {"unique", "default", "avg_size", "also"}
        if self.depth:
            left_out |= {"name", "required", "default"}
        if is_shape:
            left_out |= {"required", "unique", "shape"}
        if not field.fields and field.allow_unknown_fields is None:
            left_out.add("allow_unknown_fields")
        if field.fields or not shapes:
            left_out.add("shape")
        return {key: value for key, value in every_input.items() if key not in left_out}

    def read(self) -> dict[str, Any]:
        field = self.part
        texts = {
            key: literals.write_literal(value, field)
            for key in ("default", "min", "max")
            if (value := getattr(field, key)) is not None
        }
        texts["enum"] = ", ".join(literals.write_literal(value, field) for value in field.enum)
        return {**vars(field), **texts, "type": field.types[0], "also": field.types[1:]}

    def write(self, changes: dict[str, Any]) -> Design:
        field = self.part
        texts = {key: changes.pop(key) for key in _LITERALS if key in changes}
        if "type" in changes or "also" in changes:
            others = inputs.in_kept_order(field.types, changes.pop("also", field.types[1:]))
            types = tuple(dict.fromkeys((changes.pop("type", field.types[0]), *others)))
            field = retyped(field, types, self.graph.shapes)
            if field.default is not None and repr(field.default) != repr(self.part.default):
                self.notice = f"The default is now {shown(field.default)}, to fit the new type."
        context = field.model_copy(update={"nullable": changes.get("nullable", field.nullable)})
        for key, text in texts.items():
            try:
                if key == "enum":
                    changes[key] = literals.read_literals(text or "", context)
                else:
                    changes[key] = text and literals.read_literal(text, context)
            except ValidationError as error:
                raise DesignError(error.messages[0], key=key) from None
        new = vars(changed(field, **changes))
        keys = {key: value for key, value in new.items() if value is not getattr(self.part, key)}
        return edits.update(self.design, self.spot.part.id, self.depth, **keys)
