"""Writes that a layout leaves without meaning: their functions raise, and a finding says so."""

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from designer.design.graph import Hop
from designer.design.operations import Include, Operation
from designer.findings import Finding, Subject
from designer.layout.model import Layout
from designer.text import indefinite, plural, quoted


def cannot_stand_alone(layout: Layout, up: Hop) -> str | None:
    """Why the layout has no place for a child without this parent; None if it has one."""
    held = layout.documents.holding(up)
    if held.kind in ("inside", "bucketed") and not up.many:
        return f"{plural(up.source)} are stored under their {up.other}, so none can be without one."
    if held.partitioned and layout.target.partitioned and not up.relationship.allows_orphans:
        return f"{plural(up.source)} are partitioned by their {up.other}, so each needs one."
    return None


def cannot_be_left(layout: Layout, down: Hop) -> str | None:
    """What a delete raises when it finds children that `set_null` would have to keep."""
    why = cannot_stand_alone(layout, layout.graph.back(down))
    return why and f"Cannot delete {indefinite(down.source)} that has {plural(down.other)}. {why}"


class _Refusal(NamedTuple):
    """`problem` continues a sentence that starts with the operation's name."""

    relationship: str
    problem: str
    fix: str


def findings(layout: Layout) -> Iterator[Finding]:
    graph = layout.graph
    # Few layouts have any, and then no cascade needs following.
    may_strand = any(
        cannot_stand_alone(layout, graph.hop(link.name, "parents"))
        and graph.on_delete(link) == "set_null"
        for link in layout.design.relationships
    )
    has_series = any(collection.time_series for collection in layout.collections)
    for operation in layout.design.operations:
        entity = operation.entity or ""
        refusals: Iterator[_Refusal] = iter(())
        if operation.kind == "delete" and may_strand:
            refusals = _of_delete(layout, entity, operation.with_)
        elif operation.kind == "insert":
            refusals = _of_insert(layout, entity, operation.with_, ())
        elif operation.kind in ("link", "unlink"):
            refusals = _of_relinking(layout, operation)
        if has_series:
            refusals = chain(refusals, _of_time_series(layout, operation))
        for relationship, problem, fix in refusals:
            place = Subject("relationship", relationship)
            yield Finding(
                "error", "refused-operation", place, f"{quoted(operation.name)} {problem}", fix
            )


def _of_delete(layout: Layout, entity: str, along: tuple[Include, ...]) -> Iterator[_Refusal]:
    graph, pending, seen = layout.graph, [(entity, along)], set()
    while pending:
        entity, along = pending.pop()
        if not along:
            if entity in seen:
                continue
            seen.add(entity)
        named = graph.named_along(entity, along)
        for hop in filter(graph.is_owned, graph.hops_from[entity]):
            rule = "cascade" if hop in named else graph.on_delete(hop.relationship)
            if rule == "cascade":
                pending.append((hop.other, named.get(hop, ())))
            elif rule == "set_null" and (why := cannot_stand_alone(layout, graph.back(hop))):
                parent, children = indefinite(hop.source), plural(hop.other)
                yield _Refusal(
                    hop.name,
                    f"will fail for {parent} that has {children}, because it must keep them. {why}",
                    f"Have deleting {parent} delete its {children} too, or refuse (“on_delete”: "
                    "cascade or restrict). To keep them, pin a plain reference.",
                )


def _of_insert(
    layout: Layout, entity: str, along: tuple[Include, ...], above: tuple[Hop, ...]
) -> Iterator[_Refusal]:
    graph, home = layout.graph, layout.documents.home(entity)
    filled = dict(graph.inserted_along(entity, along, above))
    if home and home.many and home not in filled:
        yield _Refusal(
            home.name,
            f"will always fail: it names no {home.other}, and {plural(entity)} are stored only "
            f"inside their {plural(home.other)}.",
            f"Have it link the {entity} to its {plural(home.other)} (“with”), or pin a reference.",
        )
    for hop in filter(graph.is_owned, filled):
        yield from _of_insert(layout, hop.other, filled[hop], (*above, hop))


def _of_relinking(layout: Layout, operation: Operation) -> Iterator[_Refusal]:
    up = layout.graph.hop(operation.relationship or "", "parents")
    # On a one-to-one, a link leaves the parent's present child without a parent.
    strands = operation.kind == "unlink" or not layout.graph.back(up).many
    if strands and (why := cannot_stand_alone(layout, up)):
        yield _Refusal(
            up.name,
            f"will fail rather than leave {indefinite(up.source)} with no {up.other}. {why}",
            f"Pin a plain reference, or delete the {up.source} instead.",
        )


def _of_time_series(layout: Layout, operation: Operation) -> Iterator[_Refusal]:
    """From its steps, since upkeep may write where the operation itself does not."""
    writes = [step for step in layout.steps[operation.name] if step.writes]
    is_atomic = any(step.hop and step.hop.relationship.atomic for step in writes)
    for step in writes:
        if not layout.collection_of(step.store).time_series:
            continue
        [up] = layout.graph.hops_from[step.entity]
        fix = "Pin buckets or a reference instead of a time series."
        if step.action == "update":
            problem = (
                f"it changes {plural(step.entity)}, and {layout.target.label} does not change the "
                "measurements in a time series."
            )
        elif (is_atomic or up.relationship.atomic) and len(writes) > 1:
            problem = "it must be atomic, and a transaction cannot write to a time series."
        else:
            continue
        yield _Refusal(up.name, f"will always fail: {problem}", fix)
