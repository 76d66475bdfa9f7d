"""How many records a `where` matches. The design holds no statistics, so these are assumptions."""

from collections.abc import Iterable, Sequence
from math import prod

from designer.design.graph import Graph
from designer.design.operations import Condition
from designer.errors import DesignError
from designer.text import quoted

EQUAL_MATCHES = 10
VALUES_IN_LIST = 5
RANGE_SHARE = 0.1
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
    if condition.any or condition.value is not None:
        raise unpriced(condition)
    if condition.op == "range":
        return RANGE_SHARE
    if condition.op in SEARCH_SHARES:
        return SEARCH_SHARES[condition.op]
    if not condition.is_exact:
        raise unpriced(condition)
    values = VALUES_IN_LIST if condition.op == "in" else 1
    return min(1, values / distinct_values(graph, entity, condition.path))


def unpriced(condition: Condition) -> DesignError:
    """To raise, instead of taking an unknown condition for equality."""
    kind = "any" if condition.any else condition.op if condition.value is None else "value"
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
