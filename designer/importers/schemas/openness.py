"""A schema says of each object whether it takes unknown fields; a design names the exceptions."""

from collections.abc import Iterable, Iterator

from designer.importers.draft import Data, Draft
from designer.importers.report import Report

OPEN = "allow_unknown_fields"
# Where an entity may come from, as a report says it.
SCHEMA, VALIDATOR, EXPORT = "a schema", "a validator", "an exported schema"
MODEL = "model"


def states_openness(report: Report) -> bool:
    stating = (SCHEMA, VALIDATOR, EXPORT, MODEL)
    return any(origin.text.startswith(stating) for origin in report.origins.values())


def parts_of(elements: Iterable[Data]) -> Iterator[Data]:
    """Entities, shapes or fields, and every subtype, field and item within them."""
    pending = list(elements)
    for part in pending:
        yield part
        pending += [*part.get("fields", ()), *part.get("variants", {}).get("cases", ())]
        pending += [part["items"]] if "items" in part else []


def settle_openness(draft: Draft) -> None:
    entities = draft.entities.values()
    draft.allow_unknown_fields |= any(entity.get(OPEN) for entity in entities)
    for part in parts_of([*entities, *draft.shapes.values(), *draft.relationships.values()]):
        if part.get(OPEN) == draft.allow_unknown_fields:
            del part[OPEN]
