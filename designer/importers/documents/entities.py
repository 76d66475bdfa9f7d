"""Turns profiled collections into entities."""

from dataclasses import replace

from designer.importers.choosing import all_fields
from designer.importers.documents.collection import COSMOS_PROPERTIES, CollectionProfile
from designer.importers.documents.fields import FieldMaker
from designer.importers.documents.offers import Offers, Wanted
from designer.importers.documents.references import is_identifying
from designer.importers.documents.relationships import Holder, Linker
from designer.importers.draft import Data, Draft
from designer.importers.names import entity_name
from designer.importers.report import EnumGuess
from designer.text import counted, listed


def add_collections(
    collections: list[CollectionProfile], draft: Draft, enums: Wanted
) -> list[Data]:
    """The entity made for each collection."""
    return _Entities(collections, draft, enums).add()


def _cosmos_properties(holder: Holder) -> list[str]:
    present = [name for name in COSMOS_PROPERTIES if name in holder.node.members]
    return present if holder.is_top and len(present) >= 2 else []


def _make_optional(field: Data) -> None:
    field.pop("required", None)
    for inner in field.get("fields", ()):
        _make_optional(inner)


class _Entities:
    def __init__(self, collections: list[CollectionProfile], draft: Draft, enums: Wanted) -> None:
        self.draft, self.offers = draft, Offers(draft.report, enums)
        self.tops = [self._top(collection) for collection in collections]
        self.linker = Linker(self.tops, draft)
        if any(map(_cosmos_properties, self.tops)):
            draft.target = "cosmos"

    def add(self) -> list[Data]:
        while self.linker.pending:
            self._fill(self.linker.pending.popleft())
        for holder in self.tops:
            self._identify(holder)
        self.linker.pair_two_way_links()
        return [holder.entity for holder in self.tops]

    def _top(self, collection: CollectionProfile) -> Holder:
        origin = f"{counted(collection.count, 'document')} of {collection.name}"
        entity = self.draft.add_entity([entity_name(collection.name)], collection.place, origin)
        entity["count"] = collection.total or collection.count
        self.draft.keep_collection_name(entity["name"], collection.name)
        self.draft.allow_unknown_fields = True
        if collection.is_sample:
            topic = "Required fields, types and subtypes judged from a sample"
            self.draft.report.note("guessed", topic, collection.place, origin)
        return Holder(entity, collection.root, collection)

    def _fill(self, holder: Holder) -> None:
        entity, collection = holder.entity, holder.collection
        entity["observed"] = True
        # A sample may miss a rare value, and the validator would then refuse stored documents.
        offers = None if collection.is_sample else self.offers
        maker = FieldMaker(entity["name"], collection.place, self.draft, offers)
        system = self._system_properties(holder)
        names = [
            name
            for name, member in holder.node.members.items()
            if name not in system and not self.linker.takes(holder, name, member)
        ]
        key = collection.discriminator or ""
        kinds = tuple(collection.variants) if holder.is_top and key in names else ()
        has_subtypes = bool(kinds) and self.offers.offer(
            EnumGuess(entity["name"], (key,), kinds, is_subtypes=True)
        )
        # Enums are judged from all documents together, so that no offer depends on another.
        entity["fields"] = maker.members(holder.node, names)
        if has_subtypes:
            self._split_into_subtypes(holder, names, key, replace(maker, may_offer=False))
        if holder.is_top and collection.always_present is not None:
            for field in all_fields(entity):
                if field["name"] not in (*collection.always_present, key):
                    _make_optional(field)

    def _split_into_subtypes(
        self, holder: Holder, names: list[str], key: str, maker: FieldMaker
    ) -> None:
        entity, variants = holder.entity, holder.collection.variants
        shared = [
            name
            for name in names
            if name in ("_id", "id") or all(name in group.members for group in variants.values())
        ]
        entity["fields"] = maker.members(holder.node, [name for name in shared if name != key])
        entity["fields"].insert(
            shared.index(key), {"name": key, "type": "string", "required": True}
        )
        cases = [
            {
                "name": value,
                "fields": maker.members(
                    group, [n for n in names if n in group.members and n not in shared]
                ),
            }
            for value, group in variants.items()
        ]
        entity["variants"] = {"discriminator": key, "cases": cases}
        sizes = listed(f"{value} ({group.count:,})" for value, group in variants.items())
        text = f"{entity['name']}.{key}: {sizes}"
        self.draft.report.note("guessed", "Subtypes told apart by a field", maker.place, text)

    def _system_properties(self, holder: Holder) -> list[str]:
        if not (present := _cosmos_properties(holder)):
            return []
        text = f"{holder.entity['name']}: {listed(present)}"
        self.draft.report.note(
            "ignored", "Cosmos DB system properties", holder.collection.place, text
        )
        return present

    def _identify(self, holder: Holder) -> None:
        """References hold the key's value, and `_id` stays whatever it is today."""
        entity, members = holder.entity, holder.node.members
        declared = {field["name"] for field in entity["fields"]}
        key = self.linker.referred_key(holder.collection)
        if key != "_id" and key in declared:
            entity["key"] = [key]
        elif "_id" not in members and is_identifying(members.get("id"), holder.size):
            entity["key"] = ["id"]
        is_cosmos_item = entity.get("key") == ["id"] and "_etag" in members
        if "_id" not in members and ("key" in entity or "id" in members) and not is_cosmos_item:
            entity["fields"].append({"name": "_id", "type": "objectId"})
        for position, field in enumerate(entity["fields"]):
            if field["name"] != "_id" or "_id" not in members:
                continue
            if {"array", "any"} & set(field["type"]):
                entity["fields"][position] = {"name": "_id", "type": "any"}
            elif not field["required"]:  # MongoDB will give the others an id of its own
                field["type"] = [*field["type"], "objectId"]
