"""How a write comes to its records: by its conditions, or across a hop from others."""

from collections.abc import Sequence
from dataclasses import replace

from designer.design.graph import Hop
from designer.design.values import Path
from designer.layout.effects import Match
from designer.layout.routes import Route
from designer.layout.slots import Role
from designer.queries.signatures import Test
from designer.targets.mongodb.queries.filters import Ids, id_path, identity, known_ids, link_to
from designer.targets.mongodb.queries.rows import Rows
from designer.targets.mongodb.queries.writer import UNCHANGED, Records, Scene, Writer


def matched(w: Writer, found: Match, tests: Sequence[Test]) -> Records:
    place, clauses = w.layout.home(found.entity), w.searches.matching(found.entity, tests)
    records = Records(place, clauses, known_ids(clauses), one=found.single)
    if not found.reads:
        records.unconfirmed = lambda count: w.body.leave_if(f"{count} == 0", UNCHANGED)
        return records
    # Of a list of ids, only those that exist count.
    records.known = records.known if found.single else None
    rows = read(w, records, "found")
    none = f"{rows.item} is None" if rows.single else f"len({rows.base}) == 0"
    w.body.leave_if(none, UNCHANGED)
    return records


def read(w: Writer, records: Records, role: str = "related") -> Rows:
    records.rows = w.searches.select(records.place, records.clauses, one=records.one, role=role)
    if w.searches.is_repeated(records.place):
        # The conditions may name only some of the parents that repeat it.
        records.clauses = ()
        records.known = None
    return records.rows


def across(w: Writer, scene: Scene, hop: Hop, way: Route | None) -> Scene:
    """The scene of the subject's links. Without a `way`, their other end is not looked for."""
    subject, back, place = scene.subject, w.graph.back(hop), w.layout.home(hop.other)
    others = Records(place)
    if way in (Route.INSIDE, Route.OWNER) and scene.change is not None:
        others.clauses = w.searches.through(back, subject.where())
    elif way is Route.INSIDE and not back.many:
        slot = subject.place.node.across(hop, Role.EMBEDDED)
        assert slot is not None
        others.rows = subject.read().inner(slot, w.body.name(hop.other, f"inner {hop.other}"))
    elif way is not None:
        ids, named_by = sought_by(w, subject, hop, way)
        others = replace(found_by(w, hop, way, ids), named_by=named_by)
    return replace(scene, ends={hop: subject, back: others}, loops=())


def sought_by(
    w: Writer, subject: Records, hop: Hop, way: Route
) -> tuple[Ids, tuple[Rows, Path] | None]:
    """The ids that find those across the hop: the subject's, or their own and what has them."""
    if way in (Route.SEARCH, Route.BUCKETS):
        return subject.ids(), None
    if way is Route.LINK:
        pairs = w.searches.paired(hop, subject.ids())[0]
        holder = pairs, id_path(pairs.node, hop) or ()
    elif way is Route.OWNER:
        owners = subject.read().up()
        holder = owners, (identity(owners.node).name,)
    else:
        held = subject.read().holder(hop)
        assert held is not None
        holder = held
    return Ids(holder[0].values(*holder[1], helper="_ids")), holder


def found_by(w: Writer, hop: Hop, way: Route, ids: Ids) -> Records:
    place = w.layout.home(hop.other)
    if way not in (Route.SEARCH, Route.BUCKETS):
        return Records.with_ids(place, ids)
    clause = link_to(place, w.graph.back(hop), ids)
    assert clause is not None
    return Records(place, [clause])
