"""Folds the drafts of one import, each from another kind of source, into one."""

from designer.importers.choosing import all_fields
from designer.importers.draft import Data, Draft
from designer.importers.merging.entities import Merger
from designer.importers.merging.sides import lay_side
from designer.importers.merging.twins import Held, fields_by_name, twins
from designer.importers.report import ImportNote


def fold(ours: Draft, theirs: Draft) -> None:
    """Ours have the last word on rules."""
    merger = Merger(ours, theirs)
    pairs = twins(ours, theirs)
    merger.merge(pairs, pairs)
    origins, names = theirs.report.origins, merger.entities
    _withdraw_offers(ours, theirs, names)
    for name, entity in theirs.entities.items():
        if name in names:
            place, text = ours.report.origins["entity", names[name]]
            both = f"{text}, with {origins['entity', name].text}" if name in pairs else text
            ours.report.origins["entity", names[name]] = ImportNote(place, both)
            continue
        made = ours.add_entity([name], *origins["entity", name])
        names[name] = made["name"]
        made |= merger.shapes.adopt(entity) | {"name": made["name"], "unique": []}
        _take_storage(ours, theirs, name, made["name"])
    for name, link in theirs.relationships.items():
        if name not in merger.links:
            link = merger.shapes.adopt(link) | {
                end: names[link[end]] for end in ("parent", "child")
            }
            twin = _same_key(link, ours) or _add(link, ours, theirs, names)
            merger.links[name] = twin["name"]
    for name, entity in theirs.entities.items():
        take_unique_groups(ours.entities[names[name]], entity, merger.links)
    ours.allow_unknown_fields |= theirs.allow_unknown_fields
    if theirs.target != "mongodb":
        ours.target = theirs.target


def take_unique_groups(mine: Data, other: Data, links: dict[str, str]) -> None:
    """`links`: our name for each of their relationships."""
    own = {field["name"] for field in all_fields(mine)}
    for group in other.get("unique", ()):
        parts = [part if part in own else links.get(part, "") for part in group]
        if all(parts) and set(parts) not in map(set, mine.setdefault("unique", [])):
            mine["unique"].append(parts)


def _take_storage(ours: Draft, theirs: Draft, name: str, ours_name: str) -> None:
    for target, overrides in theirs.overrides.items():
        if name in overrides:
            ours.override(ours_name, target).update(overrides[name])
    if name in theirs.tables:
        ours.tables[ours_name] = theirs.tables[name]


def _same_key(link: Data, ours: Draft) -> Data | None:
    """A join table, or a foreign key of several columns, that both have."""

    def keys(one: Data) -> list[str]:
        return sorted(str((key["table"], key["columns"])) for key in one.get("source_keys") or ())

    twin = next((one for one in ours.relationships.values() if keys(one) == keys(link) != []), None)
    if twin and twin.get("assumed") and not link.get("assumed"):
        twin["assumed"] = False
        for held in (Held(twin, "children"), Held(twin, "parents")):
            same = Held(link, held.toward)
            same = same if twin["parent"] == link["parent"] else same.back
            lay_side(held.side, same.side, held, twin["name"], lambda _: None)
    return twin


def _add(link: Data, ours: Draft, theirs: Draft, names: dict[str, str]) -> Data:
    name = link.pop("name")
    for key in ("copies", "snapshots"):
        texts = (text.rpartition(".") for text in link.get(key, ()))
        link[key] = [f"{names.get(owner, owner)}{dot}{field}" for owner, dot, field in texts]
    for held in (Held(link, "children"), Held(link, "parents")):
        if held.side.get("field") in fields_by_name(ours.entities[held.back.other]):
            del held.side["field"]  # it was only what a virtual calls them
    return ours.add_relationship(name, link, *theirs.report.origins["relationship", name])


def _withdraw_offers(ours: Draft, theirs: Draft, names: dict[str, str]) -> None:
    """The values seen in documents are not offered where the code lists them."""

    def is_declared(entity: str, path: tuple[str, ...]) -> bool:
        holder = ours.entities[names[entity]]
        if path == (holder.get("variants", {}).get("discriminator"),):
            return True
        for name in path:
            holder = ours.shapes.get(holder.get("shape", ""), holder)
            holder = fields_by_name(holder).get(name, [{}])[0]
            holder = holder.get("items") or holder
        return bool(holder.get("enum"))

    theirs.report.enums[:] = [
        one
        for one in theirs.report.enums
        if one.taken or one.entity not in names or not is_declared(one.entity, one.path)
    ]
