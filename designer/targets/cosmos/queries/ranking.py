"""The query of a read that answers its best matches first."""

from collections.abc import Sequence

from designer.design.operations import SEARCHES
from designer.layout.model import Place
from designer.layout.names import unused
from designer.queries.signatures import Test
from designer.queries.source import call
from designer.targets.cosmos.queries.conditions import (
    Check,
    Compare,
    Sql,
    in_python,
    is_approximate,
    where,
)
from designer.targets.cosmos.queries.selecting import (
    Found,
    Wish,
    at_top,
    filtered,
    request,
    selection,
)
from designer.targets.cosmos.queries.source import CosmosBody, strings


def convert_search(f: CosmosBody, test: Test) -> None:
    """Checks what the caller looks for."""
    name, field = test.parameters[0], f.graph.field_at(test.entity, test.path)
    helper = {"text": "_words", "near": "_point", "similar": "_vector"}[test.op]
    dimensions = [str(field.dimensions)] if field and field.dimensions else []
    f.add(f"{name} = {call(helper, name, *dimensions)}")


def ranked(f: CosmosBody, place: Place, checks: Sequence[Check], wish: Wish) -> Found | None:
    """None if there is no search, or only words that filter like any other condition."""
    search = next((one for one in checks if isinstance(one, Compare) and one.op in SEARCHES), None)
    # The SDK ranks only the top few.
    if search is None or (search.op == "text" and (wish.order != () or not wish.limit)):
        return None
    own, key = at_top(f, place, checks)
    sql, label = Sql(place.collection), place.root.entity
    rechecked, is_near = list(filter(is_approximate, checks)), search.op == "near"
    wanted = (*wish.properties, search.path[0]) if is_near else wish.properties
    properties = tuple(dict.fromkeys(wanted)) if wish.properties and not rechecked else ()
    clauses = where(sql.terms("c", own))
    if is_near:
        query = request(f, place, sql, [*selection(place, None, properties), *clauses], key)
        centre, metres = search.values
        within = f"lambda {metres}: {filtered(f, Found(query), label, rechecked).value}"
        query = call("_nearest", within, centre, metres, str(wish.limit), strings(search.path))
        return Found(query, is_sorted=True, is_limited=True)
    clauses.append(sql.ranking(search))
    if not rechecked:
        query = request(f, place, sql, [*selection(place, wish.limit, properties), *clauses], key)
        return Found(query, is_sorted=True, is_limited=True)
    how_many, each = f.name("how many"), f.name(label)
    top = unused("@top", set(sql.parameters))
    sql.parameters[top] = how_many
    best = request(f, place, sql, [f"SELECT TOP {top} * FROM c", *clauses], key)
    passes = f"lambda {each}: {in_python(f, each, rechecked)}"
    query = call("_best_passing", f"lambda {how_many}: {best}", passes, str(wish.limit))
    return Found(query, is_sorted=True, is_limited=True)
