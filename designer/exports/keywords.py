"""What JSON Schema and MongoDB's dialect of it say in the same words."""

from typing import Any

from designer.design.fields import Field
from designer.exports.patterns import Engine, portable

Schema = dict[str, Any]

LONGITUDE = {"minimum": -180, "maximum": 180}
LATITUDE = {"minimum": -90, "maximum": 90}

# For tools that know no formats. Each refuses the plainly wrong, and no value of the format.
_FORMAT_OUTLINES = {
    "email": "^.+@[^@]+$",
    "uri": "^[A-Za-z][A-Za-z0-9+.-]*:",
    "uuid": "^[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$",
    "date": "^[0-9]{4}-[0-9]{2}-[0-9]{2}$",
}


def given(**keywords: Any) -> Schema:
    """The keywords that say something."""
    return {key: value for key, value in keywords.items() if value not in (None, "", [], {})}


def text_rules(field: Field, engine: Engine, *, knows_formats: bool = False) -> Schema:
    pattern = field.pattern or (None if knows_formats else _FORMAT_OUTLINES.get(field.format or ""))
    return given(
        minLength=field.min_length or None,
        maxLength=field.max_length,
        pattern=pattern and portable(pattern, engine),
    )


def either(options: list[Schema], nullable: bool, type_key: str) -> Schema:
    """A schema for a value of any of the options: one with a list of types where that is exact."""
    if len(options) == 1 and not nullable:
        return options[0]
    merged = _merged(options, type_key)
    if merged is None:
        return {"anyOf": [*options, *([{type_key: "null"}] if nullable else [])]}
    if nullable:
        merged[type_key].append("null")
        if "enum" in merged:
            merged["enum"].append(None)
    return merged


def _merged(options: list[Schema], type_key: str) -> Schema | None:
    """A keyword binds only the values of its own type, so options of different types combine."""
    if not options or len({"enum" in option for option in options}) > 1:
        return None
    merged: Schema = {type_key: []}
    for option in options:
        if type_key not in option or not option.keys().isdisjoint(("oneOf", "allOf", "const")):
            return None
        for key, value in option.items():
            if key == type_key:
                names = [value] if isinstance(value, str) else value
                if any(name in merged[key] for name in names):
                    return None
                merged[key] += names
            elif key == "enum":
                known = merged.setdefault(key, [])
                if any(choice in known for choice in value):
                    return None
                known += value
            elif merged.setdefault(key, value) != value:
                return None
    return merged
