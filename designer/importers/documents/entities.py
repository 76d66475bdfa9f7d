"""Turns profiled collections into entities, and records how their relationships are stored."""

from collections import deque
from dataclasses import dataclass

from designer import limits
from designer.importers.documents.collection import Collection
from designer.importers.documents.fields import FieldMaker, kinds
from designer.importers.documents.profile import Node
from designer.importers.documents.references import Target, best_target, is_identifying, targets
from designer.importers.draft import Data, Draft, rounded
from designer.importers.names import entity_name, is_usable, link_name, role, words
from designer.text import counted, listed, quoted

_COSMOS_PROPERTIES = ("_rid", "_self", "_etag", "_attachments", "_ts", "_lsn")


@dataclass
class _Holder:
    """An entity with the profile of its instances: documents, or objects inside them."""

    entity: Data
    node: Node
    collection: Collection
    may_link: bool = True

    @property
    def is_top(self) -> bool:
        return self.node is self.collection.root

    @property
    def size(self) -> int:
        return self.node.types["object"]


def add_collections(collections: list[Collection], draft: Draft, enums: bool) -> list[Data]:
    """The entity made for each collection."""
    return _Entities(collections, draft, enums).add()


class _Entities:
    def __init__(self, collections: list[Collection], draft: Draft, enums: bool) -> None:
        self.draft, self.enums = draft, enums
        self.tops = {id(collection): self._top(collection) for collection in collections}
        self.targets = [target for collection in collections for target in targets(collection)]
        self.referred_by: dict[int, Target] = {}
        self.pending = deque(self.tops.values())
        self.links: list[Data] = []

    def add(self) -> list[Data]:
        while self.pending:
            self._fill(self.pending.popleft())
        for holder in self.tops.values():
            self._identify(holder)
        self._pair_two_way_links()
        return [holder.entity for holder in self.tops.values()]

    def _top(self, collection: Collection) -> _Holder:
        origin = f"{counted(collection.count, 'document')} of {collection.name}"
        entity = self.draft.add_entity([entity_name(collection.name)], collection.place, origin)
        entity["count"] = collection.total or collection.count
        self.draft.keep_collection_name(entity["name"], collection.name)
        self.draft.allow_unknown_fields = True
        return _Holder(entity, collection.root, collection)

    def _guess(self, holder: _Holder, topic: str, text: str) -> None:
        self.draft.report.note("guessed", topic, holder.collection.place, text)

    def _fill(self, holder: _Holder) -> None:
        entity, collection = holder.entity, holder.collection
        # A sample may miss a rare value, and the validator would then refuse stored documents.
        enums = self.enums and not collection.is_sample
        maker = FieldMaker(entity["name"], collection.place, self.draft.report, enums)
        system = self._system_properties(holder)
        names = [
            name
            for name, member in holder.node.members.items()
            if name not in system and not self._becomes_relationship(holder, name, member)
        ]
        variants = collection.variants if holder.is_top and self.enums else {}
        if not variants or collection.discriminator not in names:
            entity["fields"] = maker.members(holder.node, names)
            return
        key = collection.discriminator
        groups = variants.values()
        shared = [
            name
            for name in names
            if name in ("_id", "id") or all(name in group.members for group in groups)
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
        self._guess(holder, "Subtypes told apart by a field", f"{entity['name']}.{key}: {sizes}")

    def _system_properties(self, holder: _Holder) -> list[str]:
        present = [name for name in _COSMOS_PROPERTIES if name in holder.node.members]
        if not holder.is_top or len(present) < 2:
            return []
        self.draft.target = "cosmos"
        text = f"{holder.entity['name']}: {listed(present)}"
        self.draft.report.note(
            "ignored", "Cosmos DB system properties", holder.collection.place, text
        )
        return present

    def _becomes_relationship(self, holder: _Holder, name: str, node: Node) -> bool:
        if not (holder.may_link and is_usable(name)) or (holder.is_top and name in ("_id", "id")):
            return False
        if kinds(node) != ["array"]:
            if kinds(node) == ["object"]:
                return self._holds_reference(holder, name, node) and self._embed(
                    holder, name, node, node
                )
            return self._refer_to_one(holder, name, node)
        items = node.items
        if items is None or node.types["null"] or items.types["null"]:
            return False
        if kinds(items) == ["object"]:
            return self._embed(holder, name, node, items)
        return self._refer_to_many(holder, name, node, items)

    def _match(self, holder: _Holder, name: str, node: Node) -> Target | None:
        if words(name) == ["id"] and not holder.is_top:
            name = holder.entity["name"]
        return best_target(name, node, holder.collection, self.targets)

    def _holds_reference(self, holder: _Holder, name: str, node: Node) -> bool:
        """Whether an object is a reference with some copied fields, such as {_id, title}."""
        return not node.types["null"] and any(
            best_target(name, node.members[key], holder.collection, self.targets)
            for key in ("_id", "id")
            if key in node.members
        )

    def _target(self, holder: _Holder, name: str, node: Node) -> Data | None:
        """The entity that these values refer to, if a relationship can store them as they are."""
        if (target := self._match(holder, name, node)) is None:
            return None
        entity = self.tops[id(target.collection)].entity
        text = f"{holder.entity['name']}.{name} → {entity['name']}.{target.key}"
        if (kinds(node), kinds(target.node)) != (["int"], ["long"]) and kinds(node) != kinds(
            target.node
        ):
            problem = f"it holds {listed(kinds(node), 'or')}, not {kinds(target.node)[0]}"
        elif (used := self.referred_by.setdefault(id(target.collection), target)) is not target:
            problem = f"other references use {quoted(used.key)}"
        else:
            self._guess(holder, "Relationships guessed from matching values", text)
            return entity
        topic = "Likely references, kept as plain fields"
        self.draft.report.note("skipped", topic, holder.collection.place, f"{text}: {problem}.")
        return None

    def _link(self, holder: _Holder, name: str, link: Data) -> bool:
        owner = holder.entity["name"]
        wish = link_name(owner, *(role(name) or [link["parent"]]))
        if wish in holder.node.members:
            wish += "Link"
        place = holder.collection.place
        self.links.append(self.draft.add_relationship(wish, link, place, f"{owner}.{name}"))
        return True

    def _refer_to_one(self, holder: _Holder, name: str, node: Node) -> bool:
        if (parent := self._target(holder, name, node)) is None:
            return False
        share = (node.count - node.types["null"]) / holder.size
        need = {"min": 1} if share == 1 else {"avg": min(0.99, rounded(share))}
        average = rounded(holder.entity["count"] * share / parent["count"])
        link = {
            "parent": parent["name"],
            "child": holder.entity["name"],
            "children": {"avg": average, "seen": max(node.values.values())},
            "parents": {"field": name} | need,
        }
        return self._link(holder, name, link | {"stored_as": "parent_ref", "inferred": True})

    def _refer_to_many(self, holder: _Holder, name: str, node: Node, items: Node) -> bool:
        if (child := self._target(holder, name, items)) is None:
            return False
        average = items.count / holder.size
        shared = max(items.values.values())
        link = {
            "parent": holder.entity["name"],
            "child": child["name"],
            "kind": "many-to-many",
            "children": {"field": name, "avg": rounded(average), "seen": node.longest},
            "parents": {
                "avg": rounded(holder.entity["count"] * average / child["count"]),
                "seen": shared,
            },
        }
        return self._link(holder, name, link | {"stored_as": "child_refs", "inferred": True})

    def _embed(self, holder: _Holder, name: str, node: Node, objects: Node) -> bool:
        """Sub-documents as a child entity, unless their `id` could not serve as its identity."""
        if not objects.members or objects.depth >= limits.FIELD_NESTING:
            return False
        ids = [objects.members[key] for key in ("_id", "id") if key in objects.members]
        refers = (
            bool(ids) and best_target(name, ids[0], holder.collection, self.targets) is not None
        )
        is_shared = bool(ids) and not refers and not is_identifying(ids[0], objects.count)
        if ids and (ids[0].count < objects.count or ids[0].types["null"] or not ids[0].values):
            return False
        if is_shared and (len(ids[0].values) <= node.longest or len(kinds(ids[0])) > 1):
            return False  # numbered within each parent
        if ids and not {"array", "object"}.isdisjoint(kinds(ids[0])):
            return False
        owner, many = holder.entity["name"], node is not objects
        own, qualified = entity_name(name), entity_name(f"{owner}_{name}")
        origin = f"the sub-documents in {owner}.{name}"
        wishes = [qualified, own] if refers else [own, qualified]
        child = self.draft.add_entity(wishes, holder.collection.place, origin)
        average = objects.count / holder.size
        child["count"] = max(1, round(holder.entity["count"] * average))
        children: Data = {"field": name, "avg": rounded(average)}
        link: Data = {"parent": owner, "child": child["name"], "stored_as": "embed"}
        if not many:
            link["kind"], children["min"] = "one-to-one", int(average == 1)
        else:
            children["seen"] = node.longest
        link |= {"children": children, "parents": {"min": 1}}
        if is_shared:
            child["count"] = len(ids[0].values)
            link |= {
                "kind": "many-to-many",
                "parents": {"avg": rounded(objects.count / child["count"])},
            }
        self.pending.append(_Holder(child, objects, holder.collection, may_link=not is_shared))
        return self._link(holder, name, link)

    def _identify(self, holder: _Holder) -> None:
        """References hold the key's value, and `_id` stays whatever it is today."""
        entity, members = holder.entity, holder.node.members
        declared = {field["name"] for field in entity["fields"]}
        target = self.referred_by.get(id(holder.collection))
        if target and target.key != "_id" and target.key in declared:
            entity["key"] = [target.key]
        elif "_id" not in members and is_identifying(members.get("id"), holder.size):
            entity["key"] = ["id"]
        is_cosmos_item = entity.get("key") == ["id"] and "_etag" in members
        if "_id" not in members and ("key" in entity or "id" in members) and not is_cosmos_item:
            entity["fields"].append({"name": "_id", "type": "objectId"})
        for field in entity["fields"]:
            if field["name"] == "_id" and "array" in field["type"]:
                entity["fields"][entity["fields"].index(field)] = {"name": "_id", "type": "any"}

    def _pair_two_way_links(self) -> None:
        """A list of ids and a reference back are one relationship, stored on both sides."""
        for forward in [link for link in self.links if link["stored_as"] == "child_refs"]:
            ends = (forward["parent"], forward["child"])
            answers = [
                link
                for link in self.links
                if link is not forward
                and link["name"] in self.draft.relationships
                and (link["parent"], link["child"])
                == {"parent_ref": ends, "child_refs": ends[::-1]}.get(link["stored_as"])
            ]
            if len(answers) != 1 or forward["name"] not in self.draft.relationships:
                continue
            [back] = answers
            if back["stored_as"] == "child_refs" and ends[0] != ends[1]:
                forward["parents"] = back["children"]
            elif back["stored_as"] == "parent_ref" and forward["parents"]["seen"] == 1:
                forward |= {"kind": "one-to-many", "parents": back["parents"]}
            else:
                continue
            forward["stored_as"] = "two_way"
            del self.draft.relationships[back["name"]]
