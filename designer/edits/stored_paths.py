"""Keeps each stored path of an override or a lock on the value that it named."""

from collections.abc import Callable, Mapping

from designer import limits
from designer.caching import Recent, cached_property
from designer.design.model import Design
from designer.design.sources import SourceIndex
from designer.design.storage import ExtraIndex, Lock, LockedCollection, Override, SyntheticKey
from designer.design.values import Path, TargetName
from designer.layout.ancestors import GENERATIONS, ancestor_keys
from designer.layout.catalog import Catalog
from designer.layout.lookups import stored_path
from designer.layout.meanings import Meaning, Paths, known_as
from designer.layout.model import Layout
from designer.targets import get_target

# From a path to those that stand for it now: none if its value is no longer stored anywhere.
Respell = Callable[[Path], list[Path]]
# For a field that an edit replaces, the ways to what replaces it.
Successors = Mapping[Meaning, tuple[Meaning, ...]]
LayoutOn = Callable[[TargetName], Layout]


class Follower:
    """From the paths of the `old` design to those of the `new`, whatever the strategies.

    `old_layout` is asked only about a path that means one thing or another by the strategy.
    `losses` gathers a phrase for each thing that had to go.
    """

    def __init__(
        self,
        old: Design,
        new: Design,
        successors: Successors | None = None,
        old_layout: LayoutOn | None = None,
    ) -> None:
        self.old, self.new, self.successors = old, new, successors or {}
        self.old_layout = old_layout
        self.losses: list[str] = []

    def design(self) -> Design:
        """The new design. An override or a key that the edit has itself changed stays as it is."""
        overrides = {
            target: kept
            for target, table in self.new.overrides.items()
            if (kept := self._overrides(target, table))
        }
        decisions = {name: self._lock(name, lock) for name, lock in self.new.decisions.items()}
        new = self._with_source_indexes_followed()
        if (overrides, decisions) == (new.overrides, new.decisions):
            return new
        return new.model_copy(update={"overrides": overrides, "decisions": decisions})

    def _with_source_indexes_followed(self) -> Design:
        """A collection's go by stored paths. A table's go by its columns, which never change."""
        indexed = [e for e in self.new.entities if e.source_indexes and not e.source_table]
        before = {known_as(e): e.source_indexes for e in self.old.entities} if indexed else {}
        followed = {}
        for entity in (e for e in indexed if before.get(known_as(e)) == e.source_indexes):
            indexes = entity.source_indexes or ()
            texts = tuple(text for one in indexes for text in one.fields + one.filtered_by)
            if self._is_near("mongodb", entity.name, texts):
                respell = self._respell("mongodb", entity.name)
                if (now := tuple(_index_respelled(one, respell) for one in indexes)) != indexes:
                    followed[entity.name] = entity.model_copy(update={"source_indexes": now})
        if not followed:
            return self.new
        entities = tuple(followed.get(entity.name, entity) for entity in self.new.entities)
        return self.new.model_copy(update={"entities": entities})

    def old_overrides(self) -> dict[TargetName, dict[str, Override]]:
        """Those of the old design, in the words of the new one."""
        kept = set(self._was.values())
        for table in self.old.overrides.values():
            self.losses += (f"{entity}’s storage settings" for entity in table.keys() - kept)
        return {
            target: self._overrides(
                target, {now: table[was] for now, was in self._was.items() if was in table}
            )
            for target, table in self.old.overrides.items()
        }

    @cached_property
    def _was(self) -> dict[str, str]:
        """What each entity used to be called."""
        names = {known_as(entity): entity.name for entity in self.old.entities}
        return {e.name: names[known_as(e)] for e in self.new.entities if known_as(e) in names}

    def _overrides(self, target: TargetName, table: dict[str, Override]) -> dict[str, Override]:
        before, followed = self.old.overrides.get(target, {}), {}
        for entity, override in table.items():
            is_near = self._is_near(target, entity, _paths_in(override))
            if is_near and override == before.get(self._was.get(entity, "")):
                override, lost = respelled(override, self._respell(target, entity))
                self.losses += (f"{entity}’s {phrase}" for phrase in lost)
                if override == Override():
                    continue
            followed[entity] = override
        return followed

    def _lock(self, target: TargetName, lock: Lock) -> Lock:
        before, collections = self.old.decisions.get(target, Lock()).collections, {}
        for entity, locked in lock.collections.items():
            followed, texts = locked, (*locked.key, *locked.other_keys)
            if self._is_near(target, entity, texts) and locked == before.get(
                self._was.get(entity, "")
            ):
                followed, lost = _lock_respelled(locked, self._respell(target, entity))
                self.losses += (f"{entity}’s locked {phrase}" for phrase in lost)
            if followed.key or not locked.key:
                collections[entity] = followed
        return lock if collections == lock.collections else lock.replace(collections=collections)

    def _respell(self, target: TargetName, entity: str) -> Respell:
        def respell(path: Path) -> list[Path]:
            old, new = _catalog(self.old, target), _catalog(self.new, target)
            return self._paths(Paths(old, self._was[entity]), Paths(new, entity), path)

        return respell

    def _paths(self, old: Paths, new: Paths, path: Path) -> list[Path]:
        """Steps that name nothing in the design stay as they are."""
        for length in range(len(path), 0, -1):
            known, rest = path[:length], path[length:]
            if meanings := old.meanings(known):
                if len(meanings) > 1 and len({new.find([one], known) for one in meanings}) > 1:
                    meanings = self._in_fact(old, known) or meanings
                way, last = meanings[0][:-1], meanings[0][-1:]
                wanted = [[way + steps] for steps in self.successors.get(last, ())]
                found = (new.find(one, like=known) for one in wanted or [meanings])
                return [(*start, *rest) for start in found if start]
        return [path]

    def _in_fact(self, possible: Paths, path: Path) -> list[Meaning]:
        """ "products.price" may be a product's price, or the link's own."""
        if self.old_layout is None:
            return []
        root = self.old_layout(possible.catalog.target.name).home(possible.entity).root
        is_at_top = root.entity == possible.entity
        return Paths(possible.catalog, possible.entity, root).meanings(path) if is_at_top else []

    def _is_near(self, target: TargetName, entity: str, texts: tuple[str, ...]) -> bool:
        paths = (stored_path(text.removeprefix("-")) for text in texts)
        return any(self._may_change(target, entity, path) for path in paths)

    def _may_change(self, target: TargetName, entity: str, path: Path) -> bool:
        """Spares a large design the work for all that is far from the edit."""
        # Any entity's field can take the name "type" from the one that tells documents apart.
        if self.old.naming != self.new.naming or "type" in path[0].casefold():
            return True
        if len(path) > 1 and self.old.shapes != self.new.shapes:
            return True
        if entity in self._within(len(path)):
            return True
        if path == ("id",) or entity not in self._within(GENERATIONS) or entity not in self._was:
            return False
        if not get_target(target).partitioned:
            return False
        carried = ancestor_keys(_catalog(self.old, target), self._was[entity])
        return any(key.path == path for key in carried.values())

    def _within(self, hops: int) -> set[str]:
        """The entities that are at most that many relationships away from an edited one."""
        rings = self._rings
        while len(rings) <= hops:
            ends = ((link.parent, link.child) for link in self.new.relationships)
            rings.append(rings[-1].union(*(two for two in ends if not rings[-1].isdisjoint(two))))
        return rings[hops]

    @cached_property
    def _rings(self) -> list[set[str]]:
        entities = set(map(id, self.old.entities))
        edited = {entity.name for entity in self.new.entities if id(entity) not in entities}
        links = {id(link): link for link in (*self.old.relationships, *self.new.relationships)}
        for key in set(map(id, self.old.relationships)) ^ set(map(id, self.new.relationships)):
            edited |= {links[key].parent, links[key].child}
        return [edited]


_catalogs: Recent[Catalog] = Recent(8)


def _catalog(design: Design, target: TargetName) -> Catalog:
    """Kept, since one edit's new design is the next one's old."""
    key = id(design), target
    return _catalogs.get(key) or _catalogs.keep(key, Catalog(design, get_target(target)))


def _paths_in(override: Override) -> tuple[str, ...]:
    expiry = (override.ttl.field,) if override.ttl and override.ttl.field else ()
    indexed = [text for index in override.indexes for text in index.fields]
    indexed += [one.field for index in override.indexes for one in index.where]
    return *override.partition_key, *override.shard_key, *override.other_keys, *expiry, *indexed


def respelled(override: Override, respell: Respell) -> tuple[Override, list[str]]:
    """The override with its paths respelled, and a phrase for each part that had to go."""
    lost = []

    def paths(texts: tuple[str, ...], noun: str) -> tuple[str, ...]:
        if not (kept := _texts(texts, respell)) and texts:
            lost.append(f"{noun} on {', '.join(texts)}")
        return kept

    indexes = [
        index
        if fields == index.fields
        else index.replace(fields=fields, plain=_texts(index.plain, respell))
        for index in override.indexes
        if (fields := paths(index.fields, "index"))
    ]
    indexes = [one for index in indexes if (one := _refiltered(index, respell, lost))]
    ttl = override.ttl
    if ttl and ttl.field:
        field = paths((ttl.field,), "expiry")
        ttl = ttl.model_copy(update={"field": field[0]}) if field else None
    shard_key = paths(override.shard_key, "shard key")
    changes = {
        "partition_key": paths(override.partition_key, "partition key"),
        "synthetic_key": _synthetic(override.synthetic_key, respell, lost),
        "secondary_indexes": override.secondary_indexes
        and (_index_keys(override.secondary_indexes, respell, lost) or None),
        "shard_key": shard_key,
        "hashed": override.hashed and bool(shard_key or not override.shard_key),
        "indexes": tuple(dict.fromkeys(indexes)),
        "ttl": ttl,
    }
    is_same = all(getattr(override, key) == value for key, value in changes.items())
    return override if is_same else override.replace(**changes), lost


def _index_respelled(index: SourceIndex, respell: Respell) -> SourceIndex:
    """The database still has it, even if the design has lost one of its fields."""
    fields, tested = (
        tuple(new for text in texts for new in _texts((text,), respell) or (text,))
        for texts in (index.fields, index.filtered_by)
    )
    return index.model_copy(update={"fields": fields, "filtered_by": tested})


def _lock_respelled(
    locked: LockedCollection, respell: Respell
) -> tuple[LockedCollection, list[str]]:
    """Likewise. It has no key left if that had to go."""
    lost: list[str] = []
    synthetic = _synthetic(locked.synthetic_key, respell, lost)
    key = () if lost else _texts(locked.key, respell)
    if locked.key and not key and not lost:
        lost.append(f"key {', '.join(locked.key)}")
    indexes = _index_keys(locked.secondary_indexes, respell, lost)
    followed = locked.replace(key=key, synthetic_key=synthetic, secondary_indexes=indexes)
    return locked if followed == locked else followed, lost


def _synthetic(key: SyntheticKey | None, respell: Respell, lost: list[str]) -> SyntheticKey | None:
    if key is None:
        return None
    of, by = _texts((key.of,), respell), _texts((key.by,), respell)
    if len(of) == len(by) == 1:
        return key.replace(of=of[0], by=by[0])
    lost.append(f"synthetic key on {key.of}")
    return None


def _index_keys(texts: tuple[str, ...], respell: Respell, lost: list[str]) -> tuple[str, ...]:
    kept = {text: _texts((text,), respell) for text in texts}
    lost += (f"secondary index on {text}" for text, now in kept.items() if len(now) != 1)
    return tuple(now[0] for now in kept.values() if len(now) == 1)


def _refiltered(index: ExtraIndex, respell: Respell, lost: list[str]) -> ExtraIndex | None:
    """An index goes with any part of its filter: it would otherwise bind more documents."""
    found = [_texts((one.field,), respell) for one in index.where]
    if any(len(texts) != 1 for texts in found):
        lost.append(f"index on {', '.join(index.fields)} where {index.where_text}")
        return None
    where = tuple(one.replace(field=new) for one, (new,) in zip(index.where, found, strict=True))
    return index if where == index.where else index.replace(where=where)


def _texts(texts: tuple[str, ...], respell: Respell) -> tuple[str, ...]:
    """ "-createdAt", "address.city", "/postId". All or nothing, like any key."""
    written: dict[Path, str] = {}
    for text in texts:
        bare = text.removeprefix("-")
        if (paths := respell(path := stored_path(bare))) == [path]:
            written.setdefault(path, text)
            continue
        spelled = {path: _spelled(path, slashed=bare.startswith("/")) for path in paths}
        if not (spelled and all(spelled.values())):
            return ()
        for path, new in spelled.items():
            written.setdefault(path, text.removesuffix(bare) + new)
    return tuple(written.values())


def _spelled(path: Path, *, slashed: bool) -> str:
    """As it was written before, unless a name holds the separator. Empty if it holds both."""
    ways = [".".join(path), "/" + "/".join(path)]
    for text in reversed(ways) if slashed else ways:
        if stored_path(text) == path and text[0] != "-" and len(text) < limits.NAME_LENGTH:
            return text
    return ""
