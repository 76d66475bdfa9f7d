"""The query of a read that answers its best matches first."""

from collections.abc import Sequence

from designer.design.operations import SEARCHES
from designer.layout.model import Place
from designer.queries.signatures import Test
from designer.queries.source import call
from designer.targets.cosmos.queries.conditions import Check, Compare, Sql, is_approximate, where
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
    rechecked = list(filter(is_approximate, checks))
    # The SDK ranks only the top few, and then Python could not turn any down.
    if search is None or (
        search.op == "text" and (wish.order != () or rechecked or not wish.limit)
    ):
        return None
    own, key = at_top(f, place, checks)
    sql, is_near = Sql(place.collection), search.op == "near"
    point = search.path[:1] if is_near else ()
    wanted = () if rechecked or not wish.properties else (*wish.properties, *point)
    clauses = selection(None if is_near else wish.limit, tuple(dict.fromkeys(wanted)))
    clauses += where(sql.terms("c", own))
    clauses += [] if is_near else [sql.ranking(search)]
    query = filtered(
        f, Found(request(f, place, sql, clauses, key)), place.root.entity, rechecked
    ).value
    if is_near:
        centre, metres = search.values
        within = f"lambda {metres}: {query}"
        query = call("_nearest", within, centre, metres, str(wish.limit), strings(search.path))
    return Found(query, is_sorted=True, is_limited=True)
