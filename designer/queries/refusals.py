"""Writes that a layout leaves without meaning: their functions raise, and a finding says so."""

from collections.abc import Iterator

from designer.design.operations import Operation
from designer.findings import Finding, Subject
from designer.layout.documents import Documents
from designer.layout.effects import Refuse, Restrict
from designer.layout.model import Layout
from designer.layout.planning import every_effect, plan_write, refusing
from designer.layout.steps import Step
from designer.text import quoted


def findings(layout: Layout) -> Iterator[Finding]:
    documents, graph = layout.documents, layout.graph
    # Few layouts can refuse a delete, and then no cascade needs following.
    may_refuse_deletes = any(collection.time_series for collection in layout.collections) or any(
        graph.on_delete(link) == "set_null"
        and refusing.cannot_stand_alone(documents, graph.hop(link.name, "parents"))
        for link in layout.design.relationships
    )
    for operation in layout.design.operations:
        if not operation.writes or (operation.kind == "delete" and not may_refuse_deletes):
            continue
        yield from layout.about(operation, _refusals)


def _refusals(documents: Documents, write: Operation, _: list[Step]) -> list[Finding]:
    found: dict[str, Finding] = {}
    for effect in every_effect(documents, plan_write(documents, write)):
        refusal = effect.refusal if isinstance(effect, Restrict) else effect
        if isinstance(refusal, Refuse) and (name := refusal.relationship) not in found:
            message = f"{quoted(write.name)} {refusal.problem}"
            place = Subject("relationship", name)
            found[name] = Finding("error", "refused-operation", place, message, refusal.fix)
    return list(found.values())
