"""The handler for change-feed items, which refreshes the copies and subsets that repeat them."""

from collections.abc import Iterator
from contextlib import contextmanager

from designer.exports.literals import string
from designer.layout.model import Place, type_value
from designer.programs.library import Definition
from designer.queries.source import call, mapping
from designer.targets.cosmos.queries import repairs
from designer.targets.cosmos.queries.conditions import value_at
from designer.targets.cosmos.queries.crossing import End, fetch, field_of, in_hand
from designer.targets.cosmos.queries.source import CosmosBody, Module, strings

HANDLER, FOLLOWER = "handle_change", "follow_changes"

_ABOUT = """Refreshes what repeats an item from the change feed of `container`, and its own copies.

It reads the item afresh and writes only what differs. So a late or repeated delivery
does no harm, and its own writes, which come round on the feed, set off no more.
"""


@contextmanager
def _each(f: CosmosBody, place: Place, label: str) -> Iterator[str]:
    """A block that runs for each object of the item that is at this place."""
    test = f"container == {string(place.collection.name)}"
    if place.collection.roots[1:]:
        field, kind = place.collection.type_field or "", type_value(place.root) or ""
        test += f" and item.get({string(field)}) == {string(kind)}"
    with f.block(f"if {test}"):
        record = f.name(label) if place.slots else "item"
        loop = f"for {record} in {call('_values', 'item', strings(place.path))}"
        with f.block(loop if place.slots else None):
            yield record


def _refresh(f: CosmosBody, entity: str) -> None:
    refresher = repairs.copy_refresher(f, entity)
    with _each(f, f.layout.home(entity), entity) as record:
        source = in_hand(f, entity, record)
        if refresher is not None:
            f.add(call("writes.afterwards", refresher, source.id))
        repairs.refill_parents(f, source, repairs.subsets_showing(f, entity))
    # A copy made while its source was changing came too late for that change's refresh.
    for place, reference, slots in repairs.copies_of(f, entity):
        with _each(f, place, "entry") as record:
            source_id = f.hold(f"{entity} id", value_at(record, (reference.name,)))
            source = fetch(f, End(entity, source_id, optional=True))._replace(optional=False)
            with f.block(f"if {source.record} is not None"):
                now = mapping({slot.name: field_of(f, source, slot.source) for slot in slots})
                with f.block(f"if {call('_differs', record, f.hold('now', now))}"):
                    f.add(call("writes.afterwards", refresher or "", source_id))


def feed_functions(module: Module) -> list[Definition]:
    """Nothing, if the layout repeats nothing."""
    parameters = ["db", "container", "item"]
    f = CosmosBody(module, parameters)
    f.add("writes = _Writes(db)")
    for entity in f.graph.entities:
        _refresh(f, entity)
    if not f.statements[1:]:
        return []
    f.add("writes.commit()")
    return [f.define(HANDLER, parameters, _ABOUT), _follower(module)]


def _follower(module: Module) -> Definition:
    f = CosmosBody(module)
    start = '{"continuation": continuation} if continuation else {"start_time": "Beginning"}'
    f.add(f"start: dict[str, Any] = {start}")
    f.add("pages = db.get_container_client(container).query_items_change_feed(**start).by_page()")
    with f.block("for page in pages", "for item in page"):
        f.add(call(HANDLER, "db", "container", "item"))
    f.add("return pages.continuation_token or continuation")
    about = "Handles a container's changes up to now. Keep what it returns for the next call."
    return f.define(FOLLOWER, ["db", "container", "continuation=None"], about, "str | None")
