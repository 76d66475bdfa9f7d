"""How to get from a record to what is related to it. Costs and generated queries both ask here."""

from collections.abc import Iterable
from enum import Enum, auto

from designer.design.graph import Hop
from designer.design.operations import Condition, Include
from designer.design.values import Path, as_path
from designer.layout.documents import Documents
from designer.layout.holdings import Holding
from designer.layout.selectivity import is_by_id


class Route(Enum):
    INSIDE = auto()
    """They are embedded in the record."""
    OWNER = auto()
    """The record is embedded in the one wanted, so it is in the same document."""
    COPIES = auto()
    """The ids, copies and link fields that the record holds are all that is wanted."""
    SUBSET = auto()
    """The record's subset holds all that is wanted."""
    COUNT = auto()
    """The record holds the count."""
    IDS = auto()
    """The record, or its bucket, holds their ids: fetch them."""
    SEARCH = auto()
    """They hold the record's id, or repeat the record: search them for it."""
    LINK = auto()
    """Search the collection of pairs, then fetch by id."""
    BUCKETS = auto()
    """Search the buckets for the record's id."""


# The routes that cost no request.
IN_HAND = frozenset({Route.INSIDE, Route.OWNER, Route.COPIES, Route.SUBSET, Route.COUNT})


def route(documents: Documents, hop: Hop, include: Include | None = None) -> Route:
    """The way across `hop` from a record in hand; with `include`, the cheapest that serves it."""
    held = documents.holding(hop)
    if include is not None and include.count and held.counted:
        return Route.COUNT
    if held.kind == "embed":
        return Route.INSIDE
    if held.kind == "inside":
        return Route.SEARCH if hop.many else Route.OWNER
    if held.kind == "bucketed":
        return Route.IDS
    if held.kind == "ids":
        covered = include is not None and _copies_serve(documents, hop, held, include)
        return Route.COPIES if covered else Route.IDS
    if held.kind == "subset" and include and _subset_serves(documents, hop, held, include):
        return Route.SUBSET
    if documents.holding(documents.graph.back(hop)).kind == "bucketed":
        return Route.BUCKETS
    return Route.LINK if documents.is_linked(hop) else Route.SEARCH


def route_from_id(documents: Documents, hop: Hop) -> Route:
    """The way across `hop` knowing only the record's id.

    SEARCH, LINK and BUCKETS need no more; for any other the record must be fetched first.
    """
    if documents.holding(documents.graph.back(hop)).kind in ("ids", "embed"):
        return Route.SEARCH
    return route(documents, hop)


def is_direct(documents: Documents, entity: str, conditions: Iterable[Condition]) -> bool:
    """Whether the documents that store the entity can answer the conditions by themselves."""
    graph = documents.graph
    for condition in conditions:
        for option in condition.any:
            if looks_outward(documents, entity, option) or not is_direct(
                documents, entity, [option]
            ):
                return False
        if condition.relationship is not None:
            hop = graph.hop_of(entity, condition)
            kind = documents.holding(hop).kind
            if kind in ("embed", "inside"):
                found = is_direct(documents, hop.other, condition.where)
            else:
                by_id = not condition.where or is_by_id(graph, hop.other, condition.where)
                found = by_id and kind in ("ids", "bucketed")
            if not found:
                return False
    return True


def looks_outward(documents: Documents, entity: str, option: Condition) -> bool:
    """Whether an option of `any` tests what the record is stored in, and not the record.

    No one filter can join that with the other options, so its records' ids are found first.
    """
    return _levels_out(documents, entity, option) > 0


def _levels_out(documents: Documents, entity: str, condition: Condition) -> int:
    if condition.relationship is None:
        return 0
    hop = documents.graph.hop_of(entity, condition)
    kind = documents.holding(hop).kind
    if kind not in ("embed", "inside"):
        return int(kind == "bucketed")
    further = max((_levels_out(documents, hop.other, one) for one in condition.where), default=0)
    return further + 1 if kind == "inside" else max(further - 1, 0)


def _covers(documents: Documents, hop: Hop, kept: set[str], paths: list[Path]) -> bool:
    if hop.relationship.fields:
        # Where the link and the entity both have a name, an operation means the entity's field.
        own = {field.name for field in documents.graph.every_field(hop.other)}
        kept = kept | {field.name for field in hop.relationship.fields if field.name not in own}
    return all(
        path and (path[0] in kept or documents.graph.is_identity(hop.other, path)) for path in paths
    )


def _copies_serve(documents: Documents, hop: Hop, held: Holding, include: Include) -> bool:
    if include.count:
        return True
    paths = [*map(as_path, include.fields), *(key.path for key in include.sort)]
    return (
        bool(include.fields)
        and not include.with_
        and _covers(documents, hop, set(held.copies), paths)
    )


def _subset_serves(documents: Documents, hop: Hop, held: Holding, include: Include) -> bool:
    shape = documents.catalog.demand.subset(hop, held.size)
    if include.count or include.limit is None or include.limit > held.size:
        return False
    if include.sort and include.sort != shape.order:
        return False
    if shape.fields is not None:
        paths = [as_path(field) for field in include.fields]
        if not paths or not _covers(documents, hop, set(shape.fields), paths):
            return False
    for nested in include.with_:
        inner = documents.graph.hop_of(hop.other, nested)
        carried = inner in shape.carried and documents.holding(inner).kind == "ids"
        if not carried and route(documents, inner, nested) not in (Route.SEARCH, Route.LINK):
            return False
    return True
