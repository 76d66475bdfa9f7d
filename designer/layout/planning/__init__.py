"""Plans each write once, as a tree of effects."""

from collections.abc import Iterator

from designer.design.operations import Operation
from designer.design.upserts import halves
from designer.layout.documents import Documents
from designer.layout.effects import Deeper, Effect, Effects
from designer.layout.planning import deletes, inserts, links, updates
from designer.layout.planning.deletes import PricedLevels, deeper

__all__ = ["PricedLevels", "deeper", "every_effect", "plan_write"]

_PLANNERS = {
    "insert": inserts.insert,
    "update": updates.update,
    "delete": deletes.delete,
    "link": links.link,
    "unlink": links.unlink,
}


def plan_write(documents: Documents, operation: Operation) -> Effects:
    if operation.kind == "upsert":
        # `layout.upserts` says how the two are put together.
        update, insert = halves(operation)
        return (*plan_write(documents, update), *plan_write(documents, insert))
    return _PLANNERS[operation.kind](documents, operation)


def every_effect(documents: Documents, effects: Effects) -> Iterator[Effect]:
    """The whole tree, with each cascade that goes deeper followed once."""
    pending, followed = list(reversed(effects)), set()
    while pending:
        yield (effect := pending.pop())
        pending += reversed(getattr(effect, "then", ()))
        if isinstance(effect, Deeper) and (effect.hop, effect.checking) not in followed:
            followed.add((effect.hop, effect.checking))
            pending.append(deeper(documents, effect))
