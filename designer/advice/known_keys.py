"""What a key would save if those who ask for an item by its id also knew the key's value."""

from typing import NamedTuple

from designer.advice.ledger import Ledger
from designer.design.operations import Condition, Operation
from designer.layout.documents import Documents
from designer.layout.keys import Key
from designer.layout.selectivity import is_by_id
from designer.layout.writes import plan
from designer.text import figure, listed, quoted

# A smaller saving, as a share of the whole workload's cost, is not worth a change to the callers.
WORTH_SAYING = 0.02


class IfKnown(NamedTuple):
    """`what` the callers would have to know."""

    what: str
    operations: tuple[str, ...]
    saving: float
    share: float

    def sentence(self, key: str, unit: str) -> str:
        return (
            f"If the callers of {listed(map(quoted, self.operations))} also knew {self.what}, "
            f"{key} would cost {figure(self.saving)} {unit}/s less than the key in use: "
            f"{self.share:.0%} of the total."
        )


def _condition(key: Key) -> Condition:
    if key.kind == "field":
        return Condition(field=key.path)
    nested: tuple[Condition, ...] = ()
    for up in reversed((key.hop,) if key.hop else key.way):
        nested = (Condition(relationship=up.name, where=nested),)
    return nested[0]


def _price(documents: Documents, operation: Operation) -> float:
    target = documents.catalog.target
    return sum(target.price(step, documents) for step in plan(documents, operation))


def by_id_alone(documents: Documents, entity: str) -> list[Operation]:
    graph = documents.graph
    operations = graph.operations_on.get(entity, ())
    return [one for one in operations if one.conditions and is_by_id(graph, entity, one.conditions)]


def if_known(ledger: Ledger, entity: str, cost_in_use: float) -> IfKnown | None:
    """For the key that the entity has in the ledger, during a trial of it."""
    documents = ledger.documents
    key, operations = documents.key(entity), by_id_alone(documents, entity)
    if key.kind not in ("field", "parent", "ancestor") or not operations or not cost_in_use:
        return None
    saving = cost_in_use - ledger.total
    for operation in operations:
        told = operation.model_copy(update={"where": (*operation.conditions, _condition(key))})
        saving += operation.per_second * (_price(documents, operation) - _price(documents, told))
    if saving < WORTH_SAYING * cost_in_use:
        return None
    last = key.hop or next(reversed(key.way), None)
    what = f"the {last.other}" if last else quoted(".".join(key.path))
    names = tuple(operation.name for operation in operations)
    return IfKnown(what, names, saving, saving / cost_in_use)
