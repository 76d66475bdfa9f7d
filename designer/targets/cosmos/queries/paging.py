"""A page starts after the last record of the one before, so that none is skipped or repeated."""

from collections.abc import Sequence

from designer.design.paging import page_order
from designer.layout.model import Place
from designer.layout.planning.upkeep import is_repeated
from designer.layout.steps import Term
from designer.queries.signatures import Signature
from designer.queries.source import call
from designer.targets.cosmos import searching
from designer.targets.cosmos.queries.conditions import Check, Compare, Either, PageOp, value_at
from designer.targets.cosmos.queries.selecting import Found, Wish, select
from designer.targets.cosmos.queries.source import CosmosBody, strings
from designer.text import plural


def page(
    f: CosmosBody, signature: Signature, place: Place, checks: Sequence[Check], wish: Wish
) -> tuple[Found, str]:
    """Its records, and the variable with the cursor of the next."""
    read, node, entity = signature.operation, place.node, place.node.entity
    size, order, terms = read.limit or 0, [], []
    for key in page_order(f.graph, read):
        path = () if f.graph.is_identity(entity, key.path) else key.path
        slot = node.holding(path[0]) if path else node.identity
        assert slot is not None
        order.append(((slot.name, *path[1:]), key.descending))
        terms.append(Term(entity, path, descending=key.descending))
    cursor = f.hold("cursor", call("_read_cursor", signature.after, str(len(order))))
    numbers = [searching.spells_number(f.graph, node, path) for path, _ in order]

    def past(at: int, op: PageOp) -> Compare:
        is_optional = searching.may_lack(f.graph, node, order[at][0])
        return Compare(order[at][0], op, (f"{cursor}[{at}]",), numbers[at], is_optional)

    options = [
        (*(past(before, "same") for before in range(at)), past(at, "below" if down else "above"))
        for at, (_, down) in enumerate(order)
    ]
    after = Either(((Compare((), "unset", (signature.after,)),), *options))
    limit = None if is_repeated(f.documents, entity) else size + 1
    wish = wish._replace(order=searching.stored_order(f.documents, entity, terms), limit=limit)
    found = select(f, place, [*checks, after], wish)
    distinct = call("_distinct", found.as_list, strings(order[-1][0]))
    rows = f.hold(plural(entity), found.as_list if limit else distinct)
    with f.temporary():
        each = f.name(entity)
    values = [value_at(each, path) for path, _ in order]
    for at in () if found.is_sorted else reversed(range(len(order))):
        rank = call("_rank", call("_number", values[at]) if numbers[at] else values[at])
        f.add(call(f"{rows}.sort", key=f"lambda {each}: {rank}", reverse=order[at][1] or None))
    places = f"[[{', '.join(values)}] for {each} in {rows}]"
    following = f.hold("following", call("_next_cursor", places, str(size)))
    return Found(f.hold("page", f"{rows}[:{size}]"), is_sorted=True, is_limited=True), following
