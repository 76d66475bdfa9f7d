"""A first workload: what an application does with each entity, going by what that is for."""

from collections.abc import Iterator
from typing import Any

from designer.advice.advisor import advise
from designer.advice.rules import FEW, bound
from designer.design.fields import Field
from designer.design.graph import Hop
from designer.design.model import Design
from designer.design.operations import BY_ID, Condition, Include, Operation, Ordering
from designer.design.purposes import LOOKUP_ROWS, Purposes, is_always_there
from designer.design.sentences import relationship_role
from designer.limits import NAME_LENGTH, OPERATIONS
from designer.text import indefinite, plural, words

# Guesses, per second, for a read-mostly application.
OFTEN = 50
REGULARLY = 20
SOMETIMES = 5
NOW_AND_THEN = 0.5
SELDOM = 0.05
HARDLY_EVER = 0.001
PAGE = 20
# A page names a few of the records that it refers to, and shows parts down to this depth.
MOST_NAMED = 4
DEEPEST_PARTS = 3

Keys = dict[str, Any]


def starter_workload(design: Design) -> Design:
    """The design with guessed operations added for each entity that has none yet."""
    taken = {operation.name for operation in design.operations}
    added = (guess for name, guess in _guesses(design).items() if name not in taken)
    return design.replace(operations=(*design.operations, *added)[:OPERATIONS])


def with_guesses_renewed(before: Design, after: Design) -> Design:
    """`after`, in which the operations that were guessed for `before` follow the change."""
    if not any(operation.assumed for operation in before.operations):
        return after
    old, new = (_guesses(one.model_copy(update={"operations": ()})) for one in (before, after))
    guessed = {o.name for o in before.operations if o.replace(id=None) == old.get(o.name)}
    kept = []
    for operation in after.operations:
        if operation.name not in guessed or old[operation.name] == new.get(operation.name):
            kept.append(operation)
        elif operation.name in new:
            kept.append(new[operation.name].replace(id=operation.id))
    # One that the user has deleted stays away.
    away = {operation.name for operation in kept} | (old.keys() - guessed)
    added = [guess for name, guess in new.items() if guessed and name not in away]
    return after.model_copy(update={"operations": (*kept, *added)[:OPERATIONS]})


def _guesses(design: Design) -> dict[str, Operation]:
    found: dict[str, Operation] = {}
    for keys in _Proposer(design).proposals():
        name = keys["name"][:NAME_LENGTH]
        found.setdefault(name, Operation.model_validate(keys | {"name": name, "assumed": True}))
    return found


class _Proposer:
    """Whatever is embedded without guesses is read and written with its owner, and so stays."""

    def __init__(self, design: Design) -> None:
        self.documents = advise(design).layout.documents
        self.catalog, self.graph = self.documents.catalog, self.documents.catalog.graph
        self.purposes = Purposes(self.graph)

    def proposals(self) -> Iterator[Keys]:
        for entity in self.graph.entities:
            if entity in self.graph.operations_on or self._is_part(entity):
                continue
            if self.purposes.is_lookup(entity):
                purpose, found = "a lookup list", self._of_lookup(entity)
            elif self.purposes.is_detail(entity):
                purpose, found = "a detail of other records", self._upkeep(entity, SELDOM, SELDOM)
            elif self.purposes.is_event(entity):
                purpose, found = "an event", self._of_event(entity)
            else:
                purpose, found = "a main record", self._of_main_record(entity)
            about = {
                "entity": entity,
                "description": f"Proposed because {entity} looks like {purpose}.",
            }
            yield from (about | keys for keys in found)
        for link in self.graph.design.relationships:
            is_open = link.name not in self.catalog.demand.relinking
            if link.kind == "many-to-many" and is_open and not self._is_part(link.child):
                name = f"Link {indefinite(link.child)} to {indefinite(link.parent)}"
                yield {
                    "name": self._told_apart(name, self.graph.hop(link.name, "parents")),
                    "kind": "link",
                    "relationship": link.name,
                    "per_second": SELDOM,
                }

    def _is_part(self, entity: str) -> bool:
        return self._owner(entity) is not None

    def _owner(self, entity: str) -> Hop | None:
        """Lines count even where they cannot be embedded, as when the source allows strays."""
        home = self.documents.home(entity)
        if home and self.documents.choices[home.name].strategy == "embed":
            return home
        lines = (
            u for u in self.purposes.parents(entity) if u.relationship.children.basis == "lines"
        )
        return next(lines, None)

    def _of_lookup(self, entity: str) -> Iterator[Keys]:
        """Read whole, to pick from, and hardly ever changed."""
        limit = PAGE if self.graph.count(entity) > LOOKUP_ROWS else None
        group = next((up for up in self.purposes.parents(entity) if up.least), None)
        yield self._list(entity, group, SOMETIMES, limit)
        yield from self._upkeep(entity, HARDLY_EVER, HARDLY_EVER)

    def _of_event(self, entity: str) -> Iterator[Keys]:
        """Added all the time, and read under whom it concerns, which the caller therefore knows."""
        up = self.purposes.principal(entity)
        yield self._list(entity, up, REGULARLY)
        if any(map(self._leads_to_part, self.graph.hops_from[entity])):
            yield self._show(entity, REGULARLY) | {"where": self._one_of(up)}
        yield self._add(entity, SOMETIMES)
        if progress := [f.name for f in self.purposes.traits(entity).content if _is_progress(f)]:
            yield {
                "name": f"Update {indefinite(entity)}",
                "kind": "update",
                "per_second": NOW_AND_THEN,
                "where": self._one_of(up),
                "fields": progress,
            }

    def _of_main_record(self, entity: str) -> Iterator[Keys]:
        traits, up = self.purposes.traits(entity), self.purposes.principal(entity)
        is_named_by_others = traits.labels or self.purposes.referrers(entity)
        if is_named_by_others or up is None:
            yield self._show(entity, OFTEN if traits.labels else SOMETIMES)
        for field in [f for f in traits.content if f.unique and f.type == "string"][:1]:
            name = f"Find {indefinite(entity)} by {field.name}"
            yield _read(name, SOMETIMES, where=(Condition(field=field.name),))
        if up is not None:
            yield self._list(entity, up, SOMETIMES if is_named_by_others else REGULARLY)
        kinds = (hop for hop in self.purposes.parents(entity) if self.purposes.is_lookup(hop.other))
        shown = (hop for hop in kinds if traits.labels and self._is_shown(hop))
        if kind := max(shown, key=lambda hop: self.graph.count(hop.other), default=None):
            yield self._list(entity, kind, SOMETIMES)
        for hop in self.graph.hops_from[entity]:
            back = self.graph.back(hop)
            is_too_long_to_show = hop.toward == "parents" and not self._is_shown(back)
            if hop.many and back.many and (self._is_shown(hop) or is_too_long_to_show):
                yield self._list(entity, hop, SOMETIMES)
        yield from self._upkeep(entity, SELDOM, NOW_AND_THEN)

    def _one_of(self, up: Hop | None) -> tuple[Condition, ...]:
        is_sure = up and not self.graph.some_lack_parent(up.relationship)
        return (*BY_ID, Condition(relationship=up.name)) if up and is_sure else BY_ID

    def _show(self, entity: str, rate: float) -> Keys:
        return _read(f"Show {indefinite(entity)}", rate, where=BY_ID, with_=self._shown(entity))

    def _list(self, entity: str, of: Hop | None, rate: float, limit: int | None = PAGE) -> Keys:
        traits, name = self.purposes.traits(entity), f"List the {plural(entity)}"
        sort = [Ordering(field=label.name) for label in traits.labels[:1]]
        if traits.time and (not sort or self.purposes.is_event(entity)):
            sort = [Ordering(field=traits.time.name, descending=True)]
        if of is None:
            return _read(name, rate, sort=sort, limit=limit)
        name = self._told_apart(f"{name} of {indefinite(of.other)}", of)
        where = Condition(relationship=of.name, to=of.toward if of.other == entity else None)
        return _read(name, rate, where=(where,), sort=sort, limit=limit)

    def _add(self, entity: str, rate: float) -> Keys:
        name = f"Add {indefinite(entity)}"
        return {"name": name, "kind": "insert", "per_second": rate, "with_": self._parts(entity)}

    def _upkeep(self, entity: str, adding: float, editing: float) -> Iterator[Keys]:
        """A name changes far less often than the rest, and that decides whether to copy it."""
        yield self._add(entity, adding)
        traits, one = self.purposes.traits(entity), indefinite(entity)
        labels = traits.labels if self.purposes.referrers(entity) else ()
        rest = [field for field in traits.content if field not in labels]
        for verb, fields, often in (("Edit", rest, editing), ("Rename", labels, HARDLY_EVER)):
            if names := [field.name for field in fields]:
                yield {
                    "name": f"{verb} {one}",
                    "kind": "update",
                    "per_second": often,
                    "fields": names,
                }

    def _leads_to_part(self, hop: Hop) -> bool:
        return self._owner(hop.other) is self.graph.back(hop)

    def _parts(self, entity: str, depth: int = 1) -> tuple[Include, ...]:
        hops = filter(self._leads_to_part, self.graph.hops_from[entity])
        return tuple(
            _along(hop, self._parts(hop.other, depth + 1))
            for hop in (hops if depth <= DEEPEST_PARTS else ())
        )

    def _shown(self, entity: str, depth: int = 1) -> tuple[Include, ...]:
        """Its parts and details, and the names of the few records that it refers to."""
        whole, named = [], []
        for hop in self.graph.hops_from[entity]:
            labels = tuple(label.name for label in self.purposes.traits(hop.other).labels)
            if hop.other == entity or hop is self._owner(entity):
                continue
            if self._leads_to_part(hop) and depth <= DEEPEST_PARTS:
                whole.append(_along(hop, self._shown(hop.other, depth + 1)))
            elif hop.toward == "parents" and self.purposes.is_detail(hop.other):
                whole.append(Include(relationship=hop.name))
            elif labels and self._is_shown(hop):
                named.append(Include(relationship=hop.name, fields=labels))
        return (*whole, *named[:MOST_NAMED])

    def _is_shown(self, hop: Hop) -> bool:
        """A few that it lists, a lookup that it always has, or the record that it is about."""
        if hop.many:
            is_few = (bound(self.catalog, hop) or FEW + 1) <= FEW
            has_them = hop.toward == "children" or self.purposes.is_lookup(hop.other)
            return self.graph.back(hop).many and is_few and has_them
        if hop.toward == "children" or self.graph.some_lack_parent(hop.relationship):
            return False
        is_about = self._is_part(hop.source) or hop is self.purposes.principal(hop.source)
        return is_about or self.purposes.is_lookup(hop.other)

    def _told_apart(self, name: str, hop: Hop) -> str:
        """With the relationship's role, if another would get the same name."""
        others = (one for one in self.graph.hops_from[hop.source] if one.name != hop.name)
        has_twin = any(
            one.other == hop.other and one.many == hop.many and self.graph.back(one).many
            for one in others
        )
        return f"{name} ({relationship_role(hop.relationship)})" if has_twin else name


def _along(hop: Hop, nested: tuple[Include, ...]) -> Include:
    return Include(relationship=hop.name).replace(with_=nested)


def _read(name: str, rate: float, **keys: Any) -> Keys:
    return {"name": name, "kind": "read", "per_second": rate, **keys}


def _is_progress(field: Field) -> bool:
    """What changes after an event is recorded: its state, or a date that is filled in later."""
    is_later = field.type == "date" and not is_always_there(field)
    return is_later or bool(field.enum) or words(field.name)[-1:] == ["status"]
