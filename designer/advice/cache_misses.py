"""How much of a cost or a saving is cache misses.

Those follow from an assumed size of cache, so they are no reason to overrule a rule.
"""

from collections.abc import Iterable

from designer.advice.ledger import Ledger
from designer.design.model import Relationship
from designer.design.operations import Operation
from designer.design.storage import Choice
from designer.layout.documents import Documents
from designer.layout.writes import plan


def may_miss(documents: Documents, link: Relationship) -> bool:
    """Whether the documents at either end, or its pairs, outgrow the cache."""
    target, down = documents.catalog.target, documents.graph.hop(link.name, "children")
    stores = (documents.store(link.parent), documents.store(link.child))
    is_paired = documents.is_linked(down) and target.outgrows_cache(down, documents)
    return is_paired or any(target.outgrows_cache(store, documents) for store in stores)


def cost(documents: Documents, operations: Iterable[Operation]) -> float:
    """What their cache misses cost a second."""
    price = documents.catalog.target.price_of_misses
    return sum(
        operation.per_second * price(step, documents)
        for operation in operations
        for step in plan(documents, operation)
    )


def savings(ledger: Ledger, name: str, choice: Choice) -> tuple[float, float]:
    """What that choice would save a second: in all, and if all the data were in memory."""
    with ledger.trial():
        receipt = ledger.choose(name, choice)
        saved, lines = -ledger.change(receipt), (ledger.lines[n] for n in receipt.costs)
        changed = {line.operation.name: line.operation for line in lines if line.operation}
        after = cost(ledger.documents, changed.values())
    return saved, saved - (cost(ledger.documents, changed.values()) - after)
