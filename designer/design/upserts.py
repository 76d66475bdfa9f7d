"""An upsert is an update and, if that finds nothing, an insert."""

from collections.abc import Iterator

from designer.caching import by_identity
from designer.design.graph import Graph
from designer.design.operations import Condition, Operation
from designer.design.values import NUMBER_TYPES, as_path
from designer.text import listed, quoted


@by_identity
def halves(upsert: Operation) -> tuple[Operation, Operation]:
    insert = Operation(name=upsert.name, kind="insert", entity=upsert.entity)
    return upsert.model_copy(update={"kind": "update"}), insert


def faults(graph: Graph, operation: Operation) -> Iterator[tuple[str, str]]:
    """Of its increments and, for an upsert, of what it would create: the key, and the problem."""
    entity = operation.entity or ""
    changed = [as_path(field) for field in operation.fields]
    for path in map(as_path, operation.increments):
        field, name = graph.field_at(entity, path), quoted(".".join(path))
        if field is None or field.type not in NUMBER_TYPES:
            yield "increments", f"only a number can be raised, and {name} is not one."
        elif field.nullable:
            yield "increments", f"{name} may be null, which cannot be raised. Make it optional."
        elif any(path[: len(other)] == other for other in changed):
            yield "increments", f"{name} cannot be both set and raised."
    if operation.kind == "upsert":
        yield from _of_naming(graph, entity, operation.conditions)
        yield from _of_creating(graph, entity, operation)


def _of_naming(
    graph: Graph, entity: str, where: tuple[Condition, ...]
) -> Iterator[tuple[str, str]]:
    for one in where:
        field = graph.field_at(entity, one.path)
        is_plain = len(one.path) == 1 and not (field and "array" in field.types)
        is_parent = (
            one.relationship and not one.where and graph.hop_of(entity, one).toward == "parents"
        )
        is_parent = is_parent and not graph.hop_of(entity, one).many
        if one.op != "eq" or one.value is not None or not (is_plain or is_parent):
            yield (
                "where",
                "an upsert takes one value for each field or parent that names its record.",
            )
    given = {one.relationship or one.path[0] for one in where if not one.any}
    declared, key = graph.entities[entity], [field.name for field in graph.identity(entity)]
    if "id" in given or (key and given.issuperset(key)):
        return
    groups = [*declared.unique, *((f.name,) for f in graph.fields(entity) if f.unique)]
    groups += [(hop.name,) for hop in graph.owners[entity] if hop.relationship.kind == "one-to-one"]
    if any(field.type != "objectId" for field in graph.identity(entity)):
        yield "where", f"an upsert must give {listed(map(quoted, key))}, which identifies {entity}."
    elif not any(given.issuperset(group) for group in groups):
        yield "where", f"an upsert must name one {entity}: by its id, or by what is unique in it."


def _of_creating(graph: Graph, entity: str, upsert: Operation) -> Iterator[tuple[str, str]]:
    paths = [*map(as_path, (*upsert.fields, *upsert.increments))]
    named = {one.relationship or "".join(one.path[:1]) for one in upsert.conditions}
    for path in paths:
        if len(path) > 1 or path[0] in named:
            yield "fields", "an upsert changes whole fields, and none that it searches by."
    for hop, _ in graph.inserted_along(entity, (), ()):
        if hop.least and (hop.many or hop.name not in named):
            yield "where", f"a new {entity} needs its {hop.other}, which this upsert does not name."
    given = named | {path[0] for path in paths} | {field.name for field in graph.identity(entity)}
    for field in graph.fields(entity) if paths else ():
        if (
            field.required
            and not field.nullable
            and field.default is None
            and field.name not in given
        ):
            name = quoted(field.name)
            yield "fields", f"a new {entity} needs {name}. Set it, or give it a default."
