"""Other layouts of a whole design, each as the design, with other pins or rates, that gives it."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from designer.advice.model import ComparedLayout
from designer.advice.options import Menu, Option
from designer.advice.problem import Problem
from designer.advice.wording import label
from designer.design.model import Design
from designer.design.operations import Operation
from designer.design.pins import pin, unpin
from designer.design.sentences import relationship_title
from designer.design.storage import Choice
from designer.layout.catalog import Catalog
from designer.targets import get_target

if TYPE_CHECKING:
    from designer.advice.advisor import Advice


def without_pins(design: Design, only: str | None = None) -> Design:
    """And without any lock. `only`: the one relationship to unpin."""
    links = tuple(
        unpin(link) if link.strategy and only in (None, link.name) else link
        for link in design.relationships
    )
    return design.model_copy(update={"relationships": links, "decisions": {}})


def at_rate(design: Design, operation: Operation, rate: float) -> Design:
    changed = operation.model_copy(update={"per_second": rate})
    operations = tuple(changed if one.name == operation.name else one for one in design.operations)
    return design.model_copy(update={"operations": operations})


def with_choices(design: Design, choices: Mapping[str, Choice]) -> Design:
    """Pins these relationships and drops any lock. The choices must be buildable together."""
    links = tuple(
        pin(link, choices[link.name]) if link.name in choices else link
        for link in design.relationships
    )
    return design.model_copy(update={"relationships": links, "decisions": {}})


def all_referenced(design: Design, menus: Mapping[str, Menu]) -> Design:
    """As a relational schema would: a foreign key on each child, and a table for each pair."""
    order = {"parent_ref": 1, "link": 0}

    def plainness(option: Option) -> tuple[int, int]:
        return order.get(option.choice.strategy, 2), option.complexity

    return with_choices(
        design, {name: min(entry.allowed, key=plainness).choice for name, entry in menus.items()}
    )


def most_embedded(design: Design) -> Design:
    """Embeds whatever no hard rule forbids, and leaves the rest as the rules have it."""
    problem = Problem(Catalog(without_pins(design), get_target(design.target)))
    documents = problem.documents
    for name, choice in list(documents.choices.items()):
        documents.choose(name, choice.replace(partitioned=False))
    for name, entry in problem.menus.items():
        before = documents.choices[name]
        embed = next((o.choice for o in entry.allowed if o.choice.strategy == "embed"), None)
        if embed and not problem.conflict(name, embed):
            documents.choose(name, embed)
            if problem.overflow(name):
                documents.choose(name, before)
    return with_choices(design, documents.choices)


def compare(name: str, other: "Advice", in_use: "Advice") -> ComparedLayout:
    differences = tuple(
        f"{relationship_title(link)}: {label(link, other.choices[link.name])}"
        for link in in_use.design.relationships
        if label(link, other.choices[link.name]) != label(link, in_use.choices[link.name])
    )
    collections = other.layout.collections
    return ComparedLayout(
        name,
        other.cost / in_use.cost if in_use.cost else None,
        other is in_use,
        len(collections),
        sum(collection.size + collection.index_size for collection in collections),
        differences,
    )
