"""How many records a `where` matches. The design holds no statistics, so these are assumptions."""

from collections.abc import Iterable, Sequence
from math import prod

from designer.design.conditions import compared_field
from designer.design.defaults import comparable
from designer.design.fields import follow
from designer.design.graph import Graph
from designer.design.operations import Condition
from designer.design.typical import NULL_SHARE, PRESENT_SHARE
from designer.design.values import Path
from designer.errors import DesignError
from designer.text import quoted

EQUAL_MATCHES = 10
VALUES_IN_LIST = 5
RANGE_SHARE = 0.1
PREFIX_SHARE = 0.01
# Of all records, those that have some words, and those within some distance. Every vector is
# more or less similar.
SEARCH_SHARES = {"text": 0.001, "near": 0.001, "similar": 1}


def matches(graph: Graph, entity: str, conditions: Iterable[Condition]) -> float:
    conditions = tuple(conditions)
    total = graph.count(entity)
    found = total * share(graph, entity, conditions)
    exact = {c.relationship or c.field for c in conditions if c.op == "eq" and not c.where}
    declared = graph.entities[entity]
    if any(group and exact.issuperset(group) for group in (declared.key, *declared.unique)):
        return min(total, 1)
    return max(found, min(total, 1))


def is_by_id(graph: Graph, entity: str, conditions: Sequence[Condition]) -> bool:
    """Whether the conditions give one id or a list of them, and nothing else."""
    return len(conditions) == 1 and all(
        one.is_exact and graph.is_identity(entity, one.path) for one in conditions
    )


def finds_one(graph: Graph, entity: str, conditions: Iterable[Condition]) -> bool:
    """Whether the conditions give its id, its key, or something that the design says is unique."""
    given = set()
    for condition in conditions:
        if condition.relationship is not None:
            hop = graph.hop_of(entity, condition)
            if not condition.where or finds_one(graph, hop.other, condition.where):
                if not graph.back(hop).many:
                    return True
                given |= set() if hop.many else {hop.name}
        elif condition.op == "eq" and len(path := condition.path) == 1:
            field = None if graph.is_identity(entity, path) else graph.field_at(entity, path)
            if field is None or (field.unique and "array" not in field.types):
                return True
            given.add(field.name)
    declared = graph.entities[entity]
    return any(group and given.issuperset(group) for group in (declared.key, *declared.unique))


def share(graph: Graph, entity: str, conditions: Iterable[Condition]) -> float:
    """Conditions are taken to be independent."""
    return prod((_share(graph, entity, condition) for condition in conditions), start=1.0)


def _share(graph: Graph, entity: str, condition: Condition) -> float:
    if condition.relationship is not None:
        hop = graph.hop_of(entity, condition)
        others = matches(graph, hop.other, condition.where) if condition.where else 1
        return min(1, others * graph.average(graph.back(hop)) / max(graph.count(entity), 1))
    if condition.any:
        return 1 - prod(1 - _share(graph, entity, option) for option in condition.any)
    op, path, value = condition.op, condition.path, condition.value
    if op in SEARCH_SHARES:
        return SEARCH_SHARES[op]
    if op == "exists":
        present = _present(graph, entity, path)
        return 1 - present if condition.is_negative else present
    if op == "ne":
        return 1 - _present(graph, entity, path) / distinct_values(graph, entity, path)
    # A caller's value is taken to be one that some record has.
    present = 1 if value is None else _present(graph, entity, path)
    if op in ("range", "prefix"):
        usual = RANGE_SHARE if op == "range" else PREFIX_SHARE
        known = None if value is None else _share_of_enum(graph, entity, condition)
        return present * (usual if known is None else known)
    if not condition.is_exact:
        raise unpriced(condition)
    values = 1 if op == "eq" else len(value) if isinstance(value, list) else VALUES_IN_LIST
    return present * min(1, values / distinct_values(graph, entity, path))


def _present(graph: Graph, entity: str, path: Path) -> float:
    """The share of records that have a value there, as in the samples."""
    if graph.is_identity(entity, path):
        return 1
    found = prod(
        (1 if field.required else PRESENT_SHARE) * (1 - NULL_SHARE if field.nullable else 1)
        for field in follow(graph.every_field(entity), path, graph.shapes)
    )
    variants = graph.entities[entity].variants
    cases = [any(f.name == path[0] for f in c.fields) for c in variants.cases] if variants else []
    return found * sum(cases) / len(cases) if any(cases) else found


def _share_of_enum(graph: Graph, entity: str, condition: Condition) -> float | None:
    """How many of a field's few values a fixed range or prefix takes in."""
    field, given = compared_field(graph, entity, condition.path), condition.value
    if not field.enum or not isinstance(field.type, str) or field.type == "any":
        return None
    if isinstance(given, list):
        low, high = (comparable(bound, field.type) for bound in given)
        known = (comparable(one, field.type) for one in field.enum if one is not None)
        passing = [(low is None or low <= one) and (high is None or one < high) for one in known]
    else:
        passing = [str(one).startswith(str(given)) for one in field.enum]
    return sum(passing) / len(field.enum)


def unpriced(condition: Condition) -> DesignError:
    """To raise, instead of taking an unknown condition for equality."""
    kind = "any" if condition.any else condition.op
    return DesignError(f"A condition with {quoted(kind)} cannot be priced here.", key="where")


def distinct_values(graph: Graph, entity: str, path: tuple[str, ...]) -> float:
    total = max(graph.count(entity), 1)
    field = None if path == ("id",) else graph.field_at(entity, path)
    if field is None or field.unique or graph.is_identity(entity, path):
        return total
    field = field.items or field
    if field.enum or field.type == "bool":
        return len(field.enum) or 2
    if field.type in ("int", "long") and isinstance(field.min, int) and isinstance(field.max, int):
        return min(field.max - field.min + 1, max(total / EQUAL_MATCHES, 1))
    return max(total / EQUAL_MATCHES, 1)
