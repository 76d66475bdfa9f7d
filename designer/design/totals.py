"""What `totals` and `group_by` items name, what they give, and what is wrong with them."""

from collections.abc import Iterator, Sequence

from designer.design.fields import Field, follow
from designer.design.graph import Graph, Hop
from designer.design.operations import Grouping, Include, Operation, Ordering, Total
from designer.design.values import KEY_TYPES, NUMBER_TYPES, Path
from designer.text import indefinite, listed, plural, quoted, suggestion

# The key of an operation that is to blame, and the problem.
Fault = tuple[str, str]

_ORDERED = KEY_TYPES - {"binary"}
_MEASURED = {
    "sum": NUMBER_TYPES,
    "avg": NUMBER_TYPES,
    "max": _ORDERED,
    "min": _ORDERED,
    "count": KEY_TYPES | {"object", "map", "geoPoint"},
}


def operand(graph: Graph, entity: str, path: Path, via: Hop | None = None) -> Field:
    """The field at a path. The entity's own goes before that of the link that led to it."""
    fields = graph.every_field(entity) + (via.relationship.fields if via else ())
    return follow(fields, path, graph.shapes)[-1]


def result_of(graph: Graph, entity: str, total: Total, via: Hop | None = None) -> Field:
    """The type of a total. Only a count or a sum is sure to have a value."""
    if total.of == "count":
        return Field(type="int", required=True)
    field = operand(graph, entity, total.path, via)
    if total.of == "sum":
        return Field(type=field.type, required=True)
    if total.of == "avg":
        return Field(type="decimal" if field.type == "decimal" else "double")
    return field.model_copy(update={"required": False})


def of_one_parent(graph: Graph, operation: Operation) -> Hop | None:
    """The hop down, if an aggregate totals all the children of one given parent and no others."""
    if operation.kind != "aggregate" or operation.group_by or len(operation.where) != 1:
        return None
    [only] = operation.where
    if only.relationship is None or only.where:
        return None
    down = graph.back(graph.hop_of(operation.entity or "", only))
    return down if down.many and graph.is_owned(down) else None


def measures_of(graph: Graph, entity: str, path: Path, via: Hop | None = None) -> list[str]:
    """The totals that can be taken of a field, the most usual first."""
    if _value_problem(graph, entity, path, via, _MEASURED["count"], "count"):
        return []
    return [
        of for of, types in _MEASURED.items() if operand(graph, entity, path, via).type in types
    ]


def can_group(graph: Graph, entity: str, group: Grouping) -> bool:
    return _group_problem(graph, entity, group) is None


def sorted_by(operation: Operation, key: Ordering) -> Total | Grouping | None:
    """What one of an aggregate's `sort` items names."""
    for group in operation.group_by:
        if (group.relationship, group.path) == (key.relationship, key.path) and (
            key.to in (None, group.to) or group.to is None
        ):
            return group
    name = ".".join(key.path)
    items: tuple[Total | Grouping, ...] = (*operation.totals, *operation.group_by)
    return next((one for one in items if name and _name(one) == name), None)


def _name(item: Total | Grouping) -> str:
    return item.name if isinstance(item, Total) else ".".join(item.path)


def faults(graph: Graph, operation: Operation) -> Iterator[Fault]:
    """Of an operation whose other items are known to name what exists."""
    entity = operation.entity or ""
    if operation.kind == "aggregate":
        yield from _of_aggregate(graph, entity, operation)
    yield from _of_includes(graph, entity, operation, None, operation.kind == "read")


def _of_aggregate(graph: Graph, entity: str, operation: Operation) -> Iterator[Fault]:
    seen: set[Hop | str] = set()
    for group in operation.group_by:
        if problem := _group_problem(graph, entity, group):
            yield "group_by", problem
        if (subject := _name(group) or graph.hop_of(entity, group)) in seen:
            twice = quoted(_name(group) or group.relationship or "")
            yield "group_by", f"it groups by {twice} twice. Keep one: a day also tells its month."
        seen.add(subject)
    taken = {_name(group) for group in operation.group_by}
    for problem in _totals_problems(graph, entity, operation.totals, None, taken):
        yield "totals", problem
    for key in operation.sort:
        if sorted_by(operation, key) is None:
            named = quoted(key.relationship or ".".join(key.path))
            known = [quoted(name) for name in sorted(taken) if name]
            known += [f"the relationship {quoted(hop.name)}" for hop in seen if type(hop) is Hop]
            yield "sort", f"its groups have no {named} to sort by. Use {listed(known, 'or')}."


def _group_problem(graph: Graph, entity: str, group: Grouping) -> str | None:
    if group.relationship is not None:
        hop = graph.hop_of(entity, group)
        if hop.many:
            return (
                f"{indefinite(entity)} has many {plural(hop.other)}, so it would fall in many "
                f"groups. Read {plural(hop.other)} with a count or totals of {quoted(hop.name)}."
            )
        return "“unit” applies only to a date." if group.unit else None
    if problem := _value_problem(graph, entity, group.path, None, _ORDERED, "group by"):
        return problem
    if group.unit and operand(graph, entity, group.path).type != "date":
        return f"{quoted(_name(group))} is not a date, so it has no {group.unit}. Remove “unit”."
    return None


def _of_includes(
    graph: Graph, entity: str, outer: Operation | Include, via: Hop | None, is_read: bool
) -> Iterator[Fault]:
    if not outer.with_:
        return
    fields = graph.every_field(entity) + (via.relationship.fields if via else ())
    taken = {"id", *(field.name for field in fields)}
    for include in outer.with_:
        hop = graph.hop_of(entity, include)
        if include.totals and (problem := _include_problem(hop, include, is_read)):
            yield "with", problem
        for problem in _totals_problems(graph, hop.other, include.totals, hop, taken):
            yield "with", problem
        yield from _of_includes(graph, hop.other, include, hop, is_read)


def _include_problem(hop: Hop, include: Include, is_read: bool) -> str | None:
    if not is_read:
        return "only a read takes totals. Remove them from this write."
    if not hop.many:
        return f"{indefinite(hop.source)} has one {hop.other}. Read its fields instead of totals."
    if include.fields or include.sort or include.limit or include.with_:
        return (
            f"totals are of all the {plural(hop.other)}, so they take no fields, sort, limit or "
            f"“with”. To read {plural(hop.other)} too, add {quoted(hop.name)} a second time."
        )
    return None


def _totals_problems(
    graph: Graph, entity: str, totals: Sequence[Total], via: Hop | None, taken: set[str]
) -> Iterator[str]:
    """Adds their names to `taken`."""
    for total in totals:
        if total.name in taken:
            yield f"the answer already has something named {quoted(total.name)}. Rename the total."
        taken.add(total.name)
        allowed = _MEASURED[total.of]
        verb = "count" if total.of == "count" else f"take the {total.of} of"
        if total.path and (
            problem := _value_problem(graph, entity, total.path, via, allowed, verb)
        ):
            yield problem


def _value_problem(
    graph: Graph, entity: str, path: Path, via: Hop | None, allowed: frozenset[str], verb: str
) -> str | None:
    """Each record must have at most one value there, and all of one type."""
    name, own = quoted(".".join(path)), graph.every_field(entity)
    if path == ("id",) or (path == ("_id",) and graph.is_identity(entity, path)):
        return f"it cannot {verb} the id, since each {entity} has its own. Name another field."
    fields = own + (via.relationship.fields if via else ())
    chain = follow(fields, path, graph.shapes)
    if len(chain) < len(path):
        hint = "" if chain else suggestion(path[0], [field.name for field in fields])
        return f"{entity} has no field {name}.{hint}"
    if any("array" in one.types for one in chain) or any(f.type != "object" for f in chain[:-1]):
        return (
            f"it cannot {verb} {name}, which may hold several values. "
            "Make those an entity of their own."
        )
    twins = (follow([one], path, graph.shapes) for one in own if one.name == path[0])
    if any([one.type for one in twin] != [one.type for one in chain] for twin in twins):
        return f"it cannot {verb} {name}, whose type differs between subtypes. Give it one type."
    if chain[-1].type not in allowed:
        kinds = listed(sorted(allowed), "or")
        return f"it cannot {verb} {name}, of type {listed(chain[-1].types, 'or')}. Use {kinds}."
    return None
