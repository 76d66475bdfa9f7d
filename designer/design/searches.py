"""Searches by words, by distance and by similarity, and where an operation may have one."""

from collections.abc import Iterable, Iterator

from designer import limits
from designer.design.conditions import element_of
from designer.design.fields import follow
from designer.design.graph import Graph, graph_of
from designer.design.model import Design
from designer.design.operations import SEARCHES, Condition, Include, Operation
from designer.design.values import FieldType, IndexKind, Path
from designer.errors import DesignError
from designer.text import quoted

INDEX_KINDS: dict[str, IndexKind] = {"text": "text", "near": "geo", "similar": "vector"}
SEARCHED_TYPES: dict[IndexKind, FieldType] = {
    "text": "string", "geo": "geoPoint", "vector": "vector",
}  # fmt: skip
SEARCHES_BY_KIND: dict[str, tuple[str, ...]] = {"read": SEARCHES, "aggregate": ("text",)}
USE_NEAR = "Use “near”, which takes a point and a distance in metres."


def search_in(conditions: Iterable[Condition]) -> Condition | None:
    return next((one for one in conditions if one.op in SEARCHES), None)


def filters_in(conditions: Iterable[Condition]) -> tuple[Condition, ...]:
    """The conditions beside the search."""
    return tuple(one for one in conditions if one.op not in SEARCHES)


def searches_of(graph: Graph, entity: str) -> Iterator[tuple[Operation, Condition]]:
    for operation in graph.operations_on.get(entity, ()):
        if search := search_in(operation.where):
            yield operation, search


def check_searches(graph: Graph, operation: Operation, place: str) -> None:
    search = search_in(operation.where)
    for entity, item in graph.items(operation):
        if isinstance(item, Include) or not item.path:
            continue
        op = item.op if isinstance(item, Condition) else None
        if op in SEARCHES and item is not search:
            problem = "An operation has at most one “text”, “near” or “similar” condition"
            raise DesignError(f"{problem}, at the top of its “where”.", place, "where")
        if op not in ("exists", *SEARCHES) and _element(graph, entity, item.path) == "vector":
            problem = f"{_name(item.path)} is a vector, which only “similar” can search or order."
            raise DesignError(problem, place, "where" if op else "sort")
    if search is not None:
        for key, problem in _faults(graph, operation, search):
            raise DesignError(problem, place, key)


def _faults(graph: Graph, operation: Operation, search: Condition) -> Iterator[tuple[str, str]]:
    op, wanted = quoted(search.op), SEARCHED_TYPES[INDEX_KINDS[search.op]]
    fields = follow(graph.every_field(operation.entity or ""), search.path, graph.shapes)
    if search.op not in SEARCHES_BY_KIND.get(operation.kind, ()):
        yield "where", f"{op} is for reads. Read the ids with it, and then go by those."
    if not fields or fields[-1].type != wanted or any("array" in one.types for one in fields):
        needed = f"a field of type {wanted}, outside any array"
        yield "where", f"{op} needs {needed}, and {_name(search.path)} is none."
    if graph.is_identity(operation.entity or "", search.path):
        yield "where", f"{op} cannot search what identifies it. Use “prefix”, or another field."
    if search.value is not None:
        yield "where", f"{op} takes what it looks for from the caller, so it has no “value”."
    if search.op != "text" and operation.sort:
        yield "sort", f"{op} answers the closest first, so it takes no “sort”."
    if search.op == "similar" and not 0 < (operation.limit or 0) <= limits.MOST_SIMILAR:
        yield "limit", f"{op} needs a “limit” of at most {limits.MOST_SIMILAR:,}."


def _name(path: Path) -> str:
    return quoted(".".join(path))


def _element(graph: Graph, entity: str, path: Path) -> object:
    """The type at a path, or of the items there."""
    field = graph.field_at(entity, path)
    return field and element_of(field, graph.shapes).type


def point_range(graph: Graph, operation: Operation) -> str | None:
    """What is wrong, if it has a range of points. Designs with one were valid once, and open."""
    for entity, item in graph.items(operation):
        path = item.path if isinstance(item, Condition) and item.op == "range" else ()
        if path and _element(graph, entity, path) == "geoPoint":
            return f"{_name(path)} is a point, and points have no order for a range."
    return None


def refuse_new_point_ranges(old: Design, new: Design) -> None:
    before, after = graph_of(old), graph_of(new)
    for operation in new.operations:
        if problem := point_range(after, operation):
            earlier = (one for one in old.operations if one.id == operation.id)
            if not any(point_range(before, one) for one in earlier):
                place = f"operation {quoted(operation.name)}"
                raise DesignError(f"{problem} {USE_NEAR}", place, "where")
