"""The README's list of the writes that span partitions, and so can be seen half done."""

from collections.abc import Iterator

from designer.exports.readme import escaped
from designer.layout.model import Layout
from designer.layout.selectivity import is_by_id
from designer.layout.steps import Step, flattened
from designer.queries.signatures import Signature, signatures
from designer.targets.cosmos.queries.assembly import function_name
from designer.targets.cosmos.steps import WriteSteps
from designer.text import indefinite, listed, plural

_INTRODUCTION = """
Cosmos DB has no transaction across partitions, so these functions write in several steps. The \
others make one request or one batch, unless they change more than 100 items or 1 MB.

| Function | Until it ends, a reader may see | If it fails on the way |
|---|---|---|"""
_REPAIR = """
Call a function again with the same arguments. An insert that fails leaves the id that it \
generated in your dict for that; pass an id of your own if another process may retry. If nothing \
was left to do, the second insert raises `CosmosResourceExistsError`.

`queries.repair(db)` mends what was never retried. It reads every item twice, and is safe to run \
again and while the application writes. It returns what it could not mend."""


def _unfinished(signature: Signature) -> str:
    """What its deciding writes leave between them."""
    operation, hop = signature.operation, signature.hop
    if hop is not None:
        return f"the {hop.other} with its old and its new {hop.source}, or linked on one side only"
    entity = operation.entity or ""
    return {
        "insert": f"the new {entity} without all that belongs to it",
        "update": "some items changed and others not, or one in two partitions",
        "delete": f"{indefinite(entity)} that has lost some of what belongs to it",
    }[operation.kind]


def _row(layout: Layout, signature: Signature) -> str | None:
    operation, jobs, upkeep = signature.operation, list[Step](), list[Step]()
    is_raised_later = signature.halves is not None and operation.increments
    seen = [f"the new {operation.entity} with its amounts at 0"] if is_raised_later else []
    for part in signature.halves or [signature]:
        steps = WriteSteps(layout.documents, at_worst=True)
        steps.of(part.operation)
        jobs += (step for step in flattened(layout.documents, steps.later) if step.writes)
        upkeep += (items.step for items in steps.tally.apart if items.step)
        seen += [] if steps.tally.is_one_batch else [_unfinished(part)]
    if holders := dict.fromkeys(plural(step.entity) for step in upkeep + jobs):
        seen.append(f"{listed(list(holders))} whose copies, counts or ids lag behind")
    if not seen:
        return None
    entity, remedy = operation.entity or "", "Call it again"
    if operation.kind == "delete" and (steps.has_late_part or jobs):
        remedy += ", then run `repair`"
    elif operation.kind == "update" and jobs:
        # Its own change may keep a second call from finding the records.
        remedy += (
            "" if is_by_id(layout.graph, entity, operation.conditions) else ", then run `repair`"
        )
    elif operation.kind == "upsert" and (upkeep or jobs):
        # A second call finds the record, and so does not take up its insert.
        remedy += ", then run `repair`"
    if operation.increments:
        remedy += ". An amount that was already added is then added twice"
    sentence = escaped("; ".join(seen))
    return f"| `{function_name(signature)}` | {sentence[0].upper()}{sentence[1:]} | {remedy} |"


def half_done(layout: Layout) -> Iterator[str]:
    writes = (one for one in signatures(layout.graph).values() if one.answer is None)
    if rows := list(filter(None, (_row(layout, one) for one in writes))):
        yield "\n## Writes that can be seen half done"
        yield from (_INTRODUCTION, *rows, _REPAIR)
