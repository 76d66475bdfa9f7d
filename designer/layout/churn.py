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
    `restricted`: those whose deletion some `restrict` can forbid, however far down a cascade.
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
        self.restricted = self._restricted()

    def _note(self, entity: str, write: Operation | Include, via: Hop | None) -> None:
        change = assigned(self._graph, entity, write, via)
        self.changed[entity].update(change.fields)
        self.restless.add(entity)
        for include in write.with_:
            hop = self._graph.hop_of(entity, include)
            self._note(hop.other, include, hop)

    def _restricted(self) -> set[str]:
        graph = self._graph
        owned = (link for link in graph.design.relationships if link.kind != "many-to-many")
        pending = [link.parent for link in owned if graph.on_delete(link) == "restrict"]
        found = set(pending)
        while pending:
            for up in graph.owners[pending.pop()]:
                is_cascade = not up.many and graph.on_delete(up.relationship) == "cascade"
                if is_cascade and up.other not in found:
                    found.add(up.other)
                    pending.append(up.other)
        return found


@by_identity
def churn_of(demand: Demand) -> Churn:
    return Churn(demand.graph, demand.deleted)
