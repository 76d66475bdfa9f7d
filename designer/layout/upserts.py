"""How an upsert's two halves are put together under a layout."""

from dataclasses import replace
from itertools import takewhile
from typing import Literal

from designer.design.operations import Operation
from designer.design.upserts import halves
from designer.layout.documents import Documents
from designer.layout.effects import Match, Put, SetFields
from designer.layout.planning import plan_write
from designer.layout.steps import Step

# Assumed: the share of upserts that find nothing.
CREATING = 0.1

# `at once`: one request does either. `update first`: the update is one request, and only what
# follows if it finds nothing is a transaction. `together`: all of it is one.
Manner = Literal["at once", "update first", "together"]


def manner(documents: Documents, upsert: Operation, update_steps: list[Step]) -> Manner:
    if documents.catalog.target.transactions == "partition":
        return "update first"
    if len(update_steps) > 1:
        return "together"
    is_linked = any(condition.relationship for condition in upsert.conditions)
    match [*(effect for half in halves(upsert) for effect in plan_write(documents, half))]:
        case [Match(reads=False, then=[SetFields()]), Put(home=None, needs=(), then=())]:
            return "update first" if is_linked else "at once"
    return "update first"


def steps(
    documents: Documents, upsert: Operation, update: list[Step], insert: list[Step]
) -> list[Step]:
    way, scope = manner(documents, upsert, update), documents.catalog.target.transactions
    if way == "at once":
        return update
    update, insert = ([s for s in half if s.action != "commit"] for half in (update, insert))
    commit = [Step("commit", update[0].store, "", 0, 0, "transaction")] if scope == "any" else []
    if way == "together":
        return [*update, *map(_seldom, insert), *commit]
    tried = _looking(upsert.entity or "", update) if scope == "partition" else update
    return [*update, *map(_seldom, [*tried, *insert, *commit])]


def _looking(entity: str, update: list[Step]) -> list[Step]:
    """What an update takes to find that there is no such record."""
    reads = list(takewhile(lambda step: not step.writes, update))
    found_at = (at for at, step in enumerate(reads, 1) if step.entity == entity)
    return reads[: next(found_at, 0)]


def _seldom(step: Step) -> Step:
    amounts = ("requests", "lookups", "documents", "keys", "values", "returned")
    return replace(step, **{name: getattr(step, name) * CREATING for name in amounts})
