"""How evenly a key spreads documents."""

from typing import NamedTuple

from designer.layout.documents import Documents, Store
from designer.layout.keys import Key
from designer.layout.selectivity import distinct_values
from designer.layout.sizes import UNBOUNDED_FACTOR


class Spread(NamedTuple):
    """How many values the key has, and the share of documents under the commonest."""

    values: float
    largest_share: float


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
