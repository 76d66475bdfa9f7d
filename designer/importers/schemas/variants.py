"""Alternatives that one property tells apart, as an entity's subtypes."""

from typing import Any

from designer.importers.draft import Data
from designer.importers.names import description, is_usable
from designer.importers.schemas.combining import meaning
from designer.importers.schemas.converter import Converter
from designer.importers.schemas.keywords import SchemaPosition, choices
from designer.importers.schemas.openness import OPEN
from designer.importers.schemas.rules import SchemaRules, as_object

_MOST_CASES = 500


def variants_of(rules: SchemaRules, spot: SchemaPosition, converter: Converter) -> Data | None:
    """The keys of an entity with subtypes; None if the rules describe no such thing."""
    if not rules.unions or len(rules.unions[0].options) > _MOST_CASES:
        return None
    holder, keyword = union = rules.unions[0]
    options = spot.schemas.options(rules, spot.where)
    tagged = len(options) == len(union.options) and (
        _constant_tags(options, spot) or _named_tags(rules, options, spot)
    )
    if not tagged:
        return None
    key, tags = tagged
    records = [converter.unfolded(option, spot) or {} for option in options]
    if any(record.get("type") != ["object"] for record in records):
        return None
    own = [{field["name"]: field for field in record.get("fields", ())} for record in records]
    if not all(fields.get(key, {}).get("required") for fields in own):
        spot.lost(holder, f"that {key}, which tells the subtypes apart, may be missing")
    openness = {record.get(OPEN, True) for record in records}
    if len(openness) > 1:
        spot.lost(holder, f"{keyword}, as to which subtypes refuse unknown fields (none does)")
    shared = {
        name: field
        for name, field in own[0].items()
        if all(name in fields and meaning(fields[name]) == meaning(field) for fields in own)
    }
    shared[key] = {"name": key, "type": ["string"], "required": True}
    cases = [
        {
            "name": tag,
            "description": description(spot.rules(option).first("description")),
            "fields": [field for name, field in fields.items() if name not in shared],
        }
        for tag, option, fields in zip(tags, union.options, own, strict=True)
    ]
    variants = {"discriminator": key, "cases": cases}
    return {"fields": list(shared.values()), "variants": variants, OPEN: any(openness)}


def _allowed(option: SchemaRules, name: str, spot: SchemaPosition) -> list[Any] | None:
    described = map(as_object, option.values("properties"))
    return choices(spot.inner(name).rules(*(one[name] for one in described if name in one)))


def _tag(option: SchemaRules, name: str, spot: SchemaPosition) -> str | None:
    values = _allowed(option, name, spot) or []
    is_name = len(values) == 1 and isinstance(values[0], str) and is_usable(values[0])
    return values[0] if is_name else None


def _constant_tags(
    options: list[SchemaRules], spot: SchemaPosition
) -> tuple[str, list[str]] | None:
    """A property to which each alternative gives one value of its own."""
    for name in (name for one in options[0].values("properties") for name in as_object(one)):
        if is_usable(name) and _tag(options[0], name, spot):
            tags = [tag for option in options if (tag := _tag(option, name, spot))]
            if len(set(tags)) == len(options):
                return name, tags
    return None


def _named_tags(
    rules: SchemaRules, options: list[SchemaRules], spot: SchemaPosition
) -> tuple[str, list[str]] | None:
    """OpenAPI's discriminator, whose value is the option's name unless a mapping says otherwise."""
    stated = as_object(rules.first("discriminator"))
    key, tags = stated.get("propertyName"), []
    mapping = as_object(stated.get("mapping"))
    for option in rules.unions[0].options:
        reference = str(as_object(option).get("$ref", ""))
        name = reference.rsplit("/", 1)[-1]
        tags += [tag for tag, to in mapping.items() if to in (reference, name)] or [name]
    is_one_each = len(set(tags)) == len(tags) == len(rules.unions[0].options)
    if not (isinstance(key, str) and is_one_each and all(map(is_usable, [key, *tags]))):
        return None
    for tag, option in zip(tags, options, strict=True):
        # Many name a discriminator whose values the options themselves spell otherwise.
        if option.unions or tag not in (_allowed(option, key, spot) or [tag]):
            return None
    what = f"{key} is one of {', '.join(tags)}"[:300]
    spot.guessed("Subtypes from a discriminator", rules.having("discriminator")[0], what)
    return key, tags
