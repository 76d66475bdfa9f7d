"""The attribute pattern: like fields such as sizeSmall and sizeLarge become one array."""

from collections import defaultdict
from dataclasses import dataclass

from designer.caching import by_identity
from designer.design.fields import Field
from designer.design.graph import Graph
from designer.design.identifiers import new_id
from designer.design.model import Design, Entity
from designer.design.operations import Condition, Criterion, Include, Operation, alternatives
from designer.design.pins import copied_field
from designer.design.values import CONTAINER_TYPES, Path, as_path
from designer.edits.stored_paths import Follower
from designer.errors import DesignError
from designer.layout.catalog import Catalog
from designer.layout.lookups import stored_path
from designer.layout.meanings import field_step
from designer.layout.names import styled, unused, words
from designer.text import listed, plural_in_names, quoted

FEWEST_SIBLINGS = 3
# The array has room for this many times today's values: bounded, but in nobody's way.
ROOM_TO_GROW = 50
# Fields that only share a word of grammar, such as isActive and isAdmin, are not one family.
_GRAMMAR = frozenset({"is", "has", "can", "last", "first", "at", "on", "by", "id", "date", "name"})


@dataclass(frozen=True)
class AttributeSuggestion:
    """`fields` become the items of `array`: {"name": label, "value": …}."""

    entity: str
    fields: tuple[str, ...]
    labels: tuple[str, ...]
    array: str
    query_before: str
    query_after: str

    @property
    def most(self) -> int:
        return ROOM_TO_GROW * len(self.fields)

    @property
    def sentence(self) -> str:
        return (
            f"{listed(self.fields)} are one kind of value. As an array {quoted(self.array)} of "
            "name and value, one query and one index serve them all, and a new one needs no "
            f"change of schema, up to {self.most} in all."
        )


def attribute_suggestions(catalog: Catalog) -> list[AttributeSuggestion]:
    suggestions = []
    for entity in catalog.graph.entities:
        taken = None
        for stem, members in _families(catalog.graph, entity).items():
            taken = taken or catalog.names.taken(entity)
            array = unused(
                styled((*stem[:-1], plural_in_names(stem[-1])), catalog.design.naming), taken
            )
            labels = tuple(map(_label, members))
            names = tuple(field.name for field in members)
            example = {"string": "x", "bool": True, "date": "2024-01-31"}.get(
                members[0].types[0], 10
            )
            before, after = catalog.target.attribute_queries(names, array, example)
            suggestions.append(AttributeSuggestion(entity, names, labels, array, before, after))
    return suggestions


def _label(field: Field) -> str:
    return words(field.name)[-1]


def attribute_labels(old: Entity, new: Entity) -> dict[str, tuple[str, str]]:
    """Of an aligned entity: for each field that went into an array, that array and its label there.

    The array is the new one that is named after the fields, or else the only new one.
    """
    before, after = ({field.id for field in entity.fields} for entity in (old, new))
    arrays = {
        words(field.name): field.name
        for field in new.fields
        if field.id not in before
        and field.items
        and {inner.name for inner in field.items.fields} == {"name", "value"}
    }
    gone = {
        stem: members
        for stem, members in _alike(old).items()
        if after.isdisjoint(field.id for field in members)
    }
    only = next(iter(arrays.values())) if len(arrays) == len(gone) == 1 else None
    return {
        field.name: (array, _label(field))
        for stem, members in gone.items()
        if (array := arrays.get((*stem[:-1], plural_in_names(stem[-1])), only))
        for field in members
    }


@by_identity
def _alike(entity: Entity) -> dict[tuple[str, ...], list[Field]]:
    """Fields of one type that differ only in their last word."""
    families: dict[tuple[tuple[str, ...], object], list[Field]] = defaultdict(list)
    for field in entity.fields:
        *stem, last = words(field.name)
        digits = len(last) - len(last.rstrip("0123456789"))
        plain = {*CONTAINER_TYPES, "vector"}.isdisjoint(field.types) and not field.unique
        if stem and plain and not digits and stem[-1] not in _GRAMMAR and last not in _GRAMMAR:
            families[tuple(stem), (field.type, field.format, field.pattern, field.enum)].append(
                field
            )
    return {
        stem: members for (stem, _), members in families.items() if len(members) >= FEWEST_SIBLINGS
    }


def _families(graph: Graph, entity: str) -> dict[tuple[str, ...], list[Field]]:
    """Those of them that nothing else hangs on."""
    found = _alike(graph.entities[entity])
    if not found:
        return {}
    fixed = _fixed_fields(graph, entity)
    return {
        stem: members
        for stem, members in found.items()
        if fixed.isdisjoint(field.name for field in members)
        and len({words(field.name) for field in members}) == len(members)
        and not _are_parts(members)
    }


def _are_parts(members: list[Field]) -> bool:
    """billingStreet, billingCity and billingZip are parts of one thing, not values of one kind."""
    parts = {
        "street",
        "city",
        "state",
        "zip",
        "country",
        "address",
        "region",
        "code",
        "type",
        "url",
        "description",
    }
    return any(words(field.name)[-1] in parts for field in members)


def _fixed_fields(graph: Graph, entity: str) -> set[str]:
    declared = graph.entities[entity]
    fixed = {*declared.key, *(name for group in declared.unique for name in group)}
    if declared.variants:
        fixed.add(declared.variants.discriminator)
    for hop in graph.hops_from[entity]:
        link = hop.relationship
        copies = filter(
            None, (copied_field(graph, link, text) for text in link.copies + link.snapshots)
        )
        fixed |= {field for owner, field in copies if owner == entity}
    # A key, an expiry or a unique index cannot go into an array. The entity may be embedded.
    for override in (one for table in graph.design.overrides.values() for one in table.values()):
        texts = [*override.shard_key, *override.partition_key, *override.other_keys]
        texts += [text for index in override.indexes if index.unique for text in index.fields]
        texts += [one.field for index in override.indexes for one in index.where]
        texts += [override.ttl.field] if override.ttl and override.ttl.field else []
        fixed.update(stored_path(text.removeprefix("-"))[-1] for text in texts)
    for lock in graph.design.decisions.values():
        keys = (
            text
            for locked in lock.collections.values()
            for text in (*locked.key, *locked.other_keys)
        )
        fixed.update(stored_path(text)[-1] for text in keys)
        for choice in lock.relationships.values():
            fixed.update(field for owner, field in choice.copies if owner == entity)
    for operation in graph.design.operations:
        for owner, item in graph.items(operation):
            if owner == entity and isinstance(item, Criterion) and not isinstance(item, Condition):
                fixed.update(item.path[:1])
        # Only a plain condition can become two about the same element.
        tests = [(e, item) for e, item in graph.items(operation) if isinstance(item, Condition)]
        levels = (operation.where, *(item.where for _, item in tests))
        options = [o for level in levels for one in level for o in alternatives(one.any)]
        for owner, test in tests:
            if owner == entity and (test.is_negative or test in options):
                fixed.update(test.path[:1])
    return fixed


def apply_suggestion(design: Design, suggestion: AttributeSuggestion) -> Design:
    """The design with the array in the fields' place, and operations and indexes using it."""
    graph = Graph(design)
    entity = graph.entities.get(suggestion.entity)
    members = (
        [field for field in entity.fields if field.name in suggestion.fields] if entity else []
    )
    if entity is None or len(members) < len(suggestion.fields):
        raise DesignError("Those fields have changed since this was suggested.")
    value = members[0].replace(
        id=new_id(), name="value", description="", required=True, default=None, source_column=None
    )
    for key in ("min", "max", "min_length", "max_length", "nullable"):
        if len({getattr(field, key) for field in members}) > 1:
            value = value.replace(**{key: True if key == "nullable" else None})
    name = Field(
        id=new_id(),
        name="name",
        type="string",
        description=f"Such as {listed(suggestion.labels, 'or')}.",
        required=True,
        unique=True,
        avg_size=round(sum(map(len, suggestion.labels)) / len(members)),
    )
    columns = {field.name: field.source_column for field in members}
    array = Field(
        id=new_id(),
        name=suggestion.array,
        type="array",
        required=any(field.required for field in members),
        items=Field(type="object", fields=(name, value)),
        avg_items=len(members),
        max_items=suggestion.most,
        source_attributes=tuple(
            (label, column)
            for label, name in zip(suggestion.labels, suggestion.fields, strict=True)
            if (column := columns[name])
        ),
    )
    fields = [array if f is members[0] else f for f in entity.fields if f not in members[1:]]
    changed = entity.replace(fields=tuple(fields))
    rewriter = _Rewriter(graph, suggestion)
    edited = design.replace(
        entities=tuple(changed if other is entity else other for other in design.entities),
        operations=tuple(map(rewriter.operation, design.operations)),
    )
    pair = tuple((field_step(array), field_step(inner)) for inner in (name, value))
    return Follower(design, edited, {(field_step(field),): pair for field in members}).design()


class _Rewriter:
    def __init__(self, graph: Graph, suggestion: AttributeSuggestion) -> None:
        self.graph, self.suggestion = graph, suggestion

    def _moved(self, entity: str, path: Path) -> bool:
        return entity == self.suggestion.entity and bool(path) and path[0] in self.suggestion.fields

    def _fields(self, entity: str, fields: tuple[str | Path, ...]) -> tuple[str | Path, ...]:
        moved = (self.suggestion.array if self._moved(entity, as_path(f)) else f for f in fields)
        return tuple(dict.fromkeys(moved))

    def _where(self, entity: str, conditions: tuple[Condition, ...]) -> tuple[Condition, ...]:
        result: list[Condition] = []
        for condition in conditions:
            if self._moved(entity, condition.path):
                array = self.suggestion.array
                result += [
                    Condition(field=(array, "name")),
                    condition.replace(field=(array, "value")),
                ]
            elif condition.any:
                options = (one for item in condition.any for one in self._where(entity, (item,)))
                result.append(condition.replace(any=tuple(options)))
            elif condition.where:
                other = self.graph.hop_of(entity, condition).other
                result.append(condition.replace(where=self._where(other, condition.where)))
            else:
                result.append(condition)
        return tuple(one for at, one in enumerate(result) if one not in result[:at])

    def _includes(self, entity: str, includes: tuple[Include, ...]) -> tuple[Include, ...]:
        return tuple(
            include.replace(
                fields=self._fields(other, include.fields),
                with_=self._includes(other, include.with_),
            )
            for include in includes
            for other in [self.graph.hop_of(entity, include).other]
        )

    def operation(self, operation: Operation) -> Operation:
        if (entity := operation.entity) is None:
            return operation
        return operation.replace(
            where=self._where(entity, operation.where),
            fields=self._fields(entity, operation.fields),
            with_=self._includes(entity, operation.with_),
        )
