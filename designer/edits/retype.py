"""What else must change when a field's type does."""

from typing import Any

from designer import limits
from designer.design.defaults import Shapes, converted_default
from designer.design.fields import APPLIES_TO, UNTYPED, Field
from designer.design.values import NUMBER_TYPES
from designer.design.vectors import USUAL_DIMENSIONS, as_array
from designer.edits.tree import changed
from designer.errors import DesignError
from designer.text import counted, listed


def retyped(field: Field, types: tuple[str, ...], shapes: Shapes) -> Field:
    """The field with these types, without the keys that no longer fit.

    An object becomes an array of such objects, and the other way round. Nested fields are never
    dropped on the way. A default is converted where nothing of it is lost.
    """
    keys = {key: getattr(field, key) for key in (*APPLIES_TO, "avg_size")}
    inner = field.items
    if types == ("array",) and (field.fields or field.shape) and inner is None:
        keys["items"] = Field(type="object", **_contents(field))
        keys |= _contents(UNTYPED)
    elif types == ("object",) and inner and inner.types == ("object",) and not field.fields:
        keys |= _contents(inner) | {"items": None}
    elif inner is None and not APPLIES_TO["items"].isdisjoint(types):
        keys["items"] = Field(type="string")
    lost = [key for key in APPLIES_TO if _is_set(keys[key]) and APPLIES_TO[key].isdisjoint(types)]
    if types == ("vector",):
        keys["dimensions"] = field.dimensions or _length(field) or USUAL_DIMENSIONS
        lost.append("unique")
    elif types == ("array",) and field.type == "vector":
        keys |= {key: getattr(as_array(field), key) for key in ("items", "min_items", "max_items")}
    held = len(field.fields) if "fields" in lost else 0
    while inner and "items" in lost:
        held, inner = held + len(inner.fields), inner.items
    if held:
        raise DesignError(
            f"It holds {counted(held, 'field')}, which a field of type {listed(types, 'or')} "
            "cannot. Delete them first.",
            key="type",
        )
    if not set(field.types) <= set(types) and not {*field.types, *types} <= NUMBER_TYPES:
        lost += ["avg_size"] if _is_set(field.avg_size) else []
    while True:
        try:
            cleared = {key: Field.model_fields[key].default for key in lost}
            new = changed(field, type=types, **keys | cleared)
            break
        except DesignError as error:
            if error.key not in ("min", "max", "enum") or error.key in lost:
                raise
            lost.append(error.key)
    return new.model_copy(update={"default": converted_default(new, shapes)})


def _length(field: Field) -> int:
    """How many items an array has, if a vector can have as many."""
    length = field.max_items or round(field.avg_items or 0)
    return length if length <= limits.VECTOR_DIMENSIONS else 0


def _contents(field: Field) -> dict[str, Any]:
    """The keys that say what an object holds."""
    return {key: getattr(field, key) for key, types in APPLIES_TO.items() if types == {"object"}}


def _is_set(value: Any) -> bool:
    return value not in (None, ())
