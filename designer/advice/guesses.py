"""Keeps guessed operations from overruling what is known of a relationship.

They still choose its copies, counts, keys and indexes, about which nothing else has a say.
"""

from collections.abc import Iterable

from designer.advice.ledger import Ledger
from designer.design.graph import Graph
from designer.design.model import Relationship
from designer.design.operations import Operation
from designer.design.purposes import Purposes
from designer.design.storage import Choice

ONLY_GUESSED = (
    "Only guessed operations speak for it, and a guess does not overrule the figures or the data. "
    "Edit an operation to confirm it."
)


def has_evidence(link: Relationship) -> bool:
    """Whether the user, the rows or the schema says how many there are, or how they are stored."""
    sides = (link.children, link.parents)
    is_sized = any(side.max or side.expected or side.basis or side.seen for side in sides)
    return is_sized or link.kind == "one-to-one" or link.stored_as is not None


def is_against(graph: Graph, link: Relationship, usual: Choice, choice: Choice) -> bool:
    """Whether it takes more than a guess to leave the `usual` choice for this one."""
    if choice.strategy != usual.strategy and has_evidence(link):
        return True
    # A lookup list has too few values to spread a load that nobody has measured.
    is_new_key = choice.partitioned and not usual.partitioned
    return is_new_key and Purposes(graph).is_lookup(link.parent)


def trusted(link: Relationship, operations: Iterable[Operation]) -> list[Operation]:
    """Those that have a say in its strategy."""
    return [one for one in operations if not (one.assumed and has_evidence(link))]


def own_saving(ledger: Ledger, name: str, choice: Choice) -> float:
    """What that choice would save a second on the operations that are not guessed."""
    with ledger.trial():
        before = ledger.choose(name, choice).costs
        operations = ((number, ledger.lines[number].operation) for number in before)
        return sum(before[n] - ledger.costs[n] for n, one in operations if one and not one.assumed)
