"""Finds the relationships in documents, and records how each is stored today."""

from collections import deque
from dataclasses import dataclass

from designer import limits
from designer.importers.documents.collection import COSMOS_PROPERTIES, CollectionProfile
from designer.importers.documents.fields import UNKEPT_REFERENCES, FieldMaker, is_plain_name, kinds
from designer.importers.documents.offers import MOST_ENUM_VALUES
from designer.importers.documents.profile import PathProfile
from designer.importers.documents.references import (
    ReferenceTarget,
    best_target,
    is_identifying,
    repeated,
    targets,
)
from designer.importers.draft import Data, Draft, rounded
from designer.importers.names import entity_name, link_name, role
from designer.text import counted, listed, quoted

ID_NAMES = ("_id", "id")
GUESSED_LINKS = "Relationships guessed from matching values"


@dataclass
class Holder:
    """An entity with the profile of its instances: documents, or objects inside them."""

    entity: Data
    node: PathProfile
    collection: CollectionProfile
    may_link: bool = True

    @property
    def is_top(self) -> bool:
        return self.node is self.collection.root

    @property
    def size(self) -> int:
        return self.node.types["object"]


class Linker:
    """`pending` holds the entities whose fields are still to be made, and gains embedded ones."""

    def __init__(self, tops: list[Holder], draft: Draft) -> None:
        self.draft = draft
        self.pending = deque(tops)
        self._tops = {id(top.collection): top for top in tops}
        self._targets = [target for top in tops for target in targets(top.collection)]
        self._referred_by: dict[int, ReferenceTarget] = {}
        self._links: list[Data] = []
        for top in tops:
            self._favour_ids(top, top.node)

    def _favour_ids(self, holder: Holder, node: PathProfile) -> None:
        """All references to an entity hold the same key. Where some hold `_id`, it is that."""
        for name, member in node.members.items():
            values = member.items if kinds(member) == ["array"] and member.items else member
            if name in ID_NAMES:
                continue
            if values.members:
                self._favour_ids(holder, values)
            target = self._match(holder, name, values)
            if target and target.key == "_id" and kinds(values) == kinds(target.node):
                self._referred_by[id(target.collection)] = target

    def referred_key(self, collection: CollectionProfile) -> str | None:
        """The field whose values the references to this collection hold."""
        target = self._referred_by.get(id(collection))
        return target.key if target else None

    def takes(self, holder: Holder, name: str, node: PathProfile) -> bool:
        """Makes a relationship of this field if it is one."""
        if not (holder.may_link and is_plain_name(name)) or name in ID_NAMES:
            return False
        if kinds(node) == ["object"]:
            return self._holds_reference(holder, name, node) and self._embed(
                holder, name, node, node
            )
        if kinds(node) != ["array"]:
            return self._refer_to_one(holder, name, node)
        items = node.items
        if items is None or node.types["null"] or items.types["null"]:
            return False
        if kinds(items) != ["object"]:
            return self._refer_to_many(holder, name, node, items) is not None
        return self._refer_with_copies(holder, name, node, items) or self._embed(
            holder, name, node, items
        )

    def _match(self, holder: Holder, name: str, node: PathProfile | None) -> ReferenceTarget | None:
        if node is None:
            return None
        return best_target(name, node, holder.collection, self._targets, holder.entity["name"])

    def _note_unkept(
        self, holder: Holder, path: str, target: ReferenceTarget, problem: str
    ) -> None:
        text = f"{self._describe(holder, path, target)}: {problem}."
        self.draft.report.note("skipped", UNKEPT_REFERENCES, holder.collection.place, text)

    def _describe(self, holder: Holder, path: str, target: ReferenceTarget) -> str:
        other = self._tops[id(target.collection)].entity
        return f"{holder.entity['name']}.{path} → {other['name']}.{target.key}"

    def _holds_reference(self, holder: Holder, name: str, node: PathProfile) -> bool:
        for key in ID_NAMES:
            if target := self._match(holder, name, node.members.get(key)):
                problem = "a design stores one reference beside its copies, not in an object"
                self._note_unkept(holder, f"{name}.{key}", target, problem)
                return False
        return not node.types["null"] and any(
            self._match(holder, key, member) for key, member in node.members.items()
        )

    def _referred(self, holder: Holder, name: str, node: PathProfile) -> Data | None:
        """The entity that these values refer to, if a relationship can store them as they are."""
        if (target := self._match(holder, name, node)) is None:
            return None
        ours, theirs = kinds(node), kinds(target.node)
        if ours != theirs and (ours, theirs) != (["int"], ["long"]):
            problem = f"it holds {listed(ours, 'or')}, not {theirs[0]}"
        elif (used := self._referred_by.setdefault(id(target.collection), target)) is not target:
            problem = f"other references use {quoted(used.key)}"
        else:
            text = self._describe(holder, name, target)
            self.draft.report.note("guessed", GUESSED_LINKS, holder.collection.place, text)
            self._note_repeats(target)
            return self._tops[id(target.collection)].entity
        self._note_unkept(holder, name, target, problem)
        return None

    def _note_repeats(self, target: ReferenceTarget) -> None:
        if repeats := repeated(target.node):
            key = f"{self._tops[id(target.collection)].entity['name']}.{target.key}"
            text = (
                f"{key} repeats {counted(repeats, 'value')}. It is the key that references hold, "
                "so MongoDB will refuse its unique index until that is put right."
            )
            self.draft.report.note("skipped", "Keys that repeat", target.collection.place, text)

    def _link(self, holder: Holder, name: str, link: Data) -> Data:
        owner = holder.entity["name"]
        wish = link_name(owner, *(role(name) or [link["parent"]]))
        if wish in holder.node.members:
            wish += "Link"
        link = self.draft.add_relationship(wish, link, holder.collection.place, f"{owner}.{name}")
        self._links.append(link)
        return link

    def _refer_to_one(self, holder: Holder, name: str, node: PathProfile) -> bool:
        if (parent := self._referred(holder, name, node)) is None:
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
        return bool(self._link(holder, name, link | {"stored_as": "parent_ref", "inferred": True}))

    def _refer_to_many(
        self, holder: Holder, name: str, node: PathProfile, ids: PathProfile
    ) -> Data | None:
        if (child := self._referred(holder, name, ids)) is None:
            return None
        average = ids.count / holder.size
        holders_each = rounded(holder.entity["count"] * average / child["count"])
        link = {
            "parent": holder.entity["name"],
            "child": child["name"],
            "kind": "many-to-many",
            "children": {"field": name, "avg": rounded(average), "seen": node.longest},
            "parents": {"avg": holders_each, "seen": max(ids.values.values())},
        }
        return self._link(holder, name, link | {"stored_as": "child_refs", "inferred": True})

    def _refer_with_copies(
        self, holder: Holder, name: str, node: PathProfile, items: PathProfile
    ) -> bool:
        """[{_id, title, quantity}]: beside each id stand copies and the link's own fields."""
        key = next((key for key in ID_NAMES if key in items.members), "")
        ids = items.members.get(key)
        if ids is None or (target := self._match(holder, name, ids)) is None:
            return False
        others = [other for other in items.members if other != key]
        if target.key != key or not others or ids.count - ids.types["null"] < items.count:
            self._note_unkept(holder, f"{name}.{key}", target, "a design stores it another way")
            return False
        if (link := self._refer_to_many(holder, name, node, ids)) is None:
            return False
        copies = [other for other in others if self._is_copy(items, other, target.collection)]
        maker = FieldMaker(holder.entity["name"], holder.collection.place, self.draft)
        link["copies"] = [f"{link['child']}.{other}" for other in copies]
        link["fields"] = maker.members(
            items, [other for other in others if other not in copies], (name,)
        )
        return True

    def _is_copy(self, items: PathProfile, name: str, collection: CollectionProfile) -> bool:
        """A copy takes the rules of its original, so it must be seen to follow them."""
        copy, original = items.members[name], collection.root.members.get(name)
        if original is None or not is_plain_name(name) or original.count < collection.count:
            return False
        return (
            copy.count - copy.types["null"] == items.count
            and kinds(copy) == kinds(original)
            and not (copy.types["object"] or copy.types["array"])
            and set(original.formats) <= set(copy.formats)
            and (
                copy.values.keys() <= original.values.keys()
                or len(original.values) > MOST_ENUM_VALUES
            )
            and not self._match(self._tops[id(collection)], name, original)
            and name not in (*ID_NAMES, *COSMOS_PROPERTIES)
        )

    def _embed(self, holder: Holder, name: str, node: PathProfile, objects: PathProfile) -> bool:
        """Sub-documents as a child entity, unless their `id` could not serve as its identity."""
        if not objects.members or objects.depth >= limits.FIELD_NESTING:
            return False
        ids = next((objects.members[key] for key in ID_NAMES if key in objects.members), None)
        shared = 0 if ids is None or is_identifying(ids, objects.count) else len(ids.values)
        if ids is not None and not is_identifying(ids, objects.count):
            is_whole = ids.count - ids.types["null"] == objects.count and len(kinds(ids)) == 1
            # No more ids than one parent holds: they only number the parent's own.
            if not is_whole or shared <= node.longest or node is objects:
                return False
        owner = holder.entity["name"]
        wishes = [entity_name(name), entity_name(f"{owner}_{name}")]
        origin = f"the sub-documents in {owner}.{name}"
        child = self.draft.add_entity(wishes, holder.collection.place, origin)
        average = objects.count / holder.size
        child["count"] = shared or max(1, round(holder.entity["count"] * average))
        children: Data = {"field": name, "avg": rounded(average)}
        link: Data = {"parent": owner, "child": child["name"], "stored_as": "embed"}
        link |= {"children": children, "parents": {"min": 1}}
        if node is objects:
            link["kind"], children["min"] = "one-to-one", int(average == 1)
        else:
            children["seen"] = node.longest
        if shared:
            link |= {"kind": "many-to-many", "parents": {"avg": rounded(objects.count / shared)}}
        self.pending.append(Holder(child, objects, holder.collection, may_link=not shared))
        return bool(self._link(holder, name, link))

    def pair_two_way_links(self) -> None:
        """A list of ids and a reference back are one relationship, stored on both sides."""
        for forward in [link for link in self._links if link["stored_as"] == "child_refs"]:
            ends = (forward["parent"], forward["child"])
            answers = [
                link
                for link in self._links
                if link is not forward
                and link["name"] in self.draft.relationships
                and (link["parent"], link["child"])
                == {"parent_ref": ends, "child_refs": ends[::-1]}.get(link["stored_as"])
            ]
            if len(answers) != 1 or forward["name"] not in self.draft.relationships:
                continue
            [back] = answers
            if "copies" in back:
                continue
            if back["stored_as"] == "child_refs" and ends[0] != ends[1]:
                forward["parents"] = back["children"]
            elif back["stored_as"] == "parent_ref" and forward["parents"]["seen"] == 1:
                forward |= {"kind": "one-to-many", "parents": back["parents"]}
            else:
                continue
            forward["stored_as"] = "two_way"
            del self.draft.relationships[back["name"]]
