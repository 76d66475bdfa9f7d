"""An operation's lists of conditions, groups, totals and the like, with what each can be given."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from designer import limits
from designer.design import totals
from designer.design.graph import Graph, Hop
from designer.design.operations import (
    KEYS_BY_KIND,
    SEARCHES,
    Condition,
    Grouping,
    Include,
    Operation,
    Ordering,
    Total,
)
from designer.design.searches import SEARCHES_BY_KIND, search_in
from designer.design.sentences import describe_hop, describe_sort_key, told_apart
from designer.design.values import KEY_TYPES, Path
from designer.layout.names import unused
from designer.text import indefinite
from designer.web.editors.inputs import packed
from designer.web.editors.operation_items import Place, item_subject, total_name
from designer.web.editors.paths import field_paths, operators

_TITLES = {
    "where": "Where",
    "any": "Alternatives",
    "group_by": "For each",
    "totals": "Totals",
    "sort": "Sorted by",
    "with_": "With",
}
Offer = tuple[str, dict[str, Any]]


class Item(NamedTuple):
    """`joins`: the subject of the condition before it, if it can become an alternative to that."""

    label: str
    at: str
    subject: str
    lists: "list[ItemList]"
    joins: str


class ItemList(NamedTuple):
    """`at` and `subject` address the list's holder; `offers` are (label, item as JSON)."""

    key: str
    title: str
    at: str
    subject: str
    entries: list[Item]
    offers: list[tuple[str, str]]


def item_lists(graph: Graph, operation: Operation) -> list[ItemList]:
    keys = [key for key in _TITLES if key in KEYS_BY_KIND[operation.kind]]
    search = search_in(operation.where)
    is_one_row = operation.kind == "aggregate" and not operation.group_by
    if not operation.sort and (is_one_row or (search and search.op != "text")):
        keys = [key for key in keys if key != "sort"]
    lister = _Lister(graph, operation)
    return [lister.listing(Place(operation.entity or ""), operation, key, "") for key in keys]


def _across(hop: Hop) -> dict[str, Any]:
    return {"relationship": hop.name} | ({"to": hop.toward} if hop.other == hop.source else {})


class _Lister:
    def __init__(self, graph: Graph, operation: Operation) -> None:
        self.graph, self.operation = graph, operation

    def listing(self, place: Place, holder: Any, key: str, at: str) -> ItemList:
        items, entries = getattr(holder, key), []
        for index, item in enumerate(items):
            here, pair = f"{at}.{key}.{index}", items[max(0, index - 1) : index + 1]
            can_join = key == "where" and index and not any(one.op in SEARCHES for one in pair)
            joins = item_subject(pair[0]) if can_join and self.operation.kind != "upsert" else ""
            label, lists = self._label(place, item), self._nested(place, item, here)
            entries.append(Item(label, here, item_subject(item), lists, joins))
        # A field can have several totals, and several conditions once each has a fixed value.
        used = {
            entry.label
            for entry, item in zip(entries, items, strict=True)
            if key != "totals" and getattr(item, "value", None) is None
        }
        offered = self._offers(place, holder, key)
        offers = [(label, packed(item)) for label, item in offered if label not in used]
        title = "Having" if at and key == "where" else _TITLES[key]
        return ItemList(key, title, at, item_subject(holder) if at else "", entries, offers)

    def _nested(self, place: Place, item: Any, at: str) -> list[ItemList]:
        keys: tuple[str, ...] = ()
        if isinstance(item, Condition) and item.field is None and self.operation.kind != "upsert":
            keys = ("any",) if item.any else ("where",)
        elif isinstance(item, Include) and item.totals:
            keys = ("totals",)
        elif isinstance(item, Include) and not item.count:
            is_many = self.graph.hop_of(place.entity, item).many
            keys = ("sort", "with_") if is_many or item.sort else ("with_",)
        if at.count(".") >= 2 * limits.OPERATION_NESTING and keys != ("totals",):
            return []
        return [self.listing(place.inside(self.graph, item), item, key, at) for key in keys]

    def _label(self, place: Place, item: Any) -> str:
        if isinstance(item, Total):
            return ".".join(item.path) or "how many"
        if isinstance(item, Ordering):
            of_groups = self.operation.kind == "aggregate"
            return describe_sort_key(self.graph, place.entity, item, of_groups)
        if item.relationship is None:
            return ".".join(item.path) or "any of these"
        hop = self.graph.hop_of(place.entity, item)
        if isinstance(item, Condition):
            side = f", as its {hop.toward}" if hop.other == hop.source else ""
            return f"related to {indefinite(hop.other)}{told_apart(self.graph, hop)}{side}"
        noun = describe_hop(self.graph, hop)
        if isinstance(item, Grouping):
            return noun
        return f"totals of {noun}" if item.totals else f"its {noun}"

    def _offers(self, place: Place, holder: Any, key: str) -> Iterator[Offer]:
        if key == "totals":
            return self._totals(place)
        if key == "with_":
            return self._includes(place)
        if key == "group_by":
            return self._groups(place)
        if key == "sort":
            return self._sort_keys(place)
        if self.operation.kind == "upsert":
            return self._names_of_one(place)
        return self._conditions(place, holder is self.operation)

    def _paths(self, place: Place) -> Iterator[tuple[Path, object]]:
        """Each with its type."""
        for path in field_paths(self.graph, place.entity, place.link_fields):
            field = self.graph.field_at(place.entity, path)
            yield path, field and field.type

    def _hops(self, place: Place, model: Any, many: bool | None = None) -> Iterator[Offer]:
        for hop in self.graph.hops_from[place.entity]:
            if many in (None, hop.many):
                yield self._label(place, model(**_across(hop))), _across(hop)

    def _conditions(self, place: Place, is_top: bool) -> Iterator[Offer]:
        is_free = is_top and not search_in(self.operation.where)
        searches = SEARCHES_BY_KIND.get(self.operation.kind, ()) if is_free else ()
        for path, kind in self._paths(place):
            if suited := operators(self.graph, place.entity, path, searches):
                op = "range" if kind == "date" else suited[0]
                yield ".".join(path), {"field": path} | ({} if op == "eq" else {"op": op})
        yield from self._hops(place, Condition)

    def _names_of_one(self, place: Place) -> Iterator[Offer]:
        for path, kind in self._paths(place):
            if len(path) == 1 and kind in (None, *KEY_TYPES):
                yield path[0], {"field": path}
        for hop in self.graph.hops_from[place.entity]:
            if hop.toward == "parents" and not hop.many:
                yield self._label(place, Condition(**_across(hop))), _across(hop)

    def _sort_keys(self, place: Place) -> Iterator[Offer]:
        if self.operation.kind == "aggregate":
            for group in self.operation.group_by:
                named = group.model_dump(exclude={"unit"}, exclude_none=True)
                yield self._label(place, Ordering(**named)), named
            for total in self.operation.totals:
                yield total.name, {"field": total.name, "descending": True}
            return
        for path, kind in self._paths(place):
            if kind not in ("vector", "geoPoint"):
                yield (
                    ".".join(path),
                    {"field": path} | ({"descending": True} if kind == "date" else {}),
                )
        if place.via or not self.operation.paged:
            yield from self._hops(place, Ordering, many=True)

    def _groups(self, place: Place) -> Iterator[Offer]:
        for path, kind in self._paths(place):
            if totals.can_group(self.graph, place.entity, Grouping(field=path)):
                yield ".".join(path), {"field": path} | ({"unit": "day"} if kind == "date" else {})
        yield from self._hops(place, Grouping, many=False)

    def _includes(self, place: Place) -> Iterator[Offer]:
        yield from self._hops(place, Include)
        for hop in self.graph.hops_from[place.entity]:
            if hop.many and self.operation.kind == "read":
                item = _across(hop) | {"totals": [self._total(Place(hop.other, hop), "count", ())]}
                yield self._label(place, Include.model_validate(item)), item

    def _totals(self, place: Place) -> Iterator[Offer]:
        yield "how many", self._total(place, "count", ())
        for path, _ in self._paths(place):
            if suited := totals.measures_of(self.graph, place.entity, path, place.via):
                yield ".".join(path), self._total(place, suited[0], path) | {"field": path}

    def _total(self, place: Place, of: str, path: Path) -> dict[str, Any]:
        """Under a name that nothing else in the answer has."""
        items = (item for _, item in self.graph.items(self.operation) if isinstance(item, Include))
        holders: list[Operation | Include] = [self.operation, *items]
        taken = {total.name for holder in holders for total in holder.totals}
        beside = place.via.source if place.via else place.entity
        taken |= {field.name for field in self.graph.every_field(beside)}
        return {"name": unused(total_name(self.graph, place, of, path), taken), "of": of}
