"""The validators and indexes of each collection: before, in between, and in the end."""

from collections.abc import Iterator
from typing import Any

from designer.caching import cached_property
from designer.exports.keywords import Schema, given
from designer.exports.registry import Export
from designer.layout.model import Collection
from designer.layout.slots import Node, Role
from designer.moving.migration.counterparts import Counterparts
from designer.moving.migration.plan import Plan, Shape, Touched
from designer.moving.migration.staying import only
from designer.moving.migration.widening import Widener, fenced, kinds_in, paths_in
from designer.targets.mongodb.exports.definitions import (
    IndexDefinition,
    create_options,
    index_definitions,
)
from designer.targets.mongodb.exports.setup import in_order
from designer.targets.mongodb.exports.validators import validator


class Settings:
    """Of one collection of the plan. `old` is None for a new one, and `new` for a dropped one."""

    def __init__(self, plan: Plan, touched: Touched, exports: tuple[Export, Export]) -> None:
        self.plan, self.touched, self.name, self._exports = plan, touched, touched.name, exports
        self.old = None if touched.fate == "new" else _named(plan.old.collections, self.name)
        self.new = None if touched.fate == "dropped" else _named(plan.new.collections, self.name)

    @cached_property
    def _schemas(self) -> list[Schema | None]:
        sides = zip(self._exports, (self.old, self.new), strict=True)
        return [validator(export, one)["$jsonSchema"] if one else None for export, one in sides]

    @property
    def has_new_rules(self) -> bool:
        return self._schemas[0] != self._schemas[1]

    @property
    def is_written(self) -> bool:
        """Whether its documents are."""
        return any(kind.change or kind.shape for kind in self.touched.kinds)

    @cached_property
    def changes(self) -> bool:
        if not (self.old and self.new) or self.is_written or self.has_new_rules:
            return True
        before, after = (
            (create_options(export, one), one.key, one.hashed, [i[:2] for i in _indexes(one)])
            for export, one in zip(self._exports, (self.old, self.new), strict=True)
        )
        searches = ([i.search for i in one.indexes if i.search] for one in (self.old, self.new))
        return before != after or next(searches) != next(searches)

    @cached_property
    def widened(self) -> Schema | None:
        """The validator until finish.js. None if it need not, or cannot, be another."""
        collection = self.new or self.old
        is_needed = self.is_written or (self.touched.fate == "stays" and self.has_new_rules)
        if collection is None or collection.time_series or self.touched.late or not is_needed:
            return None
        nodes = (node for one in (self.old, self.new) if one for node in _nodes(one))
        widener = Widener({s.name for node in nodes for s in node.slots if s.role is Role.COUNT})
        before, after = (
            dict(zip(map(only, one.roots), kinds_in(schema), strict=True)) if one and schema else {}
            for one, schema in zip((self.old, self.new), self._schemas, strict=True)
        )
        kinds = [widener.either(before.get(kind), after.get(kind)) for kind in before | after]
        for name in (name for where, name in self.plan.fenced if where == self.name):
            kinds = [fenced(kind, name) for kind in kinds]
        schema = {"bsonType": "object", "title": self.name, "anyOf": kinds}
        return {"$jsonSchema": schema if kinds[1:] else kinds[0]}

    @cached_property
    def retired(self) -> list[IndexDefinition]:
        """The old indexes that go. Those that only need amending are left to the setup."""
        wanted = _indexes(self.new)
        return [old for old in _indexes(self.old) if not any(_succeeds(old, i) for i in wanted)]

    @property
    def designed(self) -> list[dict[str, Any]]:
        """The old design's indexes. Any other is somebody's own."""
        return list(map(_as_data, _indexes(self.old)))

    @property
    def added(self) -> list[IndexDefinition]:
        known = _indexes(self.old)
        return [new for new in _indexes(self.new) if not any(_succeeds(i, new) for i in known)]

    @property
    def late_paths(self) -> list[str]:
        """Those that only finish.js writes."""
        shapes = (kind.shape for kind in self.touched.kinds if kind.shape)
        return [path for shape in shapes for path in _late_paths(shape)]

    def _expiring(self, collection: Collection) -> Iterator[str]:
        """The fields whose time to live the old layout has too, though under another name."""
        counterparts = Counterparts(self.plan.old, self.plan.new)
        for root in (one for one in collection.roots if one.entity in counterparts.entities):
            was = self.plan.old.home(counterparts.entities[root.entity])
            limits = dict(was.collection.expiry_of(was.node)) if not was.slots else {}
            for path, seconds in collection.expiry_of(root):
                slot = next((slot for slot in root.slots if (slot.name,) == path), None)
                old = counterparts.slot(root, slot, was.node) if slot else None
                if old and limits.get((old.name,), seconds + 1) <= seconds:
                    yield path[0]

    @property
    def meantime(self) -> dict[str, Any]:
        """What the scripts need to know besides the new settings."""
        if self.new is None:
            return {}
        old, new = (set(paths_in(schema or {})) for schema in self._schemas)
        return given(
            onlyOld=_outermost(old - new),
            onlyNew=_outermost(new - old) if self.old else [],
            late=self.late_paths,
            expiring=list(self._expiring(self.new)),
            retired=list(map(_as_data, self.retired)),
            # A time series takes no validator, but its documents are held to the same rules.
            rules=self.new.time_series and {"$jsonSchema": self._schemas[1]},
        )


def _named(collections: tuple[Collection, ...], name: str) -> Collection:
    return next(one for one in collections if one.name == name)


def _nodes(collection: Collection) -> Iterator[Node]:
    return (node for root in collection.roots for _, node in root.walk())


def _indexes(collection: Collection | None) -> list[IndexDefinition]:
    return index_definitions(collection) if collection else []


def _as_data(index: IndexDefinition) -> dict[str, Any]:
    return {"key": in_order(index.keys), **index.options}


def _succeeds(old: IndexDefinition, new: IndexDefinition) -> bool:
    """A unique index is replaced without a gap, and a time to live is changed in place."""
    if list(old.keys.items()) != list(new.keys.items()):
        return False
    free = {"name", "expireAfterSeconds"} if "expireAfterSeconds" in new.options else {"name"}
    if old.options.get("unique") and old.options["name"] == new.options["name"]:
        free.add("partialFilterExpression")
    before, after = ({k: v for k, v in one.options.items() if k not in free} for one in (old, new))
    return before == after


def _outermost(paths: set[str]) -> list[str]:
    return sorted(path for path in paths if path.rpartition(".")[0] not in paths)


def _late_paths(shape: Shape, above: str = "") -> Iterator[str]:
    for slot in shape.slots:
        if slot.late and slot.holds != "old":
            yield above + slot.name
        elif slot.shape:
            yield from _late_paths(slot.shape, f"{above}{slot.name}.")
