"""The advice, arranged for the templates."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from designer.advice import Advice
from designer.advice.key_ranking import index_reasons
from designer.advice.model import Alternative, Recommendation
from designer.advice.questions import Question
from designer.advice.summary import index_text
from designer.design.fields import follow
from designer.design.model import Relationship
from designer.findings import Finding, Subject
from designer.layout.model import Collection, SecondaryIndex
from designer.web.glossary import STRATEGIES, GlossaryEntry


class Bar(NamedTuple):
    """An alternative; `length` is its cost as a share of the dearest one's."""

    alternative: Alternative
    length: float
    in_use: bool
    is_advised: bool

    @property
    def term(self) -> GlossaryEntry:
        return STRATEGIES[self.alternative.choice.strategy]

    @property
    def choice_json(self) -> str:
        return self.alternative.choice.model_dump_json(exclude_defaults=True)


@dataclass
class RelationshipCard:
    link: Relationship
    recommendation: Recommendation

    @property
    def term(self) -> GlossaryEntry:
        return STRATEGIES[self.recommendation.choice.strategy]

    @property
    def bars(self) -> list[Bar]:
        found = self.recommendation
        rows = {each.choice: each for each in (found.current, *found.alternatives, *found.offers)}
        rows[found.choice] = found.current
        dearest = max(each.cost or 0 for each in rows.values()) or 1
        ranked = sorted(
            rows.values(), key=lambda each: (each is not found.current, each.cost or dearest + 1)
        )
        return [
            Bar(
                each,
                (each.cost or 0) / dearest,
                each.choice == found.choice,
                each.choice == found.advised.choice,
            )
            for each in ranked
        ]


def relationship_card(advice: Advice, link: Relationship) -> RelationshipCard:
    return RelationshipCard(link, advice.recommendation(link.name))


def collection_card(advice: Advice, collection: Collection) -> dict[str, Any]:
    subject, sizes = advice.layout.subject(collection), [root.size for root in collection.roots]
    return {
        "collection": collection,
        "element": element_of(advice, subject),
        "entity": subject.kind == "entity",
        "typical": collection.size / collection.count if collection.count else sizes[0].typical,
        "worst": max(size.worst for size in sizes),
        "unbounded": any(size.unbounded for size in sizes),
        "keys": advice.keys(collection) if collection.key else [],
        "secondary": list(_secondary_rows(advice, collection)),
        "indexes": [(index_text(index), index) for index in collection.indexes],
    }


def _secondary_rows(
    advice: Advice, source: Collection
) -> Iterator[tuple[SecondaryIndex, list[str], list[str]]]:
    """Each index that was weighed, its reasons, and the keys in use once its button is pressed."""
    options = [one for one in advice.layout.secondary_options if one.source is source]
    for index in options:
        toggled = [one.key_path for one in options if one.in_use != (one is index)]
        yield index, index_reasons(advice.layout, index), toggled


def element_of(advice: Advice, subject: Subject) -> str:
    """The id to select for a finding's place; empty for the design as a whole."""
    graph = advice.layout.graph
    if subject.kind == "entity" and subject.name in graph.entities:
        fields = follow(graph.every_field(subject.name), subject.path, graph.shapes)
        return (fields and fields[-1].id) or graph.entities[subject.name].id or ""
    if subject.kind == "relationship" and subject.name in graph.relationships:
        return graph.relationships[subject.name].id or ""
    named = (each.id for each in advice.design.operations if each.name == subject.name)
    return next(named, "") or "" if subject.kind == "operation" else ""


def placed(
    advice: Advice, findings: Iterable[Finding]
) -> Iterator[tuple[Finding, str, Question | None]]:
    """Each with the element to select, and its question if it asks one."""
    asking = {question.finding: question for question in advice.questions}
    return ((one, element_of(advice, one.place), asking.get(one)) for one in findings)


def plain_findings(advice: Advice) -> list[Finding]:
    """All but those that the pages show as a suggestion, with its button."""
    return [finding for finding in advice.findings if finding.code != "attribute-array"]
