"""The handler for change-feed items, which refreshes the copies and subsets that repeat them."""

from designer.exports.literals import string
from designer.layout.model import Place, type_value
from designer.targets.cosmos.queries import repairs
from designer.targets.cosmos.queries.crossing import in_hand
from designer.targets.cosmos.queries.selecting import inside
from designer.targets.cosmos.queries.source import Function, Module, call

HANDLER, FOLLOWER = "handle_change", "follow_changes"

_ABOUT = """Refreshes whatever repeats an item that the change feed of `container` delivered.

It reads the item afresh and writes only what differs. So a late or repeated delivery
does no harm, and its own writes, which come round on the feed, set off no more.
"""
_FOLLOWER = f'''def {FOLLOWER}(db, container, continuation=None):
    """Handles a container's changes up to now. Keep what it returns for the next call."""
    start = {{"continuation": continuation}} if continuation else {{"start_time": "Beginning"}}
    pages = db.get_container_client(container).query_items_change_feed(**start).by_page()
    for page in pages:
        for item in page:
            {HANDLER}(db, container, item)
    return pages.continuation_token or continuation'''


def _refresh(f: Function, place: Place) -> None:
    entity = place.node.entity
    refresher, parents = repairs.copy_refresher(f, entity), repairs.subsets_showing(f, entity)
    test = f"container == {string(place.collection.name)}"
    if place.collection.roots[1:]:
        field, kind = place.collection.type_field or "", type_value(place.root) or ""
        test += f" and item.get({string(field)}) == {string(kind)}"
    records = "item"
    for slot in place.slots:
        records = inside(records, slot.name, None)
    with f.block(f"if {test}:"):
        record = in_hand(f, entity, f.name(entity) if place.slots else records)
        with f.block(f"for {record.record} in {records}:" if place.slots else None):
            if refresher is not None:
                f.say(call("writes.afterwards", refresher, record.id))
            repairs.refill_parents(f, record, parents)


def feed_functions(module: Module) -> list[str]:
    """Nothing, if the layout repeats nothing."""
    parameters = ["db", "container", "item"]
    f = Function(module, parameters)
    f.say("writes = _Writes(db)")
    for entity in f.graph.entities:
        _refresh(f, f.layout.home(entity))
    if not f.lines[1:]:
        return []
    f.say("writes.commit()")
    return [f.source(HANDLER, parameters, _ABOUT), _FOLLOWER]
