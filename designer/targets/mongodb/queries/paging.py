"""A page starts after the last record of the one before, so that none is skipped or repeated."""

from collections.abc import Sequence
from dataclasses import replace

from designer.design.paging import page_order
from designer.exports.literals import string
from designer.layout.model import Place
from designer.queries.signatures import Signature, sort_keys
from designer.queries.source import Unsupported, call
from designer.queries.terms import Terms
from designer.targets.mongodb.queries.filters import Clause
from designer.targets.mongodb.queries.finding import Searches
from designer.targets.mongodb.queries.rows import Rows
from designer.targets.mongodb.queries.source import array


def page(
    searches: Searches, signature: Signature, place: Place, clauses: Sequence[Clause]
) -> tuple[Rows, str]:
    """Its records, and the variable with the cursor of the next."""
    read, body, graph = signature.operation, searches.body, searches.graph
    keys = sort_keys(Terms(graph), place.node.entity, page_order(graph, read), None)
    if (order := searches.stored_order(place, keys)) is None:
        raise Unsupported("The database cannot sort these pages. Sort them by other fields.")
    cursor = body.name("cursor")
    body.let(cursor, call("_read_cursor", signature.after, str(len(order))))

    def past(at: int, sign: str) -> Clause:
        return Clause(order[at][0], call("_past", cursor, str(at), string(sign)), exact=False)

    signs = ["$lt" if descending else "$gt" for _, descending in order]
    options = tuple(
        (*(past(before, "$eq") for before in range(at)), past(at, sign))
        for at, sign in enumerate(signs)
    )
    # The first of these gives the index somewhere to start.
    after = [past(0, f"{signs[0]}e"), Clause((), exact=False, options=options)]
    size = read.limit or 0
    rows = searches.select(place, [*clauses, *after], order, size + 1, role="found")
    values = array(call("_first", rows.own_values(*path)) for path, _ in order)
    places = f"[{values} for {rows.item} in {rows.base}]"
    following = body.let(body.name("following"), call("_next_cursor", places, str(size)))
    return replace(rows, base=body.let(body.name("page"), f"{rows.base}[:{size}]")), following
