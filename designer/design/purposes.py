"""What an entity is for, as far as its shape tells: a lookup list, an event or a main record.

Names count only where they follow a convention that most schemas share, such as `created_at`,
`name`, or `order_items` for the items of an order.
"""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from designer.caching import by_identity
from designer.design.fields import Field
from designer.design.model import Entity
from designer.design.values import NUMBER_TYPES
from designer.text import words

if TYPE_CHECKING:
    from designer.design.graph import Graph, Hop

# Nestwise's own thresholds.
LOOKUP_FIELDS = 6
LOOKUP_ROWS = 1000
LOOKUP_USES = 5
SHORT_LIST = 20
MOST_PICKERS = 3
DETAIL_FIELDS = 3
# The words that say when a row was written, and not when something happened.
_ADDED = ("created", "create", "creation", "createdby", "inserted", "added", "timestamp")
_CHANGED = ("updated", "update", "updatedby", "modified", "lastmodified", "lastmodifiedby")
_REMOVED = ("deleted", "archived", "discarded")
_NAMING = ("name", "title", "label", "subject")
_PERSONAL = ("email", "password")
_LINES = ("line", "item", "detail")
_SERIES = ("history", "log", "version", "revision", "audit")
_DESCRIBING = ("description", "desc", "code", "value", "slug")


def is_bookkeeping(name: str) -> bool:
    """Whether a field of this name tells when, or by whom, its row was written."""
    return _has_word(name, _ADDED + _CHANGED)


def is_creation(name: str) -> bool:
    return _has_word(name, _ADDED)


@lru_cache(maxsize=20_000)
def _has_word(name: str, among: tuple[str, ...]) -> bool:
    return any(word in among for word in words(name))


class Traits(NamedTuple):
    """What an entity's own fields say.

    `content` is without its identity and bookkeeping. `labels` are what people call one by.
    `dates` say when something happened, the required ones first; `added`, when the row was written.
    """

    content: tuple[Field, ...]
    labels: tuple[Field, ...]
    dates: tuple[Field, ...]
    added: Field | None

    @property
    def time(self) -> Field | None:
        """The date to list them by."""
        dates = filter(None, (*self.dates[:1], self.added))
        return max(dates, key=is_always_there, default=None)


def is_always_there(field: Field) -> bool:
    return field.required and not field.nullable


@by_identity
def traits_of(entity: Entity) -> Traits:
    identity = entity.key or ("id", "_id")
    fields = [field for field in entity.fields if not _has_word(field.name, _REMOVED)]
    content = tuple(f for f in fields if f.name not in identity and not is_bookkeeping(f.name))
    dates = (f for f in fields if f.type == "date" and not is_bookkeeping(f.name))
    added = (f for f in fields if f.type == "date" and is_creation(f.name))
    return Traits(
        content,
        _labels(entity.name, content),
        tuple(sorted(dates, key=lambda field: not is_always_there(field))),
        next(added, None),
    )


def _labels(entity: str, content: tuple[Field, ...]) -> tuple[Field, ...]:
    """`name`, `product_name` in Product, `city` in City, or `first_name` with `last_name`."""
    texts = [field for field in content if field.type == "string" and not field.enum]
    own = set(words(entity))

    def fit(field: Field) -> int:
        *before, last = words(field.name) or [""]
        if last in _NAMING and own.issuperset(before):
            return 3 + is_always_there(field) - (last != "name") - (last == "subject")
        if last.endswith("name"):
            return 3 if is_always_there(field) else 1
        is_about_it = own == {*before, last} or (last in _DESCRIBING and own == set(before))
        return 2 if len(content) <= 2 and is_about_it else 0

    best = max(map(fit, texts), default=0)
    return tuple(field for field in texts if best and fit(field) == best)[:2]


@lru_cache(maxsize=20_000)
def is_named_after(child: str, parent: str) -> bool:
    """OrderLine after Order or OrderHeader, and wp_postmeta after wp_posts."""
    start, whole = "".join(words(parent)).removesuffix("header"), "".join(words(child))
    return child != parent and start not in ("", whole) and whole.startswith(start)


def is_called_a_line(entity: str) -> bool:
    return "".join(words(entity)).endswith(_LINES)


def _is_author(up: Hop) -> bool:
    return is_bookkeeping(up.relationship.parents.field or "")


def _may_be_common(down: Hop) -> bool:
    uses = down.relationship.side(down.toward).avg
    return uses is None or down.relationship.assumed or uses >= LOOKUP_USES


class Purposes:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self._lookups: dict[str, bool] = {}
        self._details: dict[str, bool] = {}
        self._principals: dict[str, Hop | None] = {}

    def traits(self, entity: str) -> Traits:
        return traits_of(self.graph.entities[entity])

    def parents(self, entity: str) -> list[Hop]:
        """The hops to the one parent that it has of each kind, other than its own."""
        return [up for up in self.graph.owners[entity] if not up.many and up.other != entity]

    def referrers(self, entity: str) -> list[Hop]:
        """The hops to the entities of which many may name the same one of these."""
        hops = self.graph.hops_from[entity]
        return [hop for hop in hops if hop.many and hop.other != entity]

    def is_lookup(self, entity: str) -> bool:
        """A short list of named values, which other records pick from."""
        if entity not in self._lookups:
            self._lookups[entity] = False  # for a circle of parents
            self._lookups[entity] = self._is_lookup(entity)
        return self._lookups[entity]

    def _is_lookup(self, entity: str) -> bool:
        declared, traits = self.graph.entities[entity], self.traits(entity)
        users = self.referrers(entity)
        picks = [hop for hop in users if not is_named_after(hop.other, entity)]
        lists_others = any(hop.toward == "children" and self.graph.back(hop).many for hop in users)
        if not picks or lists_others or not self._reads_like_a_list(traits):
            return False
        # Nearly every table names its tenant, which has little more than a name itself.
        needing = {hop.other for hop in users if self.graph.back(hop).least}
        if len(needing) > max(MOST_PICKERS, len(self.graph.entities) / 3):
            return False
        if all(map(self._holds, picks)) or any(map(self._is_subject_of, picks)):
            return False
        rows = None if declared.assumed else declared.count
        groups = [up for up in self.parents(entity) if not _is_author(up)]
        return (
            (rows or 0) <= LOOKUP_ROWS
            and ((rows or 0) <= SHORT_LIST or any(map(_may_be_common, picks)))
            and all(self.is_lookup(up.other) or self._is_heading(up) for up in groups)
        )

    def _holds(self, down: Hop) -> bool:
        """Nobody deletes records along with the value that they picked."""
        return down.relationship.on_delete == "cascade"

    def _is_subject_of(self, down: Hop) -> bool:
        """Something dated and nameless can only be about the one parent that it has."""
        traits = self.traits(down.other)
        is_sole = self.parents(down.other) == [self.graph.back(down)]
        return is_sole and bool(traits.dates) and not traits.labels

    def _is_heading(self, up: Hop) -> bool:
        """The parent only groups the entries of a list, as a table of codes does their values."""
        is_alone = not self.parents(up.other) and len(self.referrers(up.other)) <= 2
        is_group = is_alone and _may_be_common(self.graph.back(up))
        return is_group and self._reads_like_a_list(self.traits(up.other))

    def _reads_like_a_list(self, traits: Traits) -> bool:
        texts = [field for field in traits.content if field.type == "string"]
        needed = [f for f in texts if is_always_there(f) and not (f.unique or f.enum)]
        said = [f for f in texts if f in traits.labels or _has_word(f.name, _DESCRIBING)]
        priced = any(field.type in ("decimal", "double") for field in traits.content)
        return (
            bool(said or len(traits.content) == len(texts) == 1)
            and len(traits.content) <= LOOKUP_FIELDS
            and len(texts) - len(said) <= 1
            and len(traits.labels) <= 1
            and len(set(needed) - set(said)) + len(traits.labels) <= 1
            and not (traits.dates or priced)
            and not any(_has_word(field.name, _PERSONAL) for field in texts)
        )

    def is_event(self, entity: str) -> bool:
        """Something that happened: it is dated, it concerns other records, and it has no name."""
        traits = self.traits(entity)
        ups = (up for up in self.parents(entity) if self.graph.back(up).many)
        concerns = any(not self.is_lookup(up.other) for up in ups)
        is_named = any(map(is_always_there, traits.labels)) or any(
            words(label.name)[-1] in _NAMING and len(words(label.name)) == 1
            for label in traits.labels
        )
        is_series = not set(_SERIES).isdisjoint(words(entity)[-1:])
        is_dated = is_series or (traits.time is not None and not is_named)
        return is_dated and concerns and not self.is_lookup(entity)

    def is_detail(self, entity: str) -> bool:
        """A nameless group of values that its owners point at, as they do at an address."""
        if entity not in self._details:
            self._details[entity] = self._is_detail(entity)
        return self._details[entity]

    def _is_detail(self, entity: str) -> bool:
        declared, traits = self.graph.entities[entity], self.traits(entity)
        if declared.standalone or declared.unique or traits.dates or traits.labels:
            return False
        owners = [hop for hop in self.graph.hops_from[entity] if hop.toward == "children"]
        values = [field for field in traits.content if field.type not in NUMBER_TYPES]
        return (
            bool(owners)
            and len(values) >= DETAIL_FIELDS
            and not any(field.unique for field in traits.content)
            and all(not up.many and self.is_lookup(up.other) for up in self.graph.owners[entity])
            and all(map(self._may_own, owners))
        )

    def _may_own(self, down: Hop) -> bool:
        link = down.relationship
        is_shared = (link.children.seen or 0) > 1 or link.kind == "many-to-many"
        is_own_child = link.on_delete == "cascade" or is_named_after(down.other, down.source)
        return not (is_shared or is_own_child or down.other == down.source)

    def closeness(self, up: Hop) -> tuple[bool, ...]:
        """The signs that a child belongs to this parent, the strongest first."""
        link, child = up.relationship, self.graph.entities[up.source]
        others = [other.other for other in self.parents(up.source) if other is not up]
        return (
            link.atomic,
            not self.is_lookup(up.other) and not self.is_detail(up.other),
            is_named_after(up.source, up.other),
            link.on_delete == "cascade",
            up.other not in others and not _is_author(up),
            not self.graph.some_lack_parent(link),
            not self._is_association(up.other),
            not child.key and any(group[0] == link.name for group in child.unique),
            # A comment is under its post, which is itself under a user.
            any(above.other in others and above.least for above in self.parents(up.other)),
        )

    def _is_association(self, entity: str) -> bool:
        """It only ties others together, as stock does a product and a shop."""
        needed = [up for up in self.parents(entity) if up.least and not self.is_lookup(up.other)]
        return len(needed) > 1 and not (self.traits(entity).labels or self.traits(entity).time)

    def principal(self, entity: str) -> Hop | None:
        """The parent under which an application lists it: an order's customer, not its clerk.

        Of equals it is the first, since a table's owner tends to lead its columns.
        """
        if entity not in self._principals:
            ups = [up for up in self.parents(entity) if self.graph.back(up).many]
            ups = [up for up in ups if not self.is_detail(up.other)]
            closest = max(ups, key=self.closeness) if ups[1:] else next(iter(ups), None)
            self._principals[entity] = closest
        return self._principals[entity]
