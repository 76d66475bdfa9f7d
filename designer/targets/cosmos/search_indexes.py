"""A container's full-text, spatial and vector indexes."""

from collections.abc import Iterator
from dataclasses import replace

from designer.design.fields import Field, resolve
from designer.design.graph import Graph
from designer.design.operations import Operation
from designer.design.searches import search_in
from designer.design.values import IndexKind, Path
from designer.design.vectors import holds_vector
from designer.layout import searches
from designer.layout.documents import Documents
from designer.layout.lookups import field_at_key, key_of, locate
from designer.layout.model import Collection, Index, IndexKey
from designer.layout.searches import Obstacle
from designer.layout.steps import Term
from designer.text import quoted

MOST_DIMENSIONS = 4096  # vector-search: of a DiskANN index
DEEPEST_SHAPES = 3


def cannot_index(kind: IndexKind, key: IndexKey, field: Field) -> Obstacle | None:
    if kind == "vector" and (field.dimensions or 0) > MOST_DIMENSIONS:
        problem = f"Cosmos DB indexes vectors of at most {MOST_DIMENSIONS:,} dimensions."
        return Obstacle(problem, "Ask the model for fewer.")
    return None


def cannot_search(documents: Documents, operation: Operation) -> Obstacle | None:
    """A container has one embedding policy for each path, whatever kind of item has it."""
    search, entity, catalog = search_in(operation.where), operation.entity or "", documents.catalog
    if search is None or search.op != "similar":
        return None
    key, owner = (
        locate(documents, entity, Term(entity, search.path)),
        documents.container_owner(entity),
    )
    assert key is not None
    assert isinstance(owner, str)
    colocated = (hop.other for hop in documents.colocated(owner))
    own = documents.graph.field_at(entity, search.path)
    for other in (owner, *colocated, *catalog.shared_collections.get(entity, ())):
        theirs = field_at_key(documents, documents.record(other), key)
        if (
            own
            and theirs
            and (theirs.dimensions, theirs.similarity) != (own.dimensions, own.similarity)
        ):
            return Obstacle(
                f"{other} shares its container, and its {quoted('.'.join(key.path))} differs.",
                "Rename one of the two fields.",
            )
    return None


def indexes(collection: Collection, documents: Documents) -> Iterator[Index]:
    """One for each path and kind. Any other path filters by the index that it has anyway."""
    found: dict[tuple[IndexKind, Path], Index] = {}
    wanted = [index for _, index in searches.added(collection, documents)]
    wanted += (index for _, _, index in searches.asked_for(collection, documents))
    for index in wanted:
        assert index.search is not None
        how = index.search.replace(plain=(), weights=())
        for key in index.searched:
            known = found.get((how.kind, key.path), replace(index, keys=(key,), search=how))
            found[how.kind, key.path] = searches.serving(known, index)
    return iter(found.values())


def vector_keys(collection: Collection, graph: Graph) -> Iterator[IndexKey]:
    """Every vector outside an array of fields. The ordinary index would hold each number."""
    for root in collection.roots:
        for above, node in root.walk():
            for slot in (slot for slot in node.slots if slot.field):
                key = key_of((*above, slot))
                for path in _vectors_in(graph, slot.field, ()) if slot.field else ():
                    yield key._replace(path=key.path + path)


def _vectors_in(graph: Graph, field: Field, shapes: tuple[str, ...]) -> Iterator[Path]:
    if field.shape in shapes or not holds_vector(field, graph.shapes):
        return
    inside = (*shapes, field.shape) if field.shape else shapes
    field = resolve(field, graph.shapes)
    if field.type == "vector":
        yield ()
    for inner in field.fields if len(inside) < DEEPEST_SHAPES else ():
        yield from ((inner.name, *path) for path in _vectors_in(graph, inner, inside))
