"""What a time to live leaves behind in other documents."""

from collections.abc import Iterator

from designer.findings import Finding, Subject
from designer.layout.model import Layout
from designer.text import indefinite, plural


def findings(layout: Layout) -> Iterator[Finding]:
    """The database deletes what expires by itself, and so does none of a delete's upkeep."""
    for entity, override in layout.design.overrides.get(layout.target.name, {}).items():
        home = layout.home(entity)
        if not override.ttl or not home.collection.expiry_of(home.root):
            continue
        for hop in layout.graph.hops_from[entity]:
            held = layout.documents.holding(layout.graph.back(hop))
            if held.counted or held.kind in ("ids", "subset") or layout.pairs(hop.name):
                yield Finding(
                    "warning",
                    "expiry-leaves-links",
                    Subject("relationship", hop.name),
                    f"When {indefinite(entity)} expires, the ids, copies or counts that link it to "
                    f"{plural(hop.other)} stay behind.",
                    f"Store the link only in the {entity}, or delete with an operation instead.",
                )
