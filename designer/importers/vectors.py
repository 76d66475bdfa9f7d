"""Makes vectors of the arrays that hold embeddings."""

from collections.abc import Iterator
from typing import get_args

from designer import limits
from designer.design.values import Path, Similarity
from designer.design.vectors import title_of
from designer.importers.choosing import all_fields
from designer.importers.draft import Data, Draft, rounded, types_of

# Shorter arrays of one length are mostly something else, such as a value for each week or hour.
FEWEST_DIMENSIONS = 64
_TITLES = {title_of(similarity): similarity for similarity in get_args(Similarity)}
_KEPT = ("name", "description", "required", "nullable")


def is_likely_length(length: int) -> bool:
    return FEWEST_DIMENSIONS <= length <= limits.VECTOR_DIMENSIONS


def declared_vector(array: Data, title: object) -> Data | None:
    """For an array whose rules allow just what a vector's do. Nestwise's validators title one."""
    length, items = array.get("max_items"), array.get("items", {})
    is_plain = not any(items.get(key) for key in ("nullable", "unique", "enum"))
    if not (is_plain and types_of(items) == ["double"] and items.keys().isdisjoint(("min", "max"))):
        return None
    similarity = _TITLES.get(title) if isinstance(title, str) else None
    if length and length == array.get("min_items") and (similarity or is_likely_length(length)):
        return {"type": ["vector"], "dimensions": length, "similarity": similarity or "cosine"}
    return None


def make_vector(entity: Data, path: Path, dimensions: int, similarity: str = "cosine") -> bool:
    """Whether the field at that path can be this vector, for all that is known. It then is."""
    found = [
        field
        for field in _arrays_at(all_fields(entity), path)
        if field.get("dimensions", dimensions) == dimensions
        and field.get("avg_items", rounded(dimensions)) == rounded(dimensions)
    ]
    for field in found:
        kept = {key: field[key] for key in _KEPT if key in field}
        field.clear()
        field |= kept | {"type": "vector", "dimensions": dimensions, "similarity": similarity}
    return bool(found)


def settle_offers(draft: Draft, wanted: bool | frozenset[str]) -> None:
    """Takes those that are wanted. None is left where a validator or index has said as much."""
    offers = draft.report.vectors
    for label, guess in list(offers.items()):
        entity = draft.entities.get(guess.entity, {})
        if all(types_of(one) != ["array"] for one in _arrays_at(all_fields(entity), guess.path)):
            del offers[label]
        elif wanted if isinstance(wanted, bool) else label in wanted:
            make_vector(entity, guess.path, guess.dimensions)
            offers[label] = guess._replace(taken=True)


def _arrays_at(fields: list[Data], path: Path) -> Iterator[Data]:
    for field in (field for field in fields if field["name"] == path[0]):
        while "items" in field and not _holds_numbers(field):
            field = field["items"]
        if path[1:]:
            yield from _arrays_at(field.get("fields", []), path[1:])
        elif types_of(field) in (["vector"], ["any"]) or _holds_numbers(field):
            yield field


def _holds_numbers(field: Data) -> bool:
    inner = types_of(field.get("items", {}))
    return types_of(field) == ["array"] and bool(inner) and {"double", "int"}.issuperset(inner)
