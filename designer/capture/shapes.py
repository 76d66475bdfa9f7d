"""One spelling for each shape of operation, without the values that the traffic had."""

import json
from collections.abc import Iterable
from hashlib import sha256
from typing import Any, TypeVar

from designer.capture.traffic import UNNAMED
from designer.design.conditions import compared_field
from designer.design.fields import walk
from designer.design.graph import Graph, Hop, every_field
from designer.design.operations import (
    BY_ID,
    QUERY_KEYS,
    Condition,
    Grouping,
    Include,
    Operation,
    Ordering,
    Total,
)
from designer.design.totals import sorted_by
from designer.design.values import Path, as_path
from designer.layout.meanings import known_as
from designer.layout.names import styled, words

Item = TypeVar("Item", Condition, Grouping, Ordering, Include)
Fields = tuple[str | Path, ...]

VERSION = "__v"  # Mongoose's, which is no part of the data
_FEW_FIELDS = 3


def may_be_fixed(graph: Graph, entity: str, condition: Condition) -> bool:
    """Only a flag, or a value that the design itself lists, may come from the traffic."""
    value = condition.value
    if condition.op == "exists":
        return isinstance(value, bool)
    if condition.op not in ("eq", "ne", "in") or graph.is_identity(entity, condition.path):
        return False
    field = compared_field(graph, entity, condition.path)
    values = value if isinstance(value, list) else [value]
    return bool(values) and all(
        "bool" in field.types if isinstance(one, bool) else one is not None and one in field.enum
        for one in values
    )


def standard(graph: Graph, operation: Operation) -> Operation:
    """What a valid operation does, spelt as every other that does the same."""
    keys = {key: getattr(operation, key) for key in QUERY_KEYS}
    if (entity := operation.entity) is not None:
        where = _conditions(graph, entity, operation.where)
        is_default = where == BY_ID and operation.kind in ("update", "delete")
        is_read = operation.kind == "read"
        sets_only = operation.kind == "update" and not operation.increments
        keys |= {
            "where": () if is_default else where,
            "fields": _fields(graph, entity, operation.fields, may_be_all=is_read or sets_only),
            "increments": _fields(graph, entity, operation.increments, may_be_all=False),
            "with_": _includes(graph, entity, operation.with_, is_read),
            "group_by": tuple(_spelt(graph, entity, group) for group in operation.group_by),
            "totals": _totals(graph, entity, operation.totals),
            "sort": tuple(_ordering(graph, operation, key) for key in operation.sort),
        }
        if operation.paged and keys["sort"][1:] and keys["sort"][-1].field == "id":
            keys["sort"] = keys["sort"][:-1]  # Every page's order ends with the id.
    return Operation(name=UNNAMED, **keys)


def text_of(operation: Operation) -> str:
    """Equal for equal shapes in their `standard` spelling."""
    return operation.model_dump_json(include=set(QUERY_KEYS), exclude_defaults=True)


def marks(graph: Graph, operation: Operation) -> tuple[str, str]:
    """Digests of a shape that outlast a rename. Its fields go by the names that they are stored
    under, and the rest by ids, or in the second by names, as in a file that had no ids yet."""
    owners = [graph.entities[name] for name in entities_of(graph, operation)]
    fields = (field for owner in reversed(owners) for _, field in walk(every_field(owner)))
    stored = {field.name: field.source_column or field.name for field in fields}
    ids = {("entity", owner.name): known_as(owner) for owner in owners}
    ids |= {("relationship", name): known_as(link) for name, link in graph.relationships.items()}

    def path(field: str | Path) -> str:
        return ".".join(stored.get(name, name) for name in as_path(field))

    def digest(known: dict[tuple[str, str], str]) -> str:
        def lasting(key: str, value: Any) -> Any:
            if key in ("where", "any", "with_", "fields", "increments"):
                return sorted(map(path if key in ("fields", "increments") else str, value))
            return path(value) if key == "field" else known.get((key, str(value)), value)

        data = json.loads(
            text_of(operation),
            object_pairs_hook=lambda pairs: [(k, lasting(k, v)) for k, v in pairs],
        )
        return sha256(str(data).encode()).hexdigest()[:12]

    return digest(ids), digest({})


def entities_of(graph: Graph, operation: Operation) -> list[str]:
    """Its own first, then those that it reaches."""
    if operation.entity is None:
        link = graph.relationships[operation.relationship or ""]
        return [link.parent, link.child]
    reached = (
        graph.hop_of(entity, item).other
        for entity, item in graph.items(operation)
        if item.relationship
    )
    return list(dict.fromkeys((operation.entity, *reached)))


def without_values(operation: Operation) -> Operation:
    """With a parameter in place of each fixed value."""

    def opened(one: Condition) -> Condition:
        if one.field is not None:
            return one if one.op == "exists" else _parameter(one)
        return one.replace(any=tuple(map(opened, one.any)), where=tuple(map(opened, one.where)))

    return operation.replace(where=tuple(map(opened, operation.where)))


def without_private_values(graph: Graph, operation: Operation) -> Operation:
    def cleaned(entity: str, conditions: Iterable[Condition]) -> tuple[Condition, ...]:
        return tuple(clean(entity, one) for one in conditions)

    def clean(entity: str, one: Condition) -> Condition:
        if one.any:
            return one.replace(any=cleaned(entity, one.any))
        if one.relationship:
            return one.replace(where=cleaned(graph.hop_of(entity, one).other, one.where))
        is_kept = operation.kind != "upsert" and may_be_fixed(graph, entity, one)
        return one if is_kept else _parameter(one)

    return operation.replace(where=cleaned(operation.entity or "", operation.where))


def _parameter(condition: Condition) -> Condition:
    """Built afresh, since a `value` of None would mean that the field is null."""
    return Condition(field=condition.field, op=condition.op)


def _spelt(graph: Graph, entity: str, item: Item) -> Item:
    if item.relationship:
        hop = graph.hop_of(entity, item)
        return item.replace(to=hop.toward if hop.other == entity else None)
    if isinstance(item, Condition | Ordering) and graph.is_identity(entity, item.path):
        return item.replace(field="id")
    return item


def _in_order(items: Iterable[Item]) -> tuple[Item, ...]:
    """Without repeats. The id leads, then relationships, then fields."""
    by_text = {item.model_dump_json(exclude_defaults=True): item for item in items}

    def rank(text: str) -> tuple[bool, bool, str]:
        return text != '{"field":"id"}', by_text[text].relationship is None, text

    return tuple(by_text[text] for text in sorted(by_text, key=rank))


def _conditions(graph: Graph, entity: str, items: Iterable[Condition]) -> tuple[Condition, ...]:
    def spelt(one: Condition) -> Condition:
        if one.any:
            options = _conditions(
                graph, entity, (o for each in one.any for o in each.any or [each])
            )
            return one.replace(any=options) if options[1:] else options[0]
        if one.relationship:
            inner = _conditions(graph, graph.hop_of(entity, one).other, one.where)
            one = one.replace(where=() if inner == BY_ID else inner)
        elif one.op == "in" and isinstance(one.value, list):
            one = one.replace(value=sorted(dict.fromkeys(one.value), key=str))
        elif one.op == "exists" and one.value is True:
            one = _parameter(one)
        return _spelt(graph, entity, one)

    found = _in_order(map(spelt, items))
    key = [Condition(field=field.name) for field in graph.identity(entity)]
    if key[1:] and all(part in found for part in key):
        return (*BY_ID, *(one for one in found if one not in (*key, *BY_ID)))
    return found


def _fields(
    graph: Graph, entity: str, fields: Fields, *, may_be_all: bool, via: Hop | None = None
) -> Fields:
    """In the design's order. The id comes along anyway, and all of them are as good as none.

    But the few of a lookup are named, since the advice copies only fields that a `with` names.
    """
    declared = graph.every_field(entity) + (via.relationship.fields if via else ())
    places = {field.name: place for place, field in enumerate(declared)}
    paths = {path for path in map(as_path, fields) if not graph.is_identity(entity, path)}
    paths = {path for path in paths if all(path[:n] not in paths for n in range(len(path)))}
    others: set[Path] = {(name,) for name in places if not graph.is_identity(entity, (name,))}
    others -= {(VERSION,)}
    if may_be_all and (paths >= others or not fields):
        if not via or len(others) > _FEW_FIELDS or graph.is_owned(via):
            return ()
        paths = others
    ordered = sorted(paths, key=lambda path: (places.get(path[0], 0), path))
    return tuple(p if p[1:] else p[0] for p in ordered) or (("id",) if fields else ())


def _includes(
    graph: Graph, entity: str, items: Iterable[Include], is_read: bool
) -> tuple[Include, ...]:
    def spelt(one: Include) -> Include:
        hop, is_whole = graph.hop_of(entity, one), is_read and not (one.count or one.totals)
        return _spelt(graph, entity, one).replace(
            fields=_fields(graph, hop.other, one.fields, may_be_all=is_whole, via=hop),
            sort=tuple(_spelt(graph, hop.other, key) for key in one.sort),
            totals=_totals(graph, entity, one.totals, hop.other),
            with_=_includes(graph, hop.other, one.with_, is_read),
        )

    return _in_order(map(spelt, items))


def _totals(graph: Graph, entity: str, totals: Iterable[Total], of: str = "") -> tuple[Total, ...]:
    named = {_total_name(graph, entity, total, of): total for total in totals}
    return tuple(named[name].replace(name=name) for name in sorted(named))


def _total_name(graph: Graph, entity: str, total: Total, of: str = "") -> str:
    """ "sumOfTokens". The traffic's own name for it may have been made from data."""
    subject = [word for name in (of, *total.path) if name for word in words(name)]
    name = styled((total.of, "of", *subject) if subject else (total.of,), graph.design.naming)
    while graph.field_at(entity, (name,)):
        name += "_"
    return name


def _ordering(graph: Graph, operation: Operation, key: Ordering) -> Ordering:
    entity = operation.entity or ""
    if operation.kind != "aggregate":
        return _spelt(graph, entity, key)
    named = sorted_by(operation, key)
    if isinstance(named, Total):
        return key.replace(field=_total_name(graph, entity, named))
    return key.replace(to=_spelt(graph, entity, named).to) if named else key
