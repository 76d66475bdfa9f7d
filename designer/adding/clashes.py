"""Changes an import so that it takes no name which a design stores, and breaks no pin."""

from collections.abc import Collection
from itertools import count

from designer import edits
from designer.adding.notes import Notes
from designer.design.graph import Graph, every_field, identity_of
from designer.design.identifiers import with_ids
from designer.design.model import Design, Entity, Relationship
from designer.design.operations import Include
from designer.design.pins import own_obstacle, pinned_choice
from designer.design.values import Toward, opposite
from designer.importers.choosing import without
from designer.importers.names import plain
from designer.layout.model import Layout
from designer.layout.names import Names, words
from designer.layout.slots import Role
from designer.text import quoted

# A field with one of these names would become what identifies its entity.
IDS = ("id", "_id")
_SIDES: tuple[Toward, ...] = ("parents", "children")


def references_of(layout: Layout, entity: str) -> dict[str, str]:
    """The name under which the entity would hold each relationship's ids, and that relationship."""
    names = layout.documents.catalog.names
    return {names.side(hop).ids: hop.name for hop in layout.graph.hops_from.get(entity, ())}


class Clashes:
    def __init__(self, layout: Layout, imported: Design, notes: Notes, complete: set[str]) -> None:
        """The `complete` entities mirror a collection, so what it stores goes before any name that
        Nestwise would derive."""
        self.complete = complete
        self.layout, self.graph, self.notes = layout, layout.graph, notes
        self.names = layout.documents.catalog.names
        self.imported = with_ids(imported)
        # What is stored beside each entity's fields: references, copies and counts.
        self.derived: dict[str, set[str]] = {name: set() for name in self.graph.entities}
        # Anything called like the field that tells a collection's kinds apart would displace it.
        self.type_field: set[str] = set()
        # The totals that reads answer beside each entity's fields.
        self.totals: dict[str, set[str]] = {}
        for place in layout.places():
            for slot in place.node.slots:
                if slot.role is Role.TYPE and not slot.source:
                    self.type_field.add(slot.name)
                elif place.node.kind == "entity" and (slot.hop or slot.name != slot.source):
                    self.derived[place.node.entity].add(slot.name)
        for name, derived in self.derived.items():
            for hop in self.graph.hops_from[name]:
                side = self.names.side(hop)
                derived |= {side.ids, side.objects, side.counter}
                derived |= {field.name for field in hop.relationship.fields}

        for name in complete:
            self.derived[name] = set(self.references(name))

        for operation in self.graph.design.operations:
            for name, item in self.graph.items(operation):
                if isinstance(item, Include):
                    self.totals.setdefault(name, set()).update(one.name for one in item.totals)

    def references(self, entity: str) -> dict[str, str]:
        found = references_of(self.layout, entity)
        if entity not in self.complete:
            return found
        stated = {hop.relationship.side(hop.toward).field for hop in self.graph.hops_from[entity]}
        return {name: link for name, link in found.items() if name in stated}

    def _update(self, element_id: str | None, **changes: object) -> None:
        """An edit carries a new name through the import's keys, copies and indexes."""
        edited = edits.update(self.imported, element_id or "", 0, **changes)
        self.imported = edits.carried(self.imported, edited).design

    def _entity(self, name: str) -> Entity:
        return next(entity for entity in self.imported.entities if entity.name == name)

    def rename_entity(self, name: str, to: str) -> None:
        if name != to:
            self.notes.places["entity", to] = self.notes.places["entity", name]
            self._update(self._entity(name).id, name=to)

    def name_as_ours(self, entities: dict[str, str]) -> None:
        """`entities`: the design's name for each imported entity that it has."""
        waiting = dict(entities)
        names = {entity.name for entity in self.imported.entities}
        for name in sorted(names & set(entities.values())):
            if entities.get(name) != name:  # another one is stored where the design's is
                free = _free(name, names | set(self.graph.entities))
                self.rename_entity(name, free)
                if name in waiting:
                    waiting[free] = waiting.pop(name)
                else:
                    self.notes.renamed("entity", name, f"The entity {name} is added as {free}.")
        for name, ours in waiting.items():
            self.rename_entity(name, ours)

    def spare_type_field(self) -> None:
        names = [entity.name for entity in self.imported.entities]
        for name in names:
            if self.names.style(words(name)) in self.type_field:
                free = _free(name, names)
                self.notes.renamed("entity", name, f"The entity {name} is added as {free}.")
                self.rename_entity(name, free)

    def resolve(self, known: Collection[str]) -> None:
        """`known`: the imported relationships that the design already has."""
        for pinned in self.graph.design.relationships:
            self._spare_pin(pinned, known)
        for entity in self.imported.entities:
            self._spell_fields_as_ours(entity)
        for entity in self.imported.entities:
            self._name_fields(entity)
        for link in self.imported.relationships:
            if link.name not in known:
                self._name_sides(link)
        for entity in self.imported.entities:
            self._spare_upserts(entity, known)

    def _spare_upserts(self, entity: Entity, known: Collection[str]) -> None:
        """An upsert could not create a record that needs something which it does not give."""
        operations = self.graph.operations_on.get(entity.name, ())
        if not (upsert := next((one for one in operations if one.kind == "upsert"), None)):
            return
        why = f"is added as optional, since {quoted(upsert.name)} does not set it."
        ours = {*self._declared(entity.name), *IDS, *self.references(entity.name)}
        for field in entity.fields:
            if field.required and field.default is None and field.name not in ours:
                self.notes.kept("entity", entity.name, f"{entity.name}.{field.name} {why}")
                if field in identity_of(self._entity(entity.name)):
                    self._update(entity.id, key=())  # The design's own key stays in any case.
                self._update(field.id, required=False)
        for link in self.imported.relationships:
            for toward in _SIDES:
                side, is_ours = link.side(toward), link.entity(opposite(toward)) == entity.name
                if is_ours and side.min and link.name not in known:
                    self.notes.kept("relationship", link.name, f"{link.name} {why}")
                    self._update(link.id, **{toward: side.replace(min=0)})

    def _spare_pin(self, pinned: Relationship, known: Collection[str]) -> None:
        """Some pinned strategies, such as a time series, allow the child no other relationship."""
        if not (choice := pinned_choice(self.graph, pinned)):
            return
        added = [
            link.name
            for link in self.imported.relationships
            if link.name not in known and pinned.child in (link.parent, link.child)
        ]
        another = pinned.model_copy(update={"name": f"{pinned.name} again"})
        trial = self.graph.design.model_copy(update={"relationships": (pinned, another)})
        if added and own_obstacle(Graph(trial), pinned, choice):
            why = f"the pin on {quoted(pinned.name)} allows {pinned.child} no other relationship"
            for name in added:
                self.notes.kept("relationship", name, f"{name} is left a plain field: {why}.")
            self.imported = with_ids(without(self.imported, relationships=added))

    def _declared(self, entity: str) -> set[str]:
        ours = self.graph.every_field(entity) if entity in self.graph.entities else ()
        return {field.name for field in ours}

    def _spell_fields_as_ours(self, entity: Entity) -> None:
        """`Title`, `created_at` and `Id` are the design's `title`, `createdAt` and id."""
        if entity.name not in self.graph.entities:
            return
        ours = self._declared(entity.name)
        theirs = dict.fromkeys(field.name for field in every_field(entity))
        free = {plain(name): name for name in ("id", *sorted(ours - {"_id"})) if name not in theirs}
        for name in theirs:
            if name not in ours and name not in IDS and (ours_too := free.pop(plain(name), "")):
                text = f"{entity.name}.{name} is taken to be the design’s {quoted(ours_too)}."
                self.notes.kept("entity", entity.name, text)
                self._rename_field(entity, name, ours_too)

    def _rename_field(self, entity: Entity, name: str, to: str) -> None:
        # Several subtypes may have it, and a discriminator need not be declared as a field.
        for field in every_field(entity):
            if field.name == name and field.id:
                self._update(field.id, name=to)
        variants = self._entity(entity.name).variants
        if variants and variants.discriminator == name:
            self._update(entity.id, variants=variants.replace(discriminator=to))

    def _name_fields(self, entity: Entity) -> None:
        ours = self.graph.entities.get(entity.name)
        # A `unique` group names fields and relationships alike, so the two must differ.
        grouped = {name for group in ours.unique for name in group} if ours else set()
        blocked = self.derived.get(entity.name, set()) | self.type_field | grouped
        blocked |= self.totals.get(entity.name, set())
        blocked -= {*self._declared(entity.name), *IDS, *self.references(entity.name)}
        names = dict.fromkeys(field.name for field in every_field(entity))
        for name in filter(blocked.__contains__, names):
            free = _free(self.names.style((*words(entity.name), *words(name))), {*blocked, *names})
            self.notes.renamed("entity", entity.name, f"{entity.name}.{name} is added as {free}.")
            self._rename_field(entity, name, free)

    def _name_sides(self, link: Relationship) -> None:
        for toward in _SIDES:
            entity, side = link.entity(opposite(toward)), link.side(toward)
            taken = self.type_field | self.derived.get(entity, set()) | self._declared(entity)
            if side.field in taken:
                text = f"{link.name} is stored under a derived name, not as {entity}.{side.field}."
                self.notes.renamed("relationship", link.name, text)
                self._update(link.id, **{toward: side.replace(field=None)})
        names = [field.name for field in link.fields]
        for field in link.fields:
            if field.name in self.type_field:
                free = _free(self.names.style((*words(link.name), *words(field.name))), names)
                text = f"{link.name}.{field.name} is added as {free}."
                self.notes.renamed("relationship", link.name, text)
                self._update(field.id, name=free)

    def with_copies_spared(self, both: Design) -> Design:
        """A new relationship's derived names would go before those of the design's copies."""
        graph, links = Graph(both), list(both.relationships)
        names = Names(graph, self.names.reserved)
        for position in range(len(self.graph.relationships), len(links)):
            for toward in _SIDES:
                link = links[position]
                hop = graph.hop(link.name, toward)
                derived = self.derived.get(hop.source, set()) - {""}
                if derived and not derived.isdisjoint(names.side(hop)[1:]):
                    side = link.side(toward).replace(named_after="relationship")
                    links[position] = link.replace(**{toward: side})
        return both.model_copy(update={"relationships": tuple(links)})


def _free(wish: str, taken: Collection[str]) -> str:
    """The same on a second import, which then finds what the first one added."""
    numbered = (f"{wish}{number}" for number in count(2))
    return next(name for name in numbered if name not in taken) if wish in taken else wish
