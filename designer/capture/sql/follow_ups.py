"""Folds an ORM's follow-up queries, batched or one for each row, into the read that causes them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeVar

from designer.capture.sql.calls import Call, Folded
from designer.capture.sql.evidence import explaining
from designer.design.graph import Graph, Hop
from designer.design.operations import Condition, Include, Operation
from designer.layout.selectivity import finds_one
from designer.text import plural

Node = TypeVar("Node", Operation, Include)
_BY_IDS = Condition(field="id", op="in")


class _Site(NamedTuple):
    """Records that a read has in hand. `came_by`: the hop back to where they were reached from."""

    call: Call
    place: tuple[int, ...]
    node: Operation | Include
    is_many: bool
    came_by: tuple[Hop, ...]

    def brings(self, *, is_batch: bool) -> float:
        """How many follow-ups it would cause."""
        calls, rows = self.call.calls, self.call.rows
        if self.is_many and not is_batch:
            return rows or 0
        return calls if rows is None else min(calls, rows)


class _Cause(NamedTuple):
    """Without a `hop`, the follower reads the very records whose ids the site has."""

    site: _Site
    hop: Hop | None


def fold_reads(graph: Graph, calls: Sequence[Call]) -> None:
    sites: dict[str, list[_Site]] = defaultdict(list)
    for call in (one for one in calls if one.shape.kind == "read"):
        for entity, site in _sites(graph, call):
            sites[entity].append(site)
    keyed = [(call, key) for call in calls if (key := _key(call.shape))]
    # Of two that could each follow the other, the one that is read by its id leads.
    for call, key in sorted(keyed, key=lambda pair: pair[1].relationship is None):
        is_batch = _BY_IDS in (key, *key.where)
        causes = [
            (cause, cause.site.brings(is_batch=is_batch))
            for cause in _causes(graph, call, key, sites)
            if not call.leads_to(cause.site.call)
        ]
        found = explaining(call.calls, causes, lambda one: one.site.call, is_batch=is_batch)
        for (site, hop), share in found:
            along = Include(relationship=hop.name, to=hop.toward) if hop else None
            site.call.fold(Folded(call, share, site.place, along, fills=hop is None))
            how = "in a batch" if is_batch else "one for each row" if site.is_many else "once"
            subject = plural(call.shape.entity or "")
            site.call.remarks[f"The call counts show that a query of {subject} follows, {how}."] = (
                None
            )
        if found and len(call.shape.where) > 1:
            call.is_partial = True
            call.remarks[f"It leaves out the fixed conditions on {subject}."] = None


def _key(shape: Operation) -> Condition | None:
    """Its one condition that takes ids, if the others are the same in every call."""
    given = [one for one in shape.where if one.value is None and one.op != "exists"]
    if shape.writes or shape.paged or len(given) != 1:
        return None
    [key] = given
    if key.relationship is None:
        return key if key.field == "id" and key.is_exact and shape.kind == "read" else None
    groups = [one.relationship for one in shape.group_by]
    is_for_each = shape.kind == "read" or groups == ([key.relationship] if key.where else [])
    return key if key.where in ((), (_BY_IDS,)) and is_for_each else None


def _sites(graph: Graph, call: Call) -> Iterator[tuple[str, _Site]]:
    shape, entity = call.shape, call.shape.entity or ""
    given = tuple(graph.hop_of(entity, one) for one in shape.where if one.relationship)
    is_many = shape.limit != 1 and not finds_one(graph, entity, shape.where)
    pending = [(entity, _Site(call, (), shape, is_many, given))]
    for entity, site in pending:
        yield entity, site
        for position, one in enumerate(site.node.with_):
            if not (one.count or one.totals):
                hop = graph.hop_of(entity, one)
                place, is_many = (*site.place, position), site.is_many or hop.many
                pending.append((hop.other, _Site(call, place, one, is_many, (graph.back(hop),))))


def _causes(
    graph: Graph, call: Call, key: Condition, sites: dict[str, list[_Site]]
) -> Iterator[_Cause]:
    entity, is_total = call.shape.entity or "", call.shape.kind == "aggregate"
    if key.relationship:
        hops = [graph.back(graph.hop_of(entity, key))]
    else:
        hops = [back for back in map(graph.back, graph.hops_from[entity]) if not back.many]
        yield from (_Cause(site, None) for site in sites[entity] if site.node.fields == ("id",))
    for hop in (one for one in hops if one.many or not is_total):
        for site in sites[hop.source]:
            has_it = any(
                graph.hop_of(hop.source, one) is hop and bool(one.count or one.totals) == is_total
                for one in site.node.with_
            )
            has_key = key.relationship or hop.name in site.call.keys
            is_known = hop in site.came_by and not hop.many
            if has_key and not (has_it or is_known):
                yield _Cause(site, hop)


def whole(graph: Graph, call: Call) -> Operation:
    """Its shape with all that was folded into it."""
    shape = call.shape
    # Those that fill come first, since they replace what is at their place.
    for one in sorted(call.folded, key=lambda one: not one.fills):
        if one.along or one.fills:
            shape = _joined(shape, one.place, one, whole(graph, one.follower))
    return shape


def _joined(node: Node, place: tuple[int, ...], folded: Folded, follower: Operation) -> Node:
    along: list[Include] = list(node.with_)
    if place:
        along[place[0]] = _joined(along[place[0]], place[1:], folded, follower)
    elif folded.along:
        along.append(_included(folded.along, follower))
    else:
        return node.replace(fields=follower.fields, with_=(*along, *follower.with_))
    return node.replace(with_=along)


def _included(along: Include, follower: Operation) -> Include:
    if follower.kind == "aggregate":
        is_count = not any(total.path for total in follower.totals)
        return along.replace(count=True) if is_count else along.replace(totals=follower.totals)
    key = _key(follower)
    # A batch's limit is for all its parents together.
    is_each = key and key.relationship and not key.where
    return along.replace(
        fields=follower.fields,
        sort=follower.sort if key and key.relationship else (),
        limit=follower.limit if is_each else None,
        with_=follower.with_,
    )
