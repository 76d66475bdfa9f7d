"""Vectors: where they are in a record, and the arrays of numbers that store them."""

from collections.abc import Iterable, Mapping

from designer.design.fields import Field, walk

NUMBER = Field(type="double")
USUAL_DIMENSIONS = 1536


def as_array(field: Field) -> Field:
    """A vector as it is stored, which still knows its `dimensions`. Any other field as it is."""
    if field.type != "vector":
        return field
    length = {"min_items": field.dimensions, "max_items": field.dimensions}
    return field.model_copy(update={"type": "array", "items": NUMBER, **length})


def title_of(similarity: str) -> str:
    """Marks a vector in a schema that has no room for annotations."""
    return f"vector ({similarity})"


def holds_vector(field: Field, shapes: Mapping[str, Field]) -> bool:
    """Itself, or at any depth."""
    if not (field.fields or field.items or field.shape):
        return field.type == "vector"
    pending, seen = [field], set()
    for _, inner in walk(pending):
        if inner.type == "vector":
            return True
        if inner.shape and inner.shape in shapes and inner.shape not in seen:
            seen.add(inner.shape)
            pending.append(shapes[inner.shape])
    return False


def with_vectors(fields: Iterable[Field], shapes: Mapping[str, Field]) -> frozenset[str]:
    """The names of the fields that are never repeated in another document, as they hold one."""
    return frozenset(field.name for field in fields if holds_vector(field, shapes))
