"""What a stored path stands for, in terms that outlast an edit.

In a product, "categoryName" means: across this relationship, that field. Both go by their ids. So
after a rename, or under another strategy, the path to the same value can be found again.
"""

from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator
from functools import partial
from typing import NamedTuple

from designer.design.fields import Field, members
from designer.design.graph import Hop
from designer.design.model import Entity, Relationship
from designer.design.storage import Choice
from designer.design.values import Path
from designer.layout.ancestors import ancestor_keys
from designer.layout.catalog import Catalog
from designer.layout.documents import Documents
from designer.layout.holdings import Holding
from designer.layout.slots import Node, Role, Slot

# Steps from the top of a document: across relationships, then to an id, a count or a field.
Meaning = tuple[str, ...]

_ID, _TYPE, _DISCRIMINATOR, _SHARED_KEY = "id", "type", "discriminator", "shared partition key"
_BUCKET, _CARRIED = "bucket", "carried id"


class _Property(NamedTuple):
    """A stored name with all that it means, which for a key field is that field and the id."""

    name: str
    meanings: tuple[Meaning, ...]
    inside: Callable[[], Iterable["_Property"]] = tuple


def known_as(element: Entity | Relationship | Field) -> str:
    """A design that was written by hand has no ids."""
    return element.id or element.name


def field_step(field: Field) -> str:
    return f"field {known_as(field)}"


class Paths:
    """The paths in an entity's documents: those of `root`, or else of any strategy at all."""

    def __init__(self, catalog: Catalog, entity: str, root: Node | None = None) -> None:
        self.catalog, self.graph, self.entity, self.root = catalog, catalog.graph, entity, root

    def meanings(self, path: Path) -> list[Meaning]:
        """None if there is no such path. Several where variants each have a field of that name."""
        for top in self._tops():
            if found := list(dict.fromkeys(_explain(top, path))):
                return found
        return []

    def find(self, meanings: list[Meaning], like: Path) -> Path | None:
        """The path with one of these meanings that is most `like` the given one."""

        def likeness(path: Path) -> tuple[int, ...]:
            same = sum(ours == theirs for ours, theirs in zip(path, like, strict=False))
            return path == like, len(path) == len(like), votes[path], same

        for top in map(list, self._tops({step for meaning in meanings for step in meaning[:1]})):
            votes = Counter(
                path for meaning in meanings for path in dict.fromkeys(_spell(top, meaning))
            )
            if votes:
                return max(votes, key=likeness)
        return None

    def _tops(self, first_steps: Container[str] = ()) -> Iterator[Iterable[_Property]]:
        """What may be at the top, in groups that are built only when their turn comes.

        Those with one of the `first_steps` lead, and then the likeliest: a bucket's `count` may
        also be the name of a field.
        """
        if self.root is not None:
            yield self._of_node(self.root)
            return
        catalog, entity, hops = self.catalog, self.entity, self.graph.hops_from[self.entity]
        if _BUCKET in first_steps:
            yield self._in_buckets()
        yield from (self._across(hop) for hop in hops if _hop_step(hop) in first_steps)
        own = self._of_slots(catalog.own(entity, top=True, needs_id=True).slots, entity)
        yield [*own, _Property(catalog.names.type, ((_TYPE,),))]
        yield from map(self._across, hops)
        yield self._shared_partition_key()
        yield self._carried()
        yield self._in_buckets()

    def _shared_partition_key(self) -> Iterator[_Property]:
        for down in self.catalog.colocatable(self.entity)[:1]:
            yield _Property(self.catalog.names.side(self.graph.back(down)).ids, ((_SHARED_KEY,),))

    def _carried(self) -> Iterator[_Property]:
        keys = ancestor_keys(self.catalog, self.entity) if self.catalog.target.partitioned else {}
        for way, key in keys.items():
            yield _Property(key.path[0], ((*map(_hop_step, way), _CARRIED),))

    def _in_buckets(self) -> Iterator[_Property]:
        for up in self.graph.owners[self.entity]:
            if up.relationship.kind == "one-to-many" and up.other != self.entity:
                documents = Documents(self.catalog)
                documents.choose(up.name, Choice(strategy="bucket"))
                yield from self._of_node(documents.document(self.entity))

    def _across(self, hop: Hop) -> Iterator[_Property]:
        """Every way of holding what is on the other side."""
        fields = tuple(field.name for field in self.graph.fields(hop.other))
        for holding in (Holding("ids"), Holding("ids", copies=fields, counted=hop.many)):
            yield from self._of_slots(self.catalog.held(hop, holding).slots, hop.source)
        if self.graph.is_owned(hop) and hop.many:
            sums = self.catalog.held(hop, Holding(summed=fields))
            yield from self._of_slots(sums.slots, hop.source)
        if hop.toward == "children":
            name = self.catalog.names.side(hop).objects
            yield _Property(name, ((_hop_step(hop),),), partial(self._housed, hop))

    def _housed(self, down: Hop) -> Iterator[_Property]:
        """What a child can hold inside its parent, a subset or a bucket."""
        catalog, child = self.catalog, down.other
        yield from self._of_slots(catalog.own(child, top=False, needs_id=True).slots, child)
        yield from self._of_slots(catalog.home_link_fields(self.graph.back(down)), child)
        yield from self._of_slots(catalog.link_fields(down, catalog.names.taken(child)), child)
        for hop in self.graph.hops_from[child]:
            yield from self._across(hop)

    def _of_node(self, node: Node) -> Iterator[_Property]:
        return self._of_slots(node.slots, node.entity, node.identity)

    def _of_slots(
        self, slots: Iterable[Slot], entity: str, identity: Slot | None = None
    ) -> Iterator[_Property]:
        for slot in slots:
            hop = slot.hop
            way = () if hop is None else (_hop_step(hop),)
            if hop and slot.node and slot.role is Role.BUCKET:
                # What is in a bucket is also what would be at the top of a document of its own.
                inside = (
                    partial(self._of_node, slot.node) if self.root else partial(self._housed, hop)
                )
                yield _Property(slot.name, ((_BUCKET, *way), ()), inside)
            elif slot.role is Role.ANCESTOR_ID:
                yield _Property(slot.name, ((*map(_hop_step, slot.way), _CARRIED),))
            elif slot.node is not None:
                yield _Property(slot.name, (way,), partial(self._of_node, slot.node))
            else:
                owner = hop.other if hop else entity
                meanings = tuple((*way, step) for step in self._steps(slot, owner, identity))
                yield _Property(slot.name, meanings, partial(self._inside, slot, owner))

    def _steps(self, slot: Slot, owner: str, identity: Slot | None) -> Iterator[str]:
        """What the value is, to the record that it is taken from."""
        if slot.role is Role.ID:
            is_extra = identity not in (None, slot) and slot.name != self.catalog.target.id_field
            yield _SHARED_KEY if is_extra else _ID
            yield from (field_step(f) for f in self.graph.identity(owner) if f.name == slot.source)
        elif slot.role is Role.REFERENCE:
            yield _ID
        elif slot.role is Role.TYPE and not slot.source:
            yield _TYPE
        elif slot.role in (Role.FIELD, Role.COPY, Role.LINK_FIELD, Role.TYPE) and slot.field:
            yield field_step(slot.field)
            variants = self.graph.entities[owner].variants
            if variants and slot.source == variants.discriminator:
                yield _DISCRIMINATOR
        elif slot.role is Role.SUM and slot.field:
            yield f"sum of {field_step(slot.field)}"
        else:
            yield slot.role.name

    def _inside(self, slot: Slot, owner: str) -> Iterator[_Property]:
        if slot.field is None:
            return iter(())
        key = self.graph.identity(owner)
        if slot.role in (Role.ID, Role.REFERENCE) and slot.field.fields and len(key) > 1:
            return (_Property(field.name, ((field_step(field),),)) for field in key)
        return self._members(slot.field)

    def _members(self, holder: Field) -> Iterator[_Property]:
        for field in members(holder, self.graph.shapes):
            # By name too, for a field whose shape is swapped for a similar one.
            meanings = (field_step(field),), (f"member {field.name}",)
            yield _Property(field.name, meanings, partial(self._members, field))


def _hop_step(hop: Hop) -> str:
    return f"{hop.toward} {known_as(hop.relationship)}"


def _explain(properties: Iterable[_Property], path: Path) -> Iterator[Meaning]:
    for found in (one for one in properties if one.name == path[0]):
        below = list(dict.fromkeys(_explain(found.inside(), path[1:]))) if path[1:] else [()]
        # Two meanings at every level of a deep path would multiply.
        for position, meaning in enumerate(found.meanings):
            yield from (meaning + rest for rest in (below[-1:] if position else below))


def _spell(properties: Iterable[_Property], wanted: Meaning) -> Iterator[Path]:
    for found in properties:
        for meaning in found.meanings:
            if meaning == wanted:
                yield (found.name,)
            elif meaning == wanted[: len(meaning)]:
                below = _spell(found.inside(), wanted[len(meaning) :])
                yield from ((found.name, *rest) for rest in below)
