"""Audits a MongoDB."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from pymongo.client_session import ClientSession
from pymongo.database import Database as Mongo
from pymongo.errors import ConfigurationError, DocumentTooLarge, OperationFailure, WriteError

from designer.exports import Export
from designer.importers.stored import SYSTEM_PREFIXES
from designer.layout.model import Collection, IndexKey
from designer.layout.slots import Role
from designer.mongo_client import LOAD_RECORD, MIGRATION_RECORD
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

    def collection_names(self) -> set[str]:
        names = self._database.list_collection_names(authorizedCollections=True)
        return {name for name in names if not name.startswith(SYSTEM_PREFIXES)} - {LOAD_RECORD}

    def unfinished(self) -> Iterator[str]:
        if self._database[LOAD_RECORD].find_one({"finished": {"$ne": True}}):
            yield "load"
        if self._database[MIGRATION_RECORD].find_one():
            yield "migration"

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
            # A standalone server has no snapshots, and any server keeps one for minutes only.
            with (
                suppress(OperationFailure, ConfigurationError),
                self._database.client.start_session(snapshot=True) as self._session,
            ):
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
        same = [
            {"$eq": [{"$getField": {"$literal": name}}, _literal(before, name)]}
            for name in dict.fromkeys((*changed, *links))
        ]
        where = {"_id": {"$eq": before["_id"]}, "$expr": {"$and": same}}
        where |= {".".join(path): {"$eq": stored_at(before, path)} for path in collection.key}
        stages = [
            {"$replaceWith": {"$setField": {"input": "$$ROOT", **_assignment(after, name)}}}
            for name in changed
        ]
        stored = self._database[collection.name]
        # Under a collation, a text that another writer has changed might still count as equal.
        collation = {"locale": "simple"} if "collation" in stored.options() else None
        try:
            return stored.update_one(where, stages, collation=collation).matched_count == 1
        except DocumentTooLarge:
            raise Refused("The change is too large for one request.") from None
        except WriteError as error:
            if error.code == _FAILS_VALIDATION:
                raise Refused("The validator refuses the document. Correct it first.") from None
            raise Refused(f"MongoDB refuses: {(error.details or {}).get('errmsg')}") from None


def _literal(document: Stored, name: str) -> Any:
    return {"$literal": document[name]} if name in document else "$$REMOVE"


def _assignment(document: Stored, name: str) -> dict[str, Any]:
    return {"field": {"$literal": name}, "value": _literal(document, name)}


def _filter(search: Search | None) -> dict[str, Any]:
    """No filter reaches a name with a dot or a dollar sign, so then all documents are read."""
    path = tuple(slot.name for slot in search.slots) if search else ()
    if search is None or not is_indexable(IndexKey(path)):
        return {}
    # An object that looks like an operator is nothing's id, and the server would refuse it.
    values = [
        v for v in search.values if not (isinstance(v, dict) and next(iter(v), "")[:1] == "$")
    ]
    return {".".join(path): {"$in": values}}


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
