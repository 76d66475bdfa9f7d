"""The documents that a set of choices gives, worked out as they are asked for.

The search changes one choice at a time, so this keeps track of what a change touches: whoever
reads something leaves its key in `touched`, and `choose` returns the keys that it made stale.
A key is an entity's name, a `Hop.key`, or a name after `COLOCATED`. `fingerprints` tells whether
a key is as it once was.
"""

from collections import defaultdict
from dataclasses import replace
from functools import lru_cache
from weakref import proxy

from designer import limits
from designer.design.fields import Field
from designer.design.graph import Hop
from designer.design.storage import Choice
from designer.layout.catalog import COUNTER, Catalog, NodePart, part
from designer.layout.fingerprints import addable
from designer.layout.holdings import NOTHING, HeldSide, Holding
from designer.layout.keys import OWN_ID, Key
from designer.layout.names import unused, words
from designer.layout.slots import Node, Role, Slot

# What stands at the top of a kind of document: an entity, or the hop to the children of a
# relationship that is stored as pairs.
Store = str | Hop

# Most who read a parent do not mind which children share its container. No name holds a line break.
COLOCATED = "\n"
_HOUSED = ("inside", "bucketed")
SECONDS = Field(type="int", min=-1, max=2**31 - 1)


@lru_cache(maxsize=limits.ENTITIES)
def _constant(label: str) -> Field:
    return Field(type="string", enum=(label,))


class _Fingerprints(dict[str, int]):
    """Taken on demand. No cycle, so that a revision's memory is freed without the collector."""

    def __init__(self, documents: "Documents") -> None:
        self._documents: Documents = proxy(documents)

    def __missing__(self, key: str) -> int:
        self[key] = taken = self._documents._fingerprint(key)
        return taken


class Documents:
    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self.graph = catalog.graph
        self.choices: dict[str, Choice] = {}
        self.own_keys: dict[str, Key] = {}
        self.touched: set[str] = set()
        self.fingerprints: dict[str, int] = _Fingerprints(self)
        # For each entity, a fingerprint of the choices for all its relationships.
        self.choices_at: dict[str, int] = defaultdict(int)
        self._chosen: dict[Hop, int] = {}
        self._holdings: dict[Hop, Holding] = {}
        # The same, by entity, without what changes nothing in its documents.
        self._active: dict[str, dict[Hop, Holding]] = {name: {} for name in self.graph.entities}
        self._homes: dict[str, Hop] = {}
        self._partitions: dict[str, Hop] = {}
        self._named: dict[str, int] = dict.fromkeys(self.graph.entities, 0)
        self._nodes: dict[Store, Node] = {}
        # So that a change beside one of an entity's many children does not redo them all.
        self._nests: dict[tuple[Hop, Holding], tuple[object, NodePart]] = {}
        self._colocated: dict[str, list[Hop]] = {}
        self._ranks = {name: rank for rank, name in enumerate(self.graph.relationships)}

    def copy(self) -> "Documents":
        twin = Documents(self.catalog)
        twin.choices = {name: self.choices[name] for name in self.graph.relationships}
        twin.own_keys = self.own_keys.copy()
        twin.fingerprints.update(self.fingerprints)
        twin.choices_at.update(self.choices_at)
        twin._chosen = self._chosen.copy()
        twin._holdings = self._holdings.copy()
        twin._active = {name: held.copy() for name, held in self._active.items()}
        twin._homes = self._homes.copy()
        twin._partitions = self._partitions.copy()
        twin._named = self._named.copy()
        return twin

    def take_over(self, earlier: "Documents") -> None:
        """The nodes that are as they were in an earlier revision."""
        for store, node in earlier._nodes.copy().items():
            key = store if isinstance(store, str) else store.key
            if self.fingerprints[key] == earlier.fingerprints[key]:
                self._nodes[store] = node

    def choose(self, relationship: str, choice: Choice | None) -> set[str]:
        down = self.graph.hop(relationship, "children")
        sides, chosen = self.catalog.placing(down, choice)
        stale = {down.key}
        self._nodes.pop(down, None)
        self.fingerprints.pop(down.key, None)
        if choice is None:
            self.choices.pop(relationship, None)
        else:
            self.choices[relationship] = choice
        change, self._chosen[down] = chosen - self._chosen.get(down, 0), chosen
        for side in sides:
            self.choices_at[side.hop.source] += change
            if side.held != self._holdings.get(side.hop, NOTHING):
                self._hold(side, stale)
        return stale

    def set_key(self, entity: str, key: Key) -> set[str]:
        """The key to use while no parent partitions the entity."""
        stale: set[str] = set()
        self._spoil(entity, stale, colocated_too=True)
        self.own_keys[entity] = key
        return stale

    def _hold(self, side: HeldSide, stale: set[str]) -> None:
        hop, new, shown = side
        entity, old = hop.source, self._holdings.get(hop, NOTHING)
        self._holdings[hop] = new
        named_before = self._named[entity] > 0
        self._named[entity] += new.named - old.named
        if shown == self._active[entity].get(hop):
            if named_before != (self._named[entity] > 0) and entity in self._homes:
                self._spoil(entity, stale)
            return
        housed, moved = new.kind in _HOUSED, old.partitioned != new.partitioned
        self._spoil(entity, stale, colocated_too=moved or housed or old.kind in _HOUSED)
        if shown is None:
            del self._active[entity][hop]
        else:
            self._active[entity][hop] = shown
        ups = (hop, self._partitions.get(entity, hop)) if old.partitioned or new.partitioned else ()
        before = {up.other: self._colocated_hops(up.other) for up in ups}
        for claims, claimed in ((self._homes, housed), (self._partitions, new.partitioned)):
            if claimed:
                claims[entity] = hop
            elif claims.get(entity) is hop:
                del claims[entity]
        for owner, colocated in before.items():
            self._relist(owner, colocated, stale)

    def _relist(self, owner: str, before: list[Hop], stale: set[str]) -> None:
        del self._colocated[owner]
        if (colocated := self._colocated_hops(owner)) != before:
            stale.add(COLOCATED + owner)
            self.fingerprints.pop(COLOCATED + owner, None)
            if not (colocated and before):
                self._spoil(owner, stale)

    def _spoil(self, entity: str, stale: set[str], *, colocated_too: bool = False) -> None:
        """Forgets the nodes of an entity, and of those that contain or repeat it."""
        spoiled = [entity]
        for name in spoiled:
            for hop in self.graph.owners[name]:
                kind = self._holdings.get(self.graph.back(hop), NOTHING).kind
                if kind in ("embed", "subset") and hop.other not in spoiled:
                    spoiled.append(hop.other)
        if colocated_too and self.catalog.target.partitioned:
            spoiled += [hop.other for hop in self._colocated_hops(entity)]
        for name in spoiled:
            self._nodes.pop(name, None)
            self.fingerprints.pop(name, None)
        stale.update(spoiled)

    def _fingerprint(self, key: str) -> int:
        """Of all that the design and the choices have made of one key."""
        fixed, whole = self.catalog.fingerprints.fixed, self.catalog.fingerprints.whole
        if key[0] == COLOCATED:
            return hash((key, *(self._colocated_hops(key[1:]) if key[1:] in self._active else ())))
        if key not in self._active:
            return hash((fixed.get(key), self.choices.get(key[1:])))
        holdings = 0
        for hop, held in self._active[key].items():
            inside: object = held.copies and whole[hop.other]
            if held.kind == "embed":
                inside = self.fingerprints[hop.other]
            elif held.kind == "subset":
                inside = fixed[hop.other], *map(self._copied, self._carried(hop, held))
            holdings += addable(hop, held, inside)
        touched, self.touched = self.touched, set()
        sharing = self.catalog.target.partitioned and (
            self.container_owner(key),
            self._has_colocated(key),
        )
        self.touched = touched
        is_named = key in self._homes and self._named[key] > 0
        return hash((fixed[key], holdings, is_named, self.own_keys.get(key, OWN_ID), sharing))

    def _carried(self, hop: Hop, held: Holding) -> tuple[tuple[Hop, Holding | None], ...]:
        carried = self.catalog.demand.subset(hop, held.size).carried
        return tuple((inner, self._active[hop.other].get(inner)) for inner in carried)

    def _copied(self, carried: tuple[Hop, Holding | None]) -> object:
        hop, held = carried
        return held, held and held.copies and self.catalog.fingerprints.whole[hop.other]

    def choice(self, hop: Hop) -> Choice:
        self.touched.add(hop.key)
        return self.choices[hop.name]

    def holding(self, hop: Hop) -> Holding:
        self.touched.add(hop.key)
        return self._holdings.get(hop, NOTHING)

    def holdings(self, entity: str) -> dict[Hop, Holding]:
        """The holdings that show in the entity's documents."""
        self.touched.add(entity)
        return self._active[entity]

    def is_linked(self, hop: Hop) -> bool:
        """Whether the relationship is stored as a collection of pairs."""
        self.touched.add(hop.key)
        return hop.name in self.choices and self.choices[hop.name].strategy == "link"

    def home(self, entity: str) -> Hop | None:
        """The hop to the parent that the entity is stored in, or in the buckets of."""
        self.touched.add(entity)
        return self._homes.get(entity)

    def is_bucketed(self, entity: str) -> bool:
        home = self.home(entity)
        return home is not None and self._holdings[home].kind == "bucketed"

    def store(self, entity: str) -> str:
        """The entity at the top of the documents that this one is stored in."""
        while (home := self.home(entity)) and self._holdings[home].kind == "inside":
            entity = home.other
        return entity

    def count(self, store: Store) -> float:
        """How many documents there are."""
        if isinstance(store, Hop):
            return self.graph.pairs(store.name)
        home = self.home(store)
        if home is None:
            return self.graph.count(store)
        each = self.graph.average(self.graph.back(home))
        return self.graph.count(store) / max(self._bucket_fill(home), min(each, 1), 1e-9)

    def _bucket_fill(self, home: Hop) -> float:
        """Children per bucket: all of a parent's buckets are full but the last."""
        each, size = self.graph.average(self.graph.back(home)), self._holdings[home].size
        return each / max(1, each / size + (size - 1) / (2 * size))

    def key(self, store: Store) -> Key:
        if isinstance(store, Hop):
            return self.catalog.parent_key(self.graph.back(store), self.pair_names(store)[0])
        if home := self.home(store):
            return self.catalog.parent_key(home, self.bucket_parent_name(home))
        if hop := self._partitions.get(store):
            return Key("parent", (self.catalog.names.side(hop).ids,), hop)
        return self.own_keys.get(store, OWN_ID)

    def _colocated_hops(self, entity: str) -> list[Hop]:
        if entity not in self._colocated:
            self._colocated[entity] = [
                hop
                for hop in self.catalog.colocatable(entity)
                if self._partitions.get(hop.other) is self.graph.back(hop)
            ]
        return self._colocated[entity]

    def _has_colocated(self, entity: str) -> bool:
        may_be = self.catalog.target.partitioned and not self.home(entity)
        return may_be and bool(self._colocated_hops(entity)) and self.key(entity) == OWN_ID

    def colocated(self, entity: str) -> list[Hop]:
        """The hops to the children that share this entity's container and partition."""
        if not self._has_colocated(entity):
            return []
        self.touched.add(COLOCATED + entity)
        return self._colocated_hops(entity)

    def container_owner(self, store: Store) -> Store:
        """The store whose container this one is in: its parent's if colocated, else its own."""
        if isinstance(store, str):
            self.touched.add(store)
            if hop := self._partitions.get(store):
                is_welcome = self.graph.back(hop) in self.catalog.colocatable(hop.other)
                if is_welcome and self._has_colocated(hop.other):
                    return hop.other
        return store

    def document(self, store: Store) -> Node:
        self.touched.add(store if isinstance(store, str) else store.key)
        if store not in self._nodes:
            touched, self.touched = self.touched, set()
            self._nodes[store] = self._pair(store) if isinstance(store, Hop) else self._node(store)
            self.touched = touched
        return self._nodes[store]

    def record(self, entity: str) -> Node:
        """The node where an entity lives, at whatever depth."""
        node = self.document(entity)
        return node if node.kind == "entity" else node.slots[-1].node or node

    def _node(self, entity: str) -> Node:
        catalog, home = self.catalog, self._homes.get(entity)
        needs_id = home is None or self._named[entity] > 0 or entity in self.graph.addressed
        own = catalog.own(entity, top=home is None, needs_id=needs_id)
        parts = [own if home else self._top(entity, own)]
        if home is not None and home.relationship.fields:
            parts.append(part(catalog.home_link_fields(home)))
        held = self._active[entity]
        hops = sorted(held, key=lambda hop: (self._ranks[hop.name], hop.toward))
        parts += [catalog.held(hop, held[hop]) for hop in hops]
        parts += [self._nest(h, held[h]) for h in hops if held[h].kind in ("embed", "subset")]
        node = catalog.node("entity", entity, *parts)
        return self._bucket(home, node) if home and held[home].kind == "bucketed" else node

    def _top(self, entity: str, own: NodePart) -> NodePart:
        """Adds what a shared container needs: a type, the common key, and ids that cannot clash."""
        catalog = self.catalog
        has_colocated, is_colocated = (
            self._has_colocated(entity),
            self.container_owner(entity) != entity,
        )
        shares = has_colocated or is_colocated or entity in catalog.shared_collections
        if not shares and self.key(entity).kind != "constant":
            return own
        slots = list(own.slots)
        label = catalog.names.labels[entity]
        if is_colocated and slots[0] is not own.identity:
            slots[0] = replace(slots[0], value=f"{label}:")
        declared = catalog.declared_type(entity)
        if declared is not None and declared.field is not None and declared in slots:
            value = str(declared.field.enum[0])
            slots[slots.index(declared)] = replace(declared, role=Role.TYPE, value=value)
        else:
            field = _constant(label)
            slots.insert(1, catalog.slot(catalog.names.type, Role.TYPE, field=field, value=label))
        if has_colocated:
            name = catalog.names.side(self.graph.back(catalog.colocatable(entity)[0])).ids
            if all(slot.name != name for slot in slots):
                slots.insert(2, catalog.id_slot(name, entity))
        return part([*slots, *self._expiry(entity)], own.identity)

    def _expiry(self, entity: str) -> list[Slot]:
        """A time to live for each document, where one for the container would delete others'."""
        catalog = self.catalog
        name, life = catalog.target.expiry_field, catalog.override(entity).ttl
        lives = (
            catalog.override(sharer).ttl for sharer in catalog.shared_collections.get(entity, ())
        )
        if not name or not life or all(one and one.seconds == life.seconds for one in lives):
            return []
        return [catalog.slot(name, Role.EXPIRY, field=SECONDS, value=str(life.seconds))]

    def _nest(self, hop: Hop, held: Holding) -> NodePart:
        inside = self.document(hop.other) if held.kind == "embed" else self._carried(hop, held)
        known = self._nests.get((hop, held))
        if known is None or known[0] != inside:
            known = self._nests[hop, held] = (inside, part([self._nested(hop, held)]))
        return known[1]

    def _nested(self, hop: Hop, held: Holding) -> Slot:
        catalog, name = self.catalog, self.catalog.names.side(hop).objects
        if held.kind == "embed":
            return catalog.across(hop, name, Role.EMBEDDED, node=self.document(hop.other))
        shape = catalog.demand.subset(hop, held.size)
        variants = self.graph.entities[hop.other].variants
        own = catalog.own(hop.other, top=False, needs_id=True)
        slots = [
            slot if slot.role is Role.ID else replace(slot, role=Role.COPY)
            for slot in own.slots
            if shape.fields is None
            or slot.role is Role.ID
            or slot.source in shape.fields
            or (variants is not None and slot.source == variants.discriminator)
        ]
        parts = [part(slots, own.identity)]
        for carried in shape.carried:
            if (inner := self._holdings.get(carried, NOTHING)).kind == "ids":
                parts.append(catalog.held(carried, inner))
        taken = catalog.names.taken(hop.other) | {s.name for one in parts for s in one.slots}
        parts.append(part(catalog.link_fields(hop, taken)))
        return catalog.across(
            hop,
            name,
            Role.SUBSET,
            node=catalog.node("subset", hop.other, *parts),
            order=shape.order,
            least=min(hop.least, held.size),
            average=min(self.graph.average(hop), held.size),
            most=min(hop.most or held.size, held.size),
        )

    def _document_id(self) -> Slot:
        field, _ = self.catalog.target.document_id_type(())
        return self.catalog.slot(self.catalog.target.id_field, Role.DOCUMENT_ID, field=field)

    def _end(self, hop: Hop, name: str) -> Slot:
        one = {"many": False, "least": 1, "most": 1, "required": True, "nullable": False}
        field, as_text = self.catalog.reference_type(hop.other)
        return self.catalog.slot(
            name, Role.REFERENCE, 1, field=field, as_text=as_text, hop=hop, **one
        )

    def bucket_parent_name(self, home: Hop) -> str:
        return self.catalog.names.side(home).ids

    def _bucket(self, home: Hop, item: Node) -> Node:
        catalog, down = self.catalog, self.graph.back(home)
        slots = [self._document_id(), self._end(home, self.bucket_parent_name(home))]
        taken = {slot.name for slot in slots} | catalog.target.reserved_fields
        slots.append(catalog.slot(unused("count", taken), Role.BUCKET_COUNT, field=COUNTER))
        if time := catalog.demand.time_field(home.source):
            for word, role in (("first", Role.BUCKET_FIRST), ("last", Role.BUCKET_LAST)):
                name = unused(catalog.names.style((word, *words(time))), taken)
                slots.append(catalog.slot(name, role, field=Field(type="date"), source=time))
        name = unused(catalog.names.side(down).objects, taken)
        shape = {"average": self._bucket_fill(home), "most": self._holdings[home].size}
        slots.append(
            catalog.across(down, name, Role.BUCKET, node=item, required=True, least=0, **shape)
        )
        return catalog.node("bucket", home.source, part(slots))

    def pair_names(self, down: Hop) -> tuple[str, str]:
        """What a link document calls its parent and its child."""
        style = self.catalog.names.style
        names = [style((*words(entity), "id")) for entity in (down.source, down.other)]
        if names[0] == names[1]:
            names = [style(("parent", "id")), style(("child", "id"))]
        return names[0], names[1]

    def _pair(self, down: Hop) -> Node:
        parent, child = self.pair_names(down)
        slots = [
            self._document_id(),
            self._end(self.graph.back(down), parent),
            self._end(down, child),
        ]
        taken = {slot.name for slot in slots} | self.catalog.target.reserved_fields
        return self.catalog.node("link", "", part(slots + self.catalog.link_fields(down, taken)))
