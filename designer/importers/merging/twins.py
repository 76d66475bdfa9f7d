"""Which entities of two drafts are the same, and what each stores under which name."""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from designer.design.pins import ID_SIDES
from designer.design.values import Strategy, Toward, opposite
from designer.importers.choosing import all_fields
from designer.importers.draft import Data, Draft
from designer.importers.names import entity_name, plain


class Held(NamedTuple):
    """One side of a relationship, which the entity at its other end stores."""

    link: Data
    toward: Toward

    @property
    def side(self) -> Data:
        return self.link.setdefault(self.toward, {})  # type: ignore[no-any-return]

    @property
    def back(self) -> "Held":
        return Held(self.link, opposite(self.toward))

    @property
    def other(self) -> str:
        return str(self.link["child" if self.toward == "children" else "parent"])

    @property
    def is_many(self) -> bool:
        kind = self.link.get("kind", "one-to-many")
        return bool(kind == "many-to-many" or (kind, self.toward) == ("one-to-many", "children"))

    @property
    def is_embedded(self) -> bool:
        return self.link.get("stored_as") == "embed"


def held_by(entity: Data, draft: Draft) -> dict[str, Held]:
    """By the names that they are stored under today. A table's are its foreign keys."""
    found = {}
    for link in draft.relationships.values():
        if entity["name"] in (link["parent"], link["child"]):
            stored: Strategy = link.get("stored_as") or "parent_ref"
            nested: tuple[Toward, ...] = ("children",) if stored in ("embed", "subset") else ()
            for held in (Held(link, toward) for toward in (*ID_SIDES[stored], *nested)):
                if held.back.other == entity["name"] and held.side.get("field"):
                    found[held.side["field"]] = held
    return found


def fields_by_name(entity: Data) -> dict[str, list[Data]]:
    """Several subtypes may have one of a name."""
    found: dict[str, list[Data]] = {}
    for field in all_fields(entity):
        found.setdefault(field["name"], []).append(field)
    return found


def home_of(entity: Data, draft: Draft) -> str:
    """Its collection or table, if a source has named one."""
    collection = draft.overrides.get("mongodb", {}).get(entity["name"], {}).get("collection")
    table = entity.get("source_table") or []
    return str(collection or (table if isinstance(table, str) else ".".join(table)))


def twins(ours: Draft, theirs: Draft) -> dict[str, str]:
    """Our name for each of their entities that is one of ours. Embedded ones come later."""
    likenesses: tuple[Callable[[Data, Draft], str], ...] = (
        home_of,
        lambda entity, _: plain(entity["name"]),
        lambda entity, draft: plain(entity_name(home_of(entity, draft) or entity["name"])),
    )
    found: dict[str, str] = {}
    for likeness in likenesses:
        taken = set(found.values())
        free = {likeness(one, ours): one["name"] for one in reversed(_tops(ours, taken))}
        for entity in _tops(theirs, set(found)):
            if (like := likeness(entity, theirs)) and like in free:
                found[entity["name"]] = free.pop(like)
        if likeness is home_of:
            # Entities that share a collection go by their names.
            shared = Counter(home_of(one, d) for d in (ours, theirs) for one in d.entities.values())
            found = {n: o for n, o in found.items() if shared[home_of(ours.entities[o], ours)] == 2}
    return found


def _tops(draft: Draft, taken: set[str]) -> list[Data]:
    links = draft.relationships.values()
    taken = taken | {link["child"] for link in links if link.get("stored_as") == "embed"}
    return [entity for name, entity in draft.entities.items() if name not in taken]
