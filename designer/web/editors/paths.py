"""The fields that an operation's forms offer, and what can be asked of each."""

import json
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from django import forms

from designer.design.conditions import compared_field
from designer.design.fields import Field, follow, members
from designer.design.graph import Graph
from designer.design.operations import Include, Operation
from designer.design.searches import INDEX_KINDS, SEARCHED_TYPES
from designer.design.values import KEY_TYPES, NUMBER_TYPES, Path, as_path
from designer.web.editors import inputs

NONE_IS_ALL = "With none ticked, all of them."
_PATH_DEPTH = 4
_PATHS_OFFERED = 500


def field_paths(graph: Graph, entity: str, link_fields: tuple[Field, ...] = ()) -> list[Path]:
    """The paths to offer. Shapes may be recursive, so only down to a depth."""

    def walk(fields: Iterable[Field], above: Path) -> Iterator[Path]:
        for field in fields:
            yield (path := (*above, field.name))
            if len(path) < _PATH_DEPTH:
                yield from walk(members(field, graph.shapes), path)

    top = graph.every_field(entity) + link_fields
    nested = islice(walk(top, ()), _PATHS_OFFERED)
    return list(dict.fromkeys([("id",), *nested, *((field.name,) for field in top)]))


def _single(graph: Graph, entity: str, path: Path) -> Field | None:
    """The field there, unless it is in an array or identifies the record."""
    chain = follow(graph.every_field(entity), path, graph.shapes)
    if graph.is_identity(entity, path) or any("array" in one.types for one in chain):
        return None
    return chain[-1] if chain else None


def counters(graph: Graph, entity: str) -> list[Path]:
    """The fields that can be raised by an amount."""
    key = {field.name for field in graph.identity(entity)}
    return [
        path
        for path in field_paths(graph, entity)
        if (field := _single(graph, entity, path))
        and field.type in NUMBER_TYPES
        and not (field.enum or field.nullable or path[0] in key)
    ]


def operators(graph: Graph, entity: str, path: Path, searches: Iterable[str]) -> list[str]:
    """Those that suit the field, the most usual first."""
    field = compared_field(graph, entity, path)
    types, found = set(field.types), []
    if not types <= {"geoPoint", "vector"}:
        found.append("eq")
    if types & (KEY_TYPES | {"any"}):
        found += ["ne"] if types == {"bool"} else ["ne", "in", "range"]
    if types & {"string", "any"} and not field.enum:
        found.append("prefix")
    if not field.enum and (single := _single(graph, entity, path)):
        found += (op for op in searches if SEARCHED_TYPES[INDEX_KINDS[op]] == single.type)
    chain = follow(graph.fields(entity), path, graph.shapes)
    is_sure = len(chain) == len(path) and all(
        one.required and not one.nullable and "array" not in one.types for one in chain
    )
    return found if is_sure or graph.is_identity(entity, path) else [*found, "exists"]


def ticks(
    label: str, offered: list[Path], chosen: Iterable[str | Path], hint: str = NONE_IS_ALL
) -> forms.Field:
    every = dict.fromkeys([*offered, *map(as_path, chosen)])
    return inputs.some_of(label, [(inputs.packed(path), ".".join(path)) for path in every], hint)


def ticked(fields: Iterable[str | Path]) -> list[str]:
    return [inputs.packed(as_path(field)) for field in fields]


def as_paths(holder: Operation | Include, changes: dict[str, Any]) -> dict[str, Any]:
    """The changes, with paths in place of ticks."""
    return changes | {
        key: [
            json.loads(text)
            for text in inputs.in_kept_order(ticked(getattr(holder, key)), changes[key])
        ]
        for key in changes.keys() & {"fields", "increments"}
    }
