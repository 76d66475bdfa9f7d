"""The sections of a design report."""

from collections.abc import Iterator

from designer import stopping
from designer.advice import Advice
from designer.advice.key_ranking import index_reasons
from designer.design import sentences
from designer.design.fields import Field
from designer.design.graph import Graph
from designer.diagram import DiagramError, Scene, documents_view, entities_view, render
from designer.edits.tree import TreePosition, spots
from designer.exports.descriptions import describe_slot
from designer.exports.mermaid import entity_diagram
from designer.layout.model import Collection, Index, Layout
from designer.layout.slots import Slot
from designer.targets import TARGET_LABELS
from designer.text import byte_size, counted, figure, listed, quoted
from designer.web.filters import percent, times, unit_meaning
from designer.web.report.blocks import Block, Bullets, HeadingBlock, Paragraph, Picture, TableBlock

_SOURCES = {
    "rules": "Decided by the rules.",
    "workload": "Decided by the workload’s cost.",
    "pin": "Chosen by the team.",
    "lock": "As decided when this design was frozen.",
}


def report(
    advice: Advice, standing: str, approvals: list[Block], measured: Iterator[Block]
) -> list[Block]:
    """`standing` says which state of the design this is."""
    design = advice.design
    sizes = [
        counted(len(design.entities), "entity"),
        counted(len(design.relationships), "relationship"),
        counted(len(design.operations), "operation"),
    ]
    blocks = [
        HeadingBlock(1, design.name),
        Paragraph(f"{standing} For {TARGET_LABELS[design.target]}: {listed(sizes)}."),
        Paragraph(design.description),
        *approvals,
        *_section("Diagrams", _diagrams(advice)),
        *_section("Decisions", _decisions(advice)),
        *_section("Workload", _workload(advice)),
        *_section("Measurements", measured),
        *_section("Findings", _findings(advice)),
        *_section("Data dictionary", _dictionary(advice)),
        *_section("Stored documents", _collections(advice.layout)),
    ]
    return [block for block in blocks if block not in (Paragraph(""), Bullets([]))]


def _section(title: str, blocks: Iterator[Block]) -> list[Block]:
    found = list(blocks)
    return [HeadingBlock(2, title), *found] if found else []


def _picture(caption: str, scene: Scene, mermaid: str = "") -> Block:
    try:
        return Picture(caption, render(scene, "svg").decode(), mermaid)
    except DiagramError as error:
        return Paragraph(f"{caption}: {error}")


def _diagrams(advice: Advice) -> Iterator[Block]:
    if (design := advice.design).entities:
        yield _picture("Entities", entities_view(design), entity_diagram(design))
        yield _picture("Documents, as stored", documents_view(advice.layout, design))


def _decisions(advice: Advice) -> Iterator[Block]:
    for link in advice.design.relationships:
        stopping.check()
        advised = advice.recommendation(link.name)
        yield HeadingBlock(3, f"{sentences.relationship_title(link)}: {advised.headline}")
        yield Paragraph(f"{sentences.describe_relationship(link)} {_SOURCES[advised.source]}")
        yield Paragraph(link.description)
        is_told = not link.reason or any(link.reason in reason for reason in advised.reasons)
        yield Bullets([*([] if is_told else [f"Reason: {link.reason}"]), *advised.reasons])
        rows: list[tuple[str, ...]] = [
            (
                other.label,
                "" if other.cost is None else times(other.cost),
                other.ruled_out or other.why_not,
            )
            for other in advised.alternatives
            if other.choice != advised.choice
        ]
        if rows:
            yield TableBlock(("Alternative", "Cost", "Why not"), rows)


def _workload(advice: Advice) -> Iterator[Block]:
    if not advice.design.operations:
        return
    rows: list[tuple[str, ...]] = []
    for operation in advice.design.operations:
        priced = advice.operations[operation.name]
        does = sentences.describe_operation(advice.layout.graph, operation)
        steps = "; ".join(step.sentence for step in priced.steps)
        rows.append((operation.name, does, steps, figure(priced.cost), percent(priced.share)))
    cost = f"Cost ({advice.target.cost_unit})"
    yield TableBlock(("Operation", "What it does", "Steps", cost, "Share"), rows)
    yield Paragraph(unit_meaning(advice))
    if advice.estimate:
        yield TableBlock(("Estimate", "Figure", "Basis"), [tuple(line) for line in advice.estimate])
    if advice.capacities:
        ways: list[tuple[str, ...]] = [
            (one.label, one.throughput, one.verdict) for one in advice.capacities
        ]
        yield TableBlock(("Capacity", "Provisioned", "Throughput a month"), ways)


def _findings(advice: Advice) -> Iterator[Block]:
    rows: list[tuple[str, ...]] = [
        (one.severity.capitalize(), one.place.title(advice.layout.graph), one.message, one.fix)
        for one in advice.findings
        if one.code != "lock-differs"
    ]
    if rows:
        yield TableBlock(("Severity", "Where", "Finding", "Fix"), rows)


def _field_row(spot: TreePosition) -> tuple[str, ...]:
    field: Field = spot.part
    path = ".".join(above.part.name for above in spot.trail[1:] or spot.trail)
    rules = sentences.describe_field(field).removeprefix(f"{quoted(field.name)} is ")
    return path, sentences.type_label(field), rules[:1].upper() + rules[1:], field.description


def _dictionary(advice: Advice) -> Iterator[Block]:
    groups: list[tuple[TreePosition, list[tuple[str, ...]]]] = []
    for spot in spots(advice.design):
        if len(spot.trail) == 1:
            groups.append((spot, []))
        if spot.kind in ("field", "shape"):
            groups[-1][1].append(_field_row(spot))
    for top, rows in groups:
        if top.kind == "entity":
            yield HeadingBlock(3, top.label)
            about = sentences.describe_entity(advice.layout.graph, top.part)
            yield Paragraph(f"{top.part.description} {about}".strip())
        elif rows:
            yield HeadingBlock(3, f"{top.label} ({top.kind})")
        if rows:
            yield TableBlock(("Field", "Type", "Holds", "Description"), rows)


def _stored_type(slot: Slot) -> str:
    one = sentences.type_label(slot.field) if slot.field and not slot.node else "object"
    one = "string" if slot.as_text else one
    return f"[{one}]" if slot.many else one


def _properties(graph: Graph, collection: Collection) -> Iterator[tuple[str, ...]]:
    for root in collection.roots:
        kind = f"{root.entity or root.kind}: " if len(collection.roots) > 1 else ""
        for above, node in root.walk():
            for slot in node.slots:
                path = ".".join(step.name for step in (*above, slot))
                yield kind + path, _stored_type(slot), describe_slot(graph, node, slot)


def _index(index: Index) -> str:
    users = f"Used by {listed(map(quoted, index.operations))}" if index.operations else ""
    why = ". ".join(filter(None, (index.reason, users)))
    noun = "Unique index" if index.unique else "Index"
    return f"{noun} on {index.keys_text}{index.where_text}. {why}."


def _collections(layout: Layout) -> Iterator[Block]:
    for collection in layout.collections:
        yield HeadingBlock(3, collection.name)
        about = f"{counted(collection.count, 'document')}, {byte_size(collection.size)} in all."
        if collection.key:
            about += f" Spread by {collection.key_text}. {collection.key_reason}"
        yield Paragraph(about)
        yield TableBlock(("Property", "Type", "About"), list(_properties(layout.graph, collection)))
        copies = [
            " ".join([f"Global secondary index on {one.key_path}.", *index_reasons(layout, one)])
            for one in layout.secondary_indexes_of(collection)
        ]
        yield Bullets([*map(_index, collection.indexes), *copies])
