"""How evenly a key spreads documents."""

from typing import NamedTuple

from designer.design.fields import Field
from designer.design.graph import Graph
from designer.layout.documents import Documents, Store
from designer.layout.keys import Key
from designer.layout.names import words
from designer.layout.selectivity import distinct_values
from designer.layout.sizes import UNBOUNDED_FACTOR

# Nestwise's own threshold: a key with fewer values spreads neither data nor load.
FEWEST_VALUES = 100
DAY = 86_400
YEAR = 365 * DAY


class Spread(NamedTuple):
    """How many values the key has, and the share of documents under the commonest."""

    values: float
    largest_share: float


def is_moment(field: Field) -> bool:
    """As a key, it would send every new document to the same place."""
    return "date" in field.types or field.format in ("date", "date-time")


def is_day(field: Field) -> bool:
    """A date without a time, which all of one day's new documents are likely to share."""
    is_named = words(field.name)[-1] in ("day", "date") and not field.enum
    return field.format == "date" or (is_named and field.format != "date-time")


def is_spread_unknown(documents: Documents, store: Store, key: Key) -> bool:
    """A plain field's values may repeat, and nothing in a design says how often."""
    if key.kind != "field" or not isinstance(store, str):
        return False
    field = documents.graph.field_at(store, key.path)
    repeats = spread(documents, store, key).values < documents.count(store)
    return repeats and field is not None and not field.enum


def spread(documents: Documents, store: Store, key: Key) -> Spread:
    for up in (up for part in key.parts for up in part.way):
        documents.home(up.other)  # Notes that the result depends on that ancestor's figures.
    entity = store if isinstance(store, str) else ""
    return spread_of(documents.graph, entity, key, documents.count(store))


def spread_of(graph: Graph, entity: str, key: Key, documents: float) -> Spread:
    """Without a stated maximum, the commonest value is taken to be ten times the average."""
    total = max(documents, 1)
    if key.kind == "constant":
        return Spread(1, 1)
    if key.recipe is not None:
        base, suffixes = spread_of(graph, entity, key.recipe.base, total), key.recipe.suffixes
        return Spread(min(total, base.values * suffixes), base.largest_share / suffixes)
    if way := (key.hop,) if key.hop else key.way:
        values = max(graph.count(way[-1].other), 1)
        skew = max(
            down.most / max(graph.average(down), 1e-9) if down.most else UNBOUNDED_FACTOR
            for down in map(graph.back, way)
        )
        return Spread(values, min(1, skew / values))
    if key.kind == "field":
        values = distinct_values(graph, entity, key.path)
        return Spread(values, min(1, UNBOUNDED_FACTOR / values) if values < total else 1 / total)
    return Spread(total, 1 / total)


def busiest_share(documents: Documents, store: Store, *, of_writes: bool) -> float:
    """Of the requests that go to one partition each. All of a day's writes go to that day."""
    key = documents.key(store)
    base = key.parts[0]
    field = documents.graph.field_at(str(store), base.path) if base.kind == "field" else None
    if of_writes and field is not None and is_day(field):
        return 1 / key.recipe.suffixes if key.recipe else 1
    return spread(documents, store, key).largest_share


def count_in_a_year(documents: Documents, store: Store) -> float:
    """How many documents there are once the workload has run that long."""
    count, catalog = documents.count(store), documents.catalog
    if not isinstance(store, str) or documents.home(store):
        return count
    added, removed = (
        sum(operation.per_second for operation in catalog.demand.operations(store, kind))
        for kind in ("insert", "delete")
    )
    grown, life = count + max(0, added - removed) * YEAR, catalog.override(store).ttl
    return max(count, min(grown, added * life.seconds)) if life else grown
