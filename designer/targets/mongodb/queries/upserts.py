"""The function of an upsert, from those of its two halves."""

from designer.layout.effects import Match, SetFields
from designer.layout.planning import plan_write
from designer.layout.upserts import manner
from designer.layout.writes import plan
from designer.programs.building import Body, Function
from designer.queries.signatures import Signature, Upsert
from designer.queries.source import call
from designer.queries.upserts import new_record
from designer.targets.mongodb.queries import inserts, updates
from designer.targets.mongodb.queries.objects import stored
from designer.targets.mongodb.queries.writer import UNCHANGED, Writer
from designer.targets.mongodb.queries.writing import write


def upsert(w: Writer, function: Function, signature: Signature, halves: Upsert) -> None:
    documents, parameters = w.layout.documents, signature.parameters
    way = manner(documents, signature.operation, plan(documents, halves.update.operation))
    has_transactions = w.layout.target.transactions == "any"
    function.atomic = has_transactions and way == "together"
    if way == "at once":
        _at_once(w, signature, halves)
        return
    change = _private(w, "change", signature, "Gives whether it found the record.", halves.update)
    create = _private(w, "create", signature, "Stores the record.", halves.insert)
    body = w.body
    if way == "update first":
        body.leave_if(call(change.name, "db", *parameters), UNCHANGED)
        about = "Looks once more, in the transaction that creates the record."
        rest = _private(w, "change or create", signature, about)
        rest.atomic, body = has_transactions, rest.body
        w.body.add(f"return {call(rest.name, 'db', *parameters)}")
    body.leave_if(call(change.name, "db", *parameters), UNCHANGED)
    body.add(call(create.name, "db", new_record(w.graph, halves)))
    body.add("return True")


def _private(
    w: Writer, purpose: str, signature: Signature, about: str, half: Signature | None = None
) -> Function:
    name, parameters = (
        w.shared.names.new(f"{purpose} {signature.name}"),
        (half or signature).parameters,
    )
    function = Function(f"_{name}", parameters, about, Body(parameters))
    function.gives = "id" if half and half.record else "bool"
    w.shared.functions[purpose, signature.name] = function
    if half is not None:
        write(Writer(w.layout, function.body, w.shared), half)
    return function


def _at_once(w: Writer, signature: Signature, halves: Upsert) -> None:
    [found] = plan_write(w.layout.documents, halves.update.operation)
    assert isinstance(found, Match)
    [setting], shape, change = found.then, halves.insert.record, signature.change
    assert isinstance(setting, SetFields)
    assert shape is not None
    assert change is not None
    updates.refuse_unknown_keys(w, change)
    new = inserts.given_record(w, shape, new_record(w.graph, halves))
    update = updates.own_update(w, setting, new.place, change, ())[0]
    where = w.searches.matching(found.entity, signature.tests)
    document = stored(w.graph, new.place.node, new, new.link_field)
    w.body.add(f"return {w.changes.upsert(new.place, where, update, document)}")
