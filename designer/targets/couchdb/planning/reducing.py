"""Plans counts and totals as a view's built-in reduce, wherever that gives the exact answer."""

from collections.abc import Sequence
from typing import cast

from designer.design.operations import Total
from designer.queries.groups import GroupKey
from designer.queries.signatures import SortKey, Test
from designer.targets.couchdb.planning.finding import Finder, Narrowing, Order, Wanted
from designer.targets.couchdb.planning.places import Position, id_coding, position_of
from designer.targets.couchdb.plans import Bounds, Query, Records, Totals
from designer.targets.couchdb.views import PERIOD_LENGTHS, Coding, KeyPart, Measure

COUNT = Total(name="count", of="count")
_EXTREMES = ("min", "max")


def reduced(
    finder: Finder,
    wanted: Wanted,
    totals: Sequence[Total],
    keys: Sequence[GroupKey] = (),
    groups: float = 1,
) -> Totals | None:
    """None where the application has to read the records and add them up."""
    position = position_of(finder.documents, wanted.subject)
    narrowing, *others = finder.narrowings(position, wanted, None)
    varying = (narrowing.ranged, *(one for one in narrowing.equal if wanted.merges(one)))
    if others or narrowing.left or any(finder.repeats(position, wanted, one) for one in varying):
        return None
    grouping = _grouping(finder, position, narrowing, keys)
    if grouping is None:
        return None
    measures = _measures(finder, position, totals)
    unmeasured = [total for total, measure in measures.items() if measure is None]
    if unmeasured and (keys or narrowing.ranged or any(t.of not in _EXTREMES for t in unmeasured)):
        return None
    # These have a row for every record, with a value or not.
    complete = (one for one in measures.values() if one and one.kind not in ("rows", "range"))
    every = next(complete, Measure())
    made: dict[Measure, Records] = {}

    def source(measure: Measure) -> Records:
        if measure not in made:
            parts, bounds = grouping
            key = (*(one.part for one in narrowing.equal), *parts)
            view = position.view(key, tuple(narrowing.guards), measure)
            given, rows = tuple(one.given for one in narrowing.equal), groups * narrowing.times
            made[measure] = records = finder.blank(wanted)
            level = len(given) + len(keys)
            records.requests = [
                Query(view, given, rows, narrowing.times, bounds, group_level=level)
            ]
            records.inputs = finder.inputs(wanted.tests)
        return made[measure]

    found: dict[Total | None, Records] = {None: source(every)} if keys else {}
    for total, measure in measures.items():
        if measure is None:
            found[total] = _extreme(finder, wanted, total)
        else:
            found[total] = source(every if measure == Measure() else measure)
    return Totals(found)


def _grouping(
    finder: Finder, position: Position, narrowing: Narrowing, keys: Sequence[GroupKey]
) -> tuple[tuple[KeyPart, ...], Bounds | None] | None:
    """The rest of the key, and its range. A range must be of what the one group is of."""
    parts = []
    for key in keys:
        if key.hop is None:
            spot = position.value(finder.graph, key.path)
        elif position.outer and finder.documents.holding(key.hop).kind == "inside":
            spot = position.outer.id
        else:
            spot = position.id_across(key.hop)
        # One decimal has many spellings, and a key that is the same for all cannot be read back.
        if spot is None or (spot.field and spot.field.type == "decimal"):
            return None
        coding = id_coding(finder.graph, key.hop.other) if key.hop else spot.equal
        coding = "exact" if coding == "exact" else "plain"
        parts.append(KeyPart(spot.trail, cast(Coding, key.unit or coding)))
    if (ranged := narrowing.ranged) is None:
        return tuple(parts), None
    if not parts or (len(parts) == 1 and parts[0][:2] == ranged.part[:2]):
        return (ranged.part,), ranged.bounds
    if len(parts) > 1 or parts[0].trail != ranged.part.trail or not keys[0].unit:
        return None
    (low, high), length = ranged.parameters, PERIOD_LENGTHS[keys[0].unit]
    bounds = Bounds(
        f"{low}?.slice(0, {length}), {low}", f"{high}?.slice(0, {length}) ?? {{}}, {high}"
    )
    return (parts[0], ranged.part), bounds


def _measures(
    finder: Finder, position: Position, totals: Sequence[Total]
) -> dict[Total, Measure | None]:
    """None for the least or the most of what is no JSON number, which no built-in reduce finds."""
    added = {total.path for total in totals if total.of in ("sum", "avg")}
    measures: dict[Total, Measure | None] = {}
    for total in totals:
        spot = position.value(finder.graph, total.path) if total.path else None
        if spot is None or spot.field is None:
            measures[total] = None if total.path else Measure()
        elif total.of in _EXTREMES:
            is_number = spot.field.type in ("int", "long", "double") and spot.ordered == "plain"
            measures[total] = Measure("range", spot.trail) if is_number else None
        elif total.path not in added:
            measures[total] = Measure("present", spot.trail)
        else:
            # A sum of longs may pass what a double holds, even if each of them does not.
            is_exact = spot.field.type in ("decimal", "long")
            measures[total] = Measure("exact sum" if is_exact else "sum", spot.trail)
    return measures


def _extreme(finder: Finder, wanted: Wanted, total: Total) -> Records:
    """The first record in the order of that field."""
    has_it = Test(wanted.entity, total.path, "exists", fixed=(True,))
    wanted = wanted._replace(tests=(*wanted.tests, has_it), shares=(*wanted.shares, 1))
    return finder.find(wanted, Order((SortKey(total.path, total.of == "max"),), 1))
