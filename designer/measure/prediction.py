"""What the cost model expects of a layout at the size that was actually loaded."""

from designer.advice import Advice, advise
from designer.advice.rivals import with_choices
from designer.design.model import Relationship
from designer.measure.report import Effort
from designer.samples import Generated


def as_loaded(advice: Advice, data: Generated) -> Advice:
    """The same layout, with the data set's counts and cardinalities in place of the design's."""
    design = with_choices(advice.design, advice.choices)
    counts = {entity.name: len(data.rows(entity.name)) for entity in design.entities}

    def loaded(link: Relationship) -> Relationship:
        total = data.links(link.name).total
        changes = {"children": link.children.replace(avg=total / max(counts[link.parent], 1))}
        if link.kind == "many-to-many":
            changes["parents"] = link.parents.replace(avg=total / max(counts[link.child], 1))
        return link.replace(**changes)

    return advise(
        design.replace(
            entities=tuple(entity.replace(count=counts[entity.name]) for entity in design.entities),
            relationships=tuple(map(loaded, design.relationships)),
        )
    )


def expected_effort(advice: Advice, operation: str) -> Effort:
    steps = advice.layout.steps[operation]
    examining = [step for step in steps if step.action != "insert"]
    return Effort(
        requests=sum(step.requests for step in steps),
        documents=sum(step.documents for step in examining),
        keys=sum(
            step.documents if step.writes else step.keys * (not step.scan) for step in examining
        ),
        bytes=sum(step.returned for step in steps),
    )
