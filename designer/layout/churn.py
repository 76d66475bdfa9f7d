"""What the workload's writes can do to stored records, whatever the layout."""

from collections import defaultdict

from designer.caching import by_identity
from designer.design.assigning import assigned
from designer.design.graph import Graph, Hop
from designer.design.operations import Include, Operation
from designer.layout.demand import Demand


class Churn:
    """`changed`: the fields that updates set, by entity.

    `restless`: the entities whose records, or whose links, are changed or deleted once stored.
    """

    def __init__(self, graph: Graph, deleted: set[str]) -> None:
        self._graph = graph
        self.changed: dict[str, set[str]] = defaultdict(set)
        self.restless = set(deleted)
        for operation in graph.design.operations:
            if operation.kind in ("update", "upsert"):
                self._note(operation.entity or "", operation, None)
            elif operation.relationship is not None:
                link = graph.relationships[operation.relationship]
                self.restless |= {link.parent, link.child}

    def _note(self, entity: str, write: Operation | Include, via: Hop | None) -> None:
        change = assigned(self._graph, entity, write, via)
        self.changed[entity].update(change.fields)
        self.restless.add(entity)
        for include in write.with_:
            hop = self._graph.hop_of(entity, include)
            self._note(hop.other, include, hop)


@by_identity
def churn_of(demand: Demand) -> Churn:
    return Churn(demand.graph, demand.deleted)
