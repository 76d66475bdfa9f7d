"""An operation's `where`, `sort` and `with` lists, with what can be added to each."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from designer import limits
from designer.design.fields import Field
from designer.design.graph import Graph, Hop
from designer.design.operations import Condition, Include, Operation
from designer.design.sentences import describe_hop, told_apart
from designer.text import indefinite
from designer.web.editors.inputs import packed
from designer.web.editors.operations import KEYS_OF_KIND, field_paths, item_subject

_TITLES = {"where": "Where", "sort": "Sorted by", "with_": "With"}


class Item(NamedTuple):
    label: str
    at: str
    subject: str
    lists: "list[ItemList]"


class ItemList(NamedTuple):
    """`at` and `subject` address the list's holder; `offers` are (label, item as JSON)."""

    key: str
    title: str
    at: str
    subject: str
    entries: list[Item]
    offers: list[tuple[str, str]]


def item_lists(graph: Graph, operation: Operation) -> list[ItemList]:
    keys = [key for key in _TITLES if key in KEYS_OF_KIND[operation.kind]]
    return [_list(graph, operation.entity or "", operation, key, "", ()) for key in keys]


def _list(
    graph: Graph, entity: str, holder: Any, key: str, at: str, link_fields: tuple[Field, ...]
) -> ItemList:
    items = getattr(holder, key)
    entries = [
        _item(graph, entity, item, key, f"{at}.{key}.{index}") for index, item in enumerate(items)
    ]
    used = {entry.label for entry in entries}
    offers = [
        (label, packed(item))
        for label, item in _offers(graph, entity, key, link_fields)
        if label not in used
    ]
    title = "Having" if isinstance(holder, Condition) else _TITLES[key]
    return ItemList(key, title, at, item_subject(holder) if at else "", entries, offers)


def _item(graph: Graph, entity: str, item: Any, key: str, at: str) -> Item:
    if item.relationship is None:
        return Item(".".join(item.path), at, item_subject(item), [])
    hop = graph.hop_of(entity, item)
    nested: tuple[str, ...] = ("where",) if isinstance(item, Condition) else ()
    if isinstance(item, Include) and not item.count:
        nested = ("sort", "with_") if hop.many or item.sort else ("with_",)
    if at.count(".") >= 2 * limits.OPERATION_NESTING:
        nested = ()
    reached = hop.relationship.fields if isinstance(item, Include) else ()
    lists = [_list(graph, hop.other, item, inner, at, reached) for inner in nested]
    return Item(_label(graph, hop, key), at, item_subject(item), lists)


def _label(graph: Graph, hop: Hop, key: str) -> str:
    noun = describe_hop(graph, hop)
    if key == "where":
        side = f", as its {hop.toward}" if hop.other == hop.source else ""
        return f"related to {indefinite(hop.other)}{told_apart(graph, hop)}{side}"
    return f"number of {noun}" if key == "sort" else f"its {noun}"


def _offers(
    graph: Graph, entity: str, key: str, link_fields: tuple[Field, ...]
) -> Iterator[tuple[str, dict[str, Any]]]:
    if key != "with_":
        for path in field_paths(graph, entity, link_fields):
            item: dict[str, Any] = {"field": path}
            field = graph.field_at(entity, path)
            if field and field.type == "date":
                item |= {"descending": True} if key == "sort" else {"op": "range"}
            yield ".".join(path), item
    for hop in graph.hops_from[entity]:
        if hop.many or key != "sort":
            direction = {"to": hop.toward} if hop.other == hop.source else {}
            yield _label(graph, hop, key), {"relationship": hop.name, **direction}
