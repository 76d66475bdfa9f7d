"""How evenly a key spreads documents."""

from typing import NamedTuple

from designer.design.fields import Field
from designer.layout.documents import Documents, Store
from designer.layout.keys import Key
from designer.layout.selectivity import distinct_values
from designer.layout.sizes import UNBOUNDED_FACTOR


class Spread(NamedTuple):
    """How many values the key has, and the share of documents under the commonest."""

    values: float
    largest_share: float


def is_moment(field: Field) -> bool:
    """As a key, it would send every new document to the same place."""
    return "date" in field.types or field.format in ("date", "date-time")


def is_spread_unknown(documents: Documents, store: Store, key: Key) -> bool:
    """A plain field's values may repeat, and nothing in a design says how often."""
    if key.kind != "field" or not isinstance(store, str):
        return False
    field = documents.graph.field_at(store, key.path)
    repeats = spread(documents, store, key).values < documents.count(store)
    return repeats and field is not None and not field.enum


def spread(documents: Documents, store: Store, key: Key) -> Spread:
    """Without a stated maximum, the commonest value is taken to be ten times the average."""
    graph, total = documents.graph, max(documents.count(store), 1)
    if key.kind == "constant":
        return Spread(1, 1)
    if key.hop is not None:
        down = graph.back(key.hop)
        values = max(graph.count(key.hop.other), 1)
        skew = down.most / max(graph.average(down), 1e-9) if down.most else UNBOUNDED_FACTOR
        return Spread(values, min(1, skew / values))
    if key.kind == "field" and isinstance(store, str):
        values = distinct_values(graph, store, key.path)
        return Spread(values, min(1, UNBOUNDED_FACTOR / values) if values < total else 1 / total)
    return Spread(total, 1 / total)
