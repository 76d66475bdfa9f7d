"""Carries renames and deletions through overrides and decisions, which name stored fields."""

from designer.caching import cached_property
from designer.design.edits.renaming import Renaming
from designer.design.graph import Graph
from designer.design.model import Design
from designer.design.storage import Choice, Lock, LockedCollection, Override
from designer.design.values import Path
from designer.layout.names import Names


class StorageCarrier:
    def __init__(self, names: Renaming, design: Design, losses: list[str]) -> None:
        """`design` is complete, but for its overrides and decisions."""
        self.names = names
        self.design = design
        self.losses = losses

    def carry(self) -> Design:
        if not (self.design.overrides or self.design.decisions):
            return self.design
        overrides = {
            target: carried
            for target, table in self.design.overrides.items()
            if (carried := self._overrides(table))
        }
        decisions = {target: self._lock(lock) for target, lock in self.design.decisions.items()}
        return self.design.model_copy(update={"overrides": overrides, "decisions": decisions})

    def _overrides(self, table: dict[str, Override]) -> dict[str, Override]:
        carried = {}
        for entity, override in table.items():
            if (name := self.names.entity(entity)) is None:
                self.losses.append(f"the storage settings of {entity}")
            elif (kept := self._override(entity, override)) != Override():
                carried[name] = kept
        return carried

    def _override(self, entity: str, override: Override) -> Override:
        indexes = [
            index.replace(fields=fields)
            for index in override.indexes
            if (fields := self._paths(entity, index.fields, "index"))
        ]
        ttl = override.ttl
        if ttl and ttl.field:
            field = self._paths(entity, (ttl.field,), "expiry")
            ttl = ttl.replace(field=field[0]) if field else None
        shard_key = self._paths(entity, override.shard_key, "shard key")
        return override.replace(
            partition_key=self._paths(entity, override.partition_key, "partition key"),
            shard_key=shard_key,
            hashed=override.hashed and bool(shard_key or not override.shard_key),
            indexes=indexes,
            ttl=ttl,
        )

    def _lock(self, lock: Lock) -> Lock:
        collections: dict[str, LockedCollection] = {}
        for entity, locked in lock.collections.items():
            key = self._paths(entity, locked.key, "locked key")
            if (name := self.names.entity(entity)) and len(key) == len(locked.key):
                collections[name] = locked.replace(key=key)
        relationships = {
            name: self._choice(choice)
            for link, choice in lock.relationships.items()
            if (name := self.names.relationship(link))
        }
        return Lock(relationships=relationships, collections=collections)

    def _choice(self, choice: Choice) -> Choice:
        def carried(pairs: tuple[tuple[str, str], ...]) -> list[tuple[str | None, ...]]:
            renamed = ((self.names.entity(e), self.names.field(e, field)) for e, field in pairs)
            return [pair for pair in renamed if all(pair)]

        return choice.replace(copies=carried(choice.copies), snapshots=carried(choice.snapshots))

    def _paths(self, entity: str, texts: tuple[str, ...], noun: str) -> tuple[str, ...]:
        """ "-createdAt", "address.city", "/postId". All or nothing, like any key."""
        carried = []
        for text in texts:
            bare = text.lstrip("-/")
            prefix = text.removesuffix(bare)
            separator = "/" if "/" in prefix else "."
            if (path := self._path(entity, tuple(bare.split(separator)))) is None:
                self.losses.append(f"{entity}’s {noun} on {', '.join(texts)}")
                return ()
            carried.append(prefix + separator.join(path))
        return tuple(carried)

    @cached_property
    def _stored_names(self) -> tuple[Names, Names]:
        return Names(self.names.graph, frozenset()), Names(Graph(self.design), frozenset())

    def _path(self, entity: str, path: Path) -> Path | None:
        """Follows declared fields, and the names under which relationships are stored."""
        old, new = self._stored_names
        for hop in old.graph.hops_from.get(entity, ()):
            sides = old.side(hop)
            if path[0] in sides:
                if (link := self.names.relationship(hop.name)) is None:
                    return None
                step = new.side(new.graph.hop(link, hop.toward))[sides.index(path[0])]
                rest = self._path(hop.other, path[1:]) if path[1:] else ()
                return None if rest is None or not step else (str(step), *rest)
        return self.names.path(entity, path)
