"""Audits a MongoDB."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from bson import Regex
from pymongo.client_session import ClientSession
from pymongo.database import Database as Mongo
from pymongo.errors import DocumentTooLarge, OperationFailure, WriteError

from designer.exports import Export
from designer.importers.stored import SYSTEM_PREFIXES
from designer.layout.model import Collection, IndexKey
from designer.layout.slots import Role
from designer.mongo_client import LOAD_RECORD, snapshot_if_any, unfinished
from designer.moving.audit.database import Refused, Search, T
from designer.moving.audit.schemas import Schemas
from designer.records.data import ABSENT
from designer.records.equality import key_text, value_text
from designer.records.reading import Stored, stored_at
from designer.targets.mongodb.exports.definitions import IndexDefinition, index_definitions
from designer.targets.mongodb.exports.validators import validator
from designer.targets.mongodb.indexes import is_indexable
from designer.targets.mongodb.searches import vector_index_name

_FAILS_VALIDATION = 121
_AT_ONCE = 2_000


class MongoDatabase:
    def __init__(self, database: Mongo[Stored], export: Export) -> None:
        self._database, self._export, self._schemas = database, export, Schemas(export)
        self._session: ClientSession | None = None
        self._is_collated: dict[str, bool] = {}

    def collection_names(self) -> set[str]:
        names = self._database.list_collection_names(authorizedCollections=True)
        return {name for name in names if not name.startswith(SYSTEM_PREFIXES)} - {LOAD_RECORD}

    def unfinished(self) -> Iterator[str]:
        return unfinished(self._database)

    def missing_indexes(self, collection: Collection, notes: list[str]) -> Iterator[str]:
        stored = self._database[collection.name]
        built = [index for index in stored.list_indexes() if not index.get("hidden")]
        for wanted in index_definitions(collection):
            if not any(_serves(index, wanted) for index in built):
                yield f"{wanted.options['name']}. {wanted.comment}".strip()
        if vectors := [vector_index_name(i) for i in collection.indexes if i.kind == "vector"]:
            try:
                names = {index["name"] for index in stored.list_search_indexes()}
            except OperationFailure:
                notes.append(f"The server lists no search indexes, which {collection.name} needs.")
            else:
                yield from (f"The search index {name}." for name in vectors if name not in names)

    def _found(self, collection: Collection, *tests: Mapping[str, Any]) -> Iterator[Stored]:
        stored, where = self._database[collection.name], {"$and": list(tests)}
        with stored.find(where, batch_size=_AT_ONCE, session=self._session) as cursor:
            yield from cursor

    def documents(self, collection: Collection, search: Search | None) -> Iterator[Stored]:
        return self._found(collection, _filter(search))

    def judged(
        self, collection: Collection, search: Search | None
    ) -> Iterator[tuple[Stored, bool]]:
        """The server judges them by the design's validator, whatever the collection's own is."""
        if not self._export.target.has_validators:
            for one in self.documents(collection, search):
                yield one, self._schemas.fault(collection, one) is None
            return
        rules = validator(self._export, collection)
        for test, passes in ((rules, True), ({"$nor": [rules]}, False)):
            yield from ((one, passes) for one in self._found(collection, _filter(search), test))

    def at_one_moment(self, read: Callable[[], T]) -> T:
        try:
            with snapshot_if_any(self._database.client) as self._session:
                return read()
        finally:
            self._session = None
        return read()

    def replace(self, collection: Collection, before: Stored, after: Stored) -> bool:
        """Sets the properties that differ, if they and the links beside them are as they were."""
        changed = [
            name
            for name in before | after
            if repr(before.get(name, ABSENT)) != repr(after.get(name, ABSENT))
        ]
        slots = (slot for root in collection.roots for slot in root.slots)
        links = (s.name for s in slots if s.role in (Role.REFERENCE, Role.EMBEDDED, Role.BUCKET))
        compared = dict.fromkeys((*changed, *links))
        is_plain = all(is_indexable(IndexKey((name,))) for name in compared)
        same, update = (_by_operators if is_plain else _by_pipeline)(
            before, after, compared, changed
        )
        place = {".".join(p): {"$eq": stored_at(before, p)} for p in (("_id",), *collection.key)}
        stored = self._database[collection.name]
        if stored.name not in self._is_collated:
            self._is_collated[stored.name] = "collation" in stored.options()
        # Under a collation, a text that another writer has changed might still count as equal.
        collation = {"locale": "simple"} if self._is_collated[stored.name] else None
        try:
            return stored.update_one(place | same, update, collation=collation).matched_count == 1
        except DocumentTooLarge:
            raise Refused("The change is too large for one request.") from None
        except OverflowError:
            raise Refused("The sum is too large for MongoDB.") from None
        except WriteError as error:
            if error.code == _FAILS_VALIDATION:
                raise Refused("The validator refuses the document. Correct it first.") from None
            raise Refused(f"MongoDB refuses: {(error.details or {}).get('errmsg')}") from None


def _by_operators(
    before: Stored, after: Stored, compared: Iterable[str], changed: list[str]
) -> tuple[Stored, Any]:
    """A filter and an update in the operators that every server has, Azure's too."""
    same = {n: {"$eq": before[n]} if n in before else {"$exists": False} for n in compared}
    update = {
        "$set": {name: after[name] for name in changed if name in after},
        "$unset": {name: "" for name in changed if name not in after},
    }
    return same, {operator: values for operator, values in update.items() if values}


def _by_pipeline(
    before: Stored, after: Stored, compared: Iterable[str], changed: list[str]
) -> tuple[Stored, Any]:
    """The same for names with a dot or a dollar sign, which no path reaches."""
    same = [{"$eq": [{"$getField": {"$literal": n}}, _literal(before, n)]} for n in compared]
    settings = ({"field": {"$literal": name}, "value": _literal(after, name)} for name in changed)
    stages = [{"$replaceWith": {"$setField": {"input": "$$ROOT", **one}}} for one in settings]
    return {"$expr": {"$and": same}}, stages


def _literal(document: Stored, name: str) -> Any:
    return {"$literal": document[name]} if name in document else "$$REMOVE"


def _filter(search: Search | None) -> dict[str, Any]:
    """No filter reaches a name with a dot or a dollar sign, so then all documents are read."""
    path = tuple(slot.name for slot in search.slots) if search else ()
    if search is None or not is_indexable(IndexKey(path)):
        return {}
    return {".".join(path): {"$in": [one for one in search.values if not _is_operator(one)]}}


def _is_operator(value: Any) -> bool:
    """Whether `$in` would take it for a test, and perhaps refuse it. It is nothing's id."""
    return isinstance(value, Regex) or (
        isinstance(value, dict) and next(iter(value), "")[:1] == "$"
    )


def _serves(index: Mapping[str, Any], wanted: IndexDefinition) -> bool:
    """Whether it does the wanted one's work, under whatever name."""
    options = wanted.options
    if searched := {path for path, kind in wanted.keys.items() if kind == "text"}:
        return searched <= set(index.get("weights", ()))
    keys = dict(index["key"])
    backwards = {path: -way if isinstance(way, int | float) else way for path, way in keys.items()}
    if key_text(wanted.keys) not in (key_text(keys), key_text(backwards)):
        return False
    rules = [name for name in ("unique", "expireAfterSeconds") if name in options]
    if any(index.get(name) != options[name] for name in rules):
        return False
    covers = index.get("partialFilterExpression", {})
    if index.get("sparse"):
        covers = {path: {"$exists": True} for path in keys}
    return _tests(covers) <= _tests(options.get("partialFilterExpression", {}))


def _tests(condition: Mapping[str, Any]) -> set[tuple[str, str, str]]:
    """Those of a partial index's filter, in one spelling."""
    tests: set[tuple[str, str, str]] = set()
    for path, test in condition.items():
        if path == "$and":
            tests.update(*map(_tests, test))
            continue
        has_operators = isinstance(test, Mapping) and any(name[:1] == "$" for name in test)
        pairs = test.items() if has_operators else [("$eq", test)]
        tests |= {(path, name, value_text(operand)) for name, operand in pairs}
    return tests
