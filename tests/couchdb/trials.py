"""Runs a layout's operations on PouchDB, beside the reference."""

import json
from collections import Counter

from designer.design.pins import HOUSING
from designer.design.searches import search_in
from designer.exports import Export
from designer.layout.slots import Role
from designer.queries.arguments import Arguments
from designer.queries.signatures import signatures
from designer.records import arrange
from designer.samples import design_data
from designer.targets.couchdb.planning import plan_of
from designer.targets.couchdb.plans import Save
from tests.couchdb.client import Client, Prefixed
from tests.queries.layouts import rebased
from tests.queries.reference import Invalid, Missing, Reference, Refused, mismatch, script


def try_layout(node, advice, seed=0, *, records=6, rounds=2):
    """Returns how many calls of each kind had something to find or change."""
    layout, design = advice.layout, advice.design
    housed = [name for name, choice in layout.choices.items() if choice.strategy in HOUSING]
    every = [operation.name for operation in design.operations]
    start = script(design, seed, records=records, housed=housed, skip=every, target="couchdb").start
    source = design_data(design, records, seed, "couchdb")
    hops = [start.graph.hop(name, "parents") for name in housed]
    reference, tried = Reference(start.graph, start, hops), Counter()
    arguments = Arguments(source, seed, reference.data)
    with node.database(Export(advice, 0)) as database:
        database.store(list((stored := _documents(layout, reference)).values()))
        for signature in signatures(start.graph).values():
            operation = signature.operation
            plan = plan_of(layout.documents, operation)
            for _ in range(0 if search_in(operation.where) or plan.refusal else rounds):
                if (call := arguments.pick(signature)) is None:
                    continue
                if operation.writes:
                    done = _try_write(database, layout, plan, call, reference, stored)
                else:
                    done = _try_read(Client(database, layout, plan, call), call, reference)
                tried[operation.kind] += done
    return tried


def _documents(layout, reference):
    arranged = arrange(layout, rebased(reference.data, layout)).values()
    return {one["_id"]: json.loads(json.dumps(one)) for group in arranged for one in group}


def _try_read(client, call, reference):
    expected, answer = reference.run(call), client.answer()
    fault = mismatch(expected, answer, client.wire)
    assert fault is None, f"{call.signature.operation}: {fault}"
    if call.signature.after:
        items, whole = answer["items"], expected["items"]._replace(limit=None)
        while answer["next"] and len(items) <= len(whole.answers):
            answer = client.answer(answer["next"])
            items += answer["items"]
        fault = mismatch(whole, items, client.wire, "the pages")
        assert fault is None, f"{call.signature.operation}: {fault}"
    return bool(answer)


def _try_write(database, layout, plan, call, reference, before):
    """The plan must fetch and save each document that the write changes in the reference."""
    trial, halves = reference.copy(), call.signature.halves
    if (
        halves
        and halves.insert.record.id
        and all(test.path or test.hop for test in call.signature.tests)
    ):
        return False  # The reference cannot make up an id.
    try:
        trial.run(call)
    except (Invalid, Missing, Refused):
        return False
    after, wire = _documents(layout, trial), Prefixed(layout)

    def named_by_new(hop):
        own = reference.graph.hop(hop.name, hop.toward)
        new = set(trial.data.rows(hop.source)) - set(reference.data.rows(hop.source))
        rows = [other for row in sorted(new) for other in trial.data.across(own, row)]
        rows = [row for row in rows if row in reference.data.records[hop.other]]
        return [wire.identity(one, hop.other) for one in trial.data.identities(hop.other, rows)]

    client, saved, created = Client(database, layout, plan, call, named_by_new), {}, set()
    for request in plan.requests:
        if not isinstance(save := request.sent, Save):
            client.rows(request.records, request.sent, {})
        elif save.action == "insert" or save.records.are_buckets:
            created.add(layout.documents.document(save.records.store).slots[0].value)
        if isinstance(save, Save) and save.action != "insert":
            for held in client.brought(save.records, {}):
                while held.outer:
                    held = held.outer
                assert "_rev" in held.value, "it saves a document that it has not fetched"
                saved.setdefault(held.value["_id"], set()).add(save.action)
    roots = {root.slots[0].value: root for one in layout.collections for root in one.roots}
    changed = False
    for key in before.keys() | after.keys():
        root = roots[max(filter(key.startswith, roots), key=len)]
        was, now = (_essence(root, side.get(key)) for side in (before, after))
        changed |= was != now
        if was == now or plan.goes_deeper:
            continue
        problem = f"{call.signature.operation} does not write {key}"
        if root.kind == "bucket":
            # Arranging afresh moves children between buckets, which no write does.
            kept = _in_buckets(root, after)
            assert key in saved or _in_buckets(root, {key: before.get(key)}) <= kept, problem
            is_gained = not kept <= _in_buckets(root, before)
            assert not is_gained or root.slots[0].value in created or saved, problem
        elif was is None:
            assert root.slots[0].value in created, problem
        else:
            assert ("delete" if now is None else "update") in saved.get(key, ()), problem
    return changed


def _in_buckets(root, documents):
    items, parent = root.with_role(Role.BUCKET), root.with_role(Role.REFERENCE)
    buckets = (one for key, one in documents.items() if one and key.startswith(root.slots[0].value))
    return {
        (one[parent.name], _essence(items.node, item))
        for one in buckets
        for item in one[items.name]
    }


def _essence(node, stored):
    """Without snapshots, which arranging afresh would renew, and the order of what is linked."""
    if stored is None:
        return None
    essence = {}
    for slot in (slot for slot in node.slots if not slot.snapshot and slot.name in stored):
        members = stored[slot.name] if slot.many else [stored[slot.name]]
        texts = (_essence(slot.node, m) if slot.node else json.dumps(m) for m in members)
        essence[slot.name] = sorted(map(str, texts))
    return repr(essence)
