"""The function of a delete, and a helper for each entity that needs cleaning up after."""

from designer.design.graph import Hop
from designer.exports.literals import string
from designer.programs.library import Definition
from designer.queries.refusals import cannot_be_left, cannot_stand_alone
from designer.queries.signatures import Signature
from designer.queries.source import call
from designer.targets.cosmos.queries import crossing, links, repairs
from designer.targets.cosmos.queries.crossing import End, in_hand, label_of
from designer.targets.cosmos.queries.selecting import Wish, select
from designer.targets.cosmos.queries.source import CosmosBody
from designer.targets.cosmos.queries.updates import each_match
from designer.text import indefinite, plural

# The paths of hops to children that the operation itself takes along.
Along = tuple[tuple[Hop, ...], ...]


def _rule(f: CosmosBody, hop: Hop, along: Along) -> str:
    if not f.graph.is_owned(hop):
        return "set_null"
    return "cascade" if (hop,) in along else f.graph.on_delete(hop.relationship)


def _further(along: Along, hop: Hop) -> Along:
    return tuple(path[1:] for path in along if path[0] is hop and path[1:])


def _to_clean(f: CosmosBody, entity: str, via: Hop | None, along: Along) -> list[Hop]:
    """The hops across which deleting a record leaves work. `via`: to a parent that goes too."""
    hops = []
    for hop in f.graph.hops_from[entity]:
        back, rule = f.graph.back(hop), _rule(f, hop, along)
        if hop is via or (hop.many and hop is f.documents.home(entity) and _goes_quietly(f, back)):
            continue
        if rule == "cascade" and f.documents.holding(hop).kind == "embed":
            is_work = bool(_to_clean(f, hop.other, back, _further(along, hop)))
        else:
            is_work = (
                rule != "set_null"
                or f.documents.is_linked(hop)
                or links.keeps_track(f, back)
                or cannot_stand_alone(f.layout, back) is not None
            )
        if is_work:
            hops.append(hop)
    return hops


def _goes_quietly(f: CosmosBody, down: Hop) -> bool:
    """A repeated record is deleted in each parent, which leaves only a count to change."""
    return not f.documents.holding(down).counted


def _delete(f: CosmosBody, record: End, via: Hop | None, along: Along) -> None:
    entity = record.entity
    hops = _to_clean(f, entity, via, along)
    if not hops:
        links.evict(f, record)
        return

    def write(name: str) -> Definition:
        g = CosmosBody(f.module)
        doomed = in_hand(g, entity, g.name(entity))
        named = [hop for hop in hops if (hop,) in along]
        is_first = f"writes.delete({doomed.record})"
        if named:
            # These go even if a cascade, which would leave them, reached the record first.
            is_first = g.hold("is first", is_first)
        for hop in named:
            _clean(g, hop, doomed, along)
        links.tidy_home(g, doomed)
        if rest := [hop for hop in hops if hop not in named]:
            with g.block(f"if not {is_first}"):
                g.add("return")
        for hop in rest:
            _clean(g, hop, doomed, along)
        about = f"Deletes {indefinite(entity)}, and deals with what is linked to it."
        return g.define(name, ["db", "writes", doomed.record or ""], about)

    label = f"delete {entity}" + (f" of {via.other}" if via else "")
    helper = f.module.helper(("delete", entity, tuple(hops), along), label, write)
    f.add(call(helper, "db", "writes", record.record or ""))


def _clean(f: CosmosBody, hop: Hop, doomed: End, along: Along) -> None:
    back, rule, label = f.graph.back(hop), _rule(f, hop, along), label_of(f, hop)
    if hop.many and hop is f.documents.home(hop.source):
        links.recount(f, back, in_hand(f, hop.other, f.hold(label, f"{doomed.record}.owner")), -1)
        return
    if rule == "restrict":
        child = f.hold(label, crossing.across(f, hop, doomed, Wish(limit=1)).as_one)
        message = f"Cannot delete {indefinite(hop.source)} that has {plural(hop.other)}."
        f.refuse(f"{child} is not None", "ValueError", message)
        return
    refusal = cannot_be_left(f.layout, hop) if rule == "set_null" else None
    pairs = ""
    if f.documents.is_linked(hop):
        pairs = crossing.find_pairs(f, hop, doomed)
        with f.temporary():
            pair = f.name("pair")
            with f.block(f"for {pair} in {pairs}"):
                f.add(f"writes.delete({pair})")
                if rule == "set_null":
                    far = f"{pair}[{string(crossing.pairs_of(f, hop)[2])}]"
                    links.recount(f, back, End(hop.other, far), -1)
        if rule == "set_null":
            return
    holds_its_id = not hop.many and f.documents.holding(hop).kind in ("ids", "bucketed")
    if refusal is None and rule == "set_null" and holds_its_id:
        other = crossing.held_ids(f, hop, doomed)
        other = other._replace(id=f.hold(f"{label} id", other.id))
        with f.block(f"if {other.id} is not None" if other.optional else None):
            let_go(f, back, other._replace(optional=False), doomed.id)
        return
    if pairs:
        ids = crossing.has_id(f, crossing.paired_with(f, hop, pairs))
        found = select(f, f.layout.home(hop.other), [ids])
    else:
        found = crossing.across(f, hop, doomed)
    others = f.hold(plural(label), found.as_list)
    if refusal is not None:
        f.add(call("writes.refuse_if_left", others, string(refusal)))
        return
    other = in_hand(f, hop.other, f.name(label))
    with f.block(f"for {other.record} in {others}"):
        if rule == "cascade":
            _delete(f, other, back, _further(along, hop))
        else:
            let_go(f, back, other, doomed.id)


def let_go(f: CosmosBody, hop: Hop, source: End, other_id: str) -> None:
    """All that the source has to do when its link across a hop goes."""
    if f.documents.holding(hop).kind == "ids" and not hop.many:
        repairs.relinked(f, hop, source)
    links.release(f, hop, source, other_id)
    repairs.refill(f, hop, source.id)


def delete(f: CosmosBody, signature: Signature) -> None:
    entity = signature.operation.entity or ""
    crossing.convert_parameters(f, signature.tests)
    record, header = each_match(f, signature, not _to_clean(f, entity, None, signature.along))
    with f.block(header):
        _delete(f, record, None, signature.along)
    f.add("writes.commit()")
