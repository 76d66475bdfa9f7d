"""How the data is stored today, going by what the imports recorded."""

from collections.abc import Iterator

from designer.advice.options import default_size
from designer.design.graph import Graph
from designer.design.model import Design, Relationship
from designer.design.pins import obstacle, pinned_choice, pinned_copies
from designer.design.storage import Choice
from designer.design.values import Strategy
from designer.layout.build import Builder
from designer.layout.catalog import Catalog
from designer.layout.documents import Documents
from designer.layout.model import Layout
from designer.targets import get_target


def is_recorded(link: Relationship) -> bool:
    return bool(link.stored_as or link.source_keys)


def has_today(design: Design) -> bool:
    """Whether any of it came from a database or from an application's models."""
    return any(map(is_recorded, design.relationships)) or any(
        entity.source_table or entity.source_indexes is not None for entity in design.entities
    )


def layout_today(design: Design) -> Layout:
    """As MongoDB's documents, whatever the design's target. A table is a collection of rows."""
    catalog = Catalog(design, get_target("mongodb"))
    documents = Documents(catalog)
    for name, choice in choices_today(catalog).items():
        documents.choose(name, choice)
    return Builder(documents).layout


def choices_today(catalog: Catalog) -> dict[str, Choice]:
    """One for each relationship. Those that an import recorded have the first claim on a child."""
    graph, chosen = catalog.graph, dict[str, Choice]()
    for link in sorted(catalog.design.relationships, key=lambda link: not is_recorded(link)):
        choice = next(
            one for one in _likely(catalog, link) if obstacle(graph, chosen, link, one) is None
        )
        size = choice.size or default_size(catalog, link, choice.strategy)
        is_counted = choice.counted or bool(link.children.counted_in or link.parents.counted_in)
        chosen[link.name] = choice.replace(
            size=size, partitioned=False, counted=is_counted and link.kind != "one-to-one"
        )
    return chosen


def _likely(catalog: Catalog, link: Relationship) -> Iterator[Choice]:
    """The likeliest first, down to a plain reference, which can always be built."""
    if link.stored_as:
        if link.strategy is None:
            yield _with_imported_extras(catalog.graph, link)
        yield Choice(strategy=link.stored_as)
    if not is_recorded(link):
        if pinned := pinned_choice(catalog.graph, link):
            yield pinned
        lock = catalog.design.decisions.get(catalog.target.name)
        if lock and link.name in lock.relationships:
            yield lock.relationships[link.name]
    elif link.source_keys:
        yield Choice(strategy=_of_tables(catalog.graph, link))
    yield Choice(strategy="link" if link.kind == "many-to-many" else "parent_ref")


def _of_tables(graph: Graph, link: Relationship) -> Strategy:
    """A join table, or a foreign key: in the parent's table, once an edit has turned the link."""
    key, *more = link.source_keys
    if more:
        return "link"
    is_turned = key.references == graph.entities[link.child].source_table != key.table
    return "child_refs" if is_turned else "parent_ref"


def _with_imported_extras(graph: Graph, link: Relationship) -> Choice:
    """Without a pin, copies and counts are those that the documents hold. Snapshots are wishes."""
    return Choice(
        strategy=link.stored_as or "parent_ref",
        copies=pinned_copies(graph, link, link.copies),
        counted=link.counted or bool(link.summed),
        summed=link.summed,
    )
