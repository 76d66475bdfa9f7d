"""What a layout leaves without meaning, and the words for it."""

from designer.design.graph import Hop
from designer.layout.documents import Documents
from designer.layout.effects import Effects, Refuse
from designer.text import indefinite, plural, quoted


def cannot_stand_alone(documents: Documents, up: Hop) -> str | None:
    """Why the layout has no place for a child without this parent; None if it has one."""
    held = documents.holding(up)
    if held.kind in ("inside", "bucketed") and not up.many:
        return f"{plural(up.source)} are stored under their {up.other}, so none can be without one."
    is_keyed = held.partitioned and documents.catalog.target.partitioned
    if is_keyed and not up.relationship.allows_orphans:
        return f"{plural(up.source)} are partitioned by their {up.other}, so each needs one."
    return None


def left_by_delete(documents: Documents, down: Hop) -> Refuse | None:
    if (why := cannot_stand_alone(documents, documents.graph.back(down))) is None:
        return None
    parent, children = indefinite(down.source), plural(down.other)
    return Refuse(
        down.name,
        f"Cannot delete {parent} that has {children}. {why}",
        f"will fail for {parent} that has {children}, because it must keep them. {why}",
        f"Have deleting {parent} delete its {children} too, or refuse (“on_delete”: "
        "cascade or restrict). To keep them, pin a plain reference.",
    )


def left_by_relinking(documents: Documents, up: Hop) -> Refuse | None:
    if (why := cannot_stand_alone(documents, up)) is None:
        return None
    return Refuse(
        up.name,
        why,
        f"will fail rather than leave {indefinite(up.source)} with no {up.other}. {why}",
        f"Pin a plain reference, or delete the {up.source} instead.",
    )


def homeless(home: Hop) -> Refuse:
    why = f"{plural(home.source)} are stored only inside their {plural(home.other)}."
    return Refuse(
        home.name,
        f"{why} Add {quoted(home.name)} to this operation's “with”.",
        f"will always fail: it names no {home.other}, and {why}",
        f"Have it link the {home.source} to its {plural(home.other)} (“with”), or pin a reference.",
    )


def series_of(documents: Documents, entity: str) -> Hop | None:
    """The hop to its parent, if the entity is stored as a time series."""
    hops = documents.graph.hops_from[entity]
    if len(hops) != 1 or hops[0].toward != "parents":
        return None
    is_series = documents.catalog.target.has_time_series and documents.holding(hops[0]).time_series
    return hops[0] if is_series else None


def changing(documents: Documents, entity: str) -> Effects:
    """What goes before a change to stored records of the entity."""
    if (up := series_of(documents, entity)) is None:
        return ()
    why = f"{documents.catalog.target.label} does not change the measurements in a time series."
    return (_of_series(up, why, f"it changes {plural(entity)}, and {why}"),)


def changing_sums(documents: Documents, down: Hop) -> Effects:
    """What goes before a change to values that the parent keeps sums of."""
    if documents.catalog.target.transactions != "collection":
        return ()
    why = f"changes what {indefinite(down.source)} keeps a sum of, which takes a transaction."
    fix = "Do not store that sum: reads then add the values up."
    return (Refuse(down.name, f"This {why}", f"will always fail here: it {why}", fix),)


def among_other_writes(documents: Documents, entity: str) -> Effects:
    """What goes before a write to the entity that is not the operation's only one."""
    if (up := series_of(documents, entity)) is None or not up.relationship.atomic:
        return ()
    why = "must be atomic, and a transaction cannot write to a time series."
    return (_of_series(up, f"This {why}", f"it {why}"),)


def _of_series(up: Hop, message: str, problem: str) -> Refuse:
    fix = "Pin buckets or a reference instead of a time series."
    return Refuse(up.name, message, f"will always fail: {problem}", fix)
