"""A model's indexes and options, and what its unique indexes say about its entity."""

from designer.design.values import KEY_TYPES
from designer.importers.choosing import all_fields
from designer.importers.documents.collection import CollectionProfile
from designer.importers.documents.profile import PathBudget
from designer.importers.draft import Data, Draft, types_of
from designer.importers.indexes import LOST_INDEXES, Index, keep_indexes, record_indexes
from designer.importers.models.declared import Model
from designer.importers.stored import StoredCollection, keep_settings


def keep_model_settings(model: Model, entity: Data, draft: Draft) -> None:
    record_indexes([], entity)
    for index, place in model.indexes:
        keep_indexes([_as_reference_rule(index, entity, draft)], entity, place, draft)
    collection = CollectionProfile(model.collection, model.record.place, PathBudget())
    stored = StoredCollection(collection, model.options, [], model.shard_key)
    keep_settings(stored, entity, draft)
    override = draft.override(entity["name"], "mongodb")
    indexes, override["indexes"] = override.get("indexes", ()), []
    for index in indexes:
        if loose := next((one for one in index["fields"] if _leads_nowhere(one, entity)), None):
            text = f"{entity['name']}: the index on {loose} is left out, as its field is no object."
            draft.report.note("skipped", LOST_INDEXES, model.record.place, text)
        elif not _becomes_rule(index, entity, draft):
            override["indexes"].append(index)


def _leads_nowhere(path: str, holder: Data) -> bool:
    """Whether it reaches into a value that is no object, where a design names nothing."""
    name, _, rest = path.removeprefix("-").partition(".")
    field = next((one for one in all_fields(holder) if one["name"] == name), {})
    each = field.get("items") or field
    return bool(rest) and (
        types_of(each) not in ([], ["object"], ["map"]) or _leads_nowhere(rest, each)
    )


def _references(entity: Data, draft: Draft, side: str) -> dict[str, Data]:
    """The relationships whose ids the entity holds on that side, by the field that holds them."""
    holder, stored = ("child", "parent_ref") if side == "parents" else ("parent", "child_refs")
    return {
        link[side]["field"]: link
        for link in draft.relationships.values()
        if link[holder] == entity["name"] and link.get("stored_as") == stored
    }


def _as_reference_rule(index: Index, entity: Data, draft: Draft) -> Index:
    """A one-to-one relationship already passes over the documents that lack the reference."""
    name, *others = index["key"] or [""]
    if others or not index.get("unique") or name not in _references(entity, draft, "parents"):
        return index
    tests = ({"$exists": True}, {"$type": "objectId"})
    if index.get("partialFilterExpression") not in (None, *({name: test} for test in tests)):
        return index
    return {k: v for k, v in index.items() if k not in ("sparse", "partialFilterExpression")}


def _becomes_rule(index: Data, entity: Data, draft: Draft) -> bool:
    """A rule, unlike an index, holds under every layout and on every database."""
    if not index.get("unique") or index.get("where"):
        return False
    names = [path.removeprefix("-") for path in index["fields"]]
    single, lists = (_references(entity, draft, side) for side in ("parents", "children"))
    if len(names) == 1 and names[0] in single:
        single[names[0]]["kind"] = "one-to-one"
        return True
    if len(names) == 1 and names[0] in lists:
        lists[names[0]]["kind"] = "one-to-many"
        return False
    plain = {one["name"] for one in entity["fields"] if KEY_TYPES.issuperset(types_of(one))}
    if len(names) == 1 or not all(name in single or name in plain for name in names):
        return False
    group = [single[name]["name"] if name in single else name for name in names]
    if set(group) not in map(set, entity.setdefault("unique", [])):
        entity["unique"].append(group)
    return True
