"""Each operation's function, written once for every language."""

from designer.design.operations import Operation
from designer.exports.literals import string
from designer.layout.effects import Cascade
from designer.layout.model import Layout
from designer.layout.planning import every_effect, plan_write
from designer.programs.building import Body, Function
from designer.queries.searches import SEARCH_CONTRACTS, refuse_impossible
from designer.queries.signatures import Signature
from designer.queries.source import Unsupported
from designer.targets.mongodb.queries.keys import order_keys
from designer.targets.mongodb.queries.reads import Reader
from designer.targets.mongodb.queries.sharded import RefusedByAzure
from designer.targets.mongodb.queries.upserts import upsert
from designer.targets.mongodb.queries.writer import Shared, Writer
from designer.targets.mongodb.queries.writing import write
from designer.text import listed


def write_function(layout: Layout, signature: Signature, shared: Shared) -> Function:
    """Private functions that it calls are added to `shared.functions`."""
    known, about = dict(shared.functions), _about(signature)
    function = Function(signature.name, signature.parameters, about, Body(signature.parameters))
    function.optional = signature.optional
    function.atomic = is_transaction(layout, signature.operation)
    writer = Writer(layout, function.body, shared)
    order_keys(layout.graph, function.body, signature)
    try:
        refuse_impossible(layout, signature.operation)
        if signature.halves is not None:
            upsert(writer, function, signature, signature.halves)
        elif signature.answer is None:
            write(writer, signature)
        else:
            Reader(writer.searches).read(signature)
        while shared.unwritten:
            shared.unwritten.pop()()
        if function.atomic and layout.target.transactions == "collection":
            _check_transaction(layout, function, shared)
    except Unsupported as obstacle:
        shared.functions, shared.unwritten = known, []
        function.body, function.atomic, function.refusal = Body(()), False, obstacle
        function.body.add(f"raise NotImplementedError({string(str(obstacle))})")
    return function


def is_transaction(layout: Layout, operation: Operation) -> bool:
    """As priced, unless it reaches a time series further down a cascade than the price goes."""
    if all(step.action != "commit" for step in layout.steps[operation.name]):
        return False
    if operation.kind != "delete" or not any(one.time_series for one in layout.collections):
        return True
    effects = every_effect(layout.documents, plan_write(layout.documents, operation))
    cascades = (effect for effect in effects if isinstance(effect, Cascade))
    return not any(layout.home(one.hop.other).collection.time_series for one in cascades)


def _check_transaction(layout: Layout, function: Function, shared: Shared) -> None:
    """Azure keeps a transaction, its reads included, within one unsharded collection."""
    unread, text = dict(shared.functions), function.body.text()
    while called := [key for key, private in unread.items() if f"{private.name}(" in text]:
        text += "".join(unread.pop(key).body.text() for key in called)
    used = [one for one in layout.collections if f"db[{string(one.name)}]" in text]
    if len(used) > 1 or used[0].key:
        raise RefusedByAzure(
            f"It needs a transaction on {listed(one.name for one in used)}, and on Azure one "
            "stays within a single unsharded collection.",
            "Store what changes together in one document, or do not ask for it to be atomic.",
        )


def _about(signature: Signature) -> str:
    operation = signature.operation
    name = operation.name if operation.name[-1] in ".?!" else f"{operation.name}."
    return "\n\n".join(filter(None, (name, operation.description.strip(), _contract(signature))))


def _contract(signature: Signature) -> str:
    kind, sentences = signature.operation.kind, []
    if kind == "read" and signature.single:
        sentences.append("Gives nothing if there is no such record.")
    if kind == "insert":
        sentences.append("Gives the new id.")
    if kind in ("update", "delete"):
        sentences.append("Gives whether it found any record.")
    if kind == "upsert":
        sentences.append("Gives whether it created the record.")
    if signature.after:
        sentences.append("For the following page, pass the “next” of the one before.")
    if kind in ("link", "unlink"):
        sentences.append("Gives whether anything changed.")
    if signature.change and signature.change.changes:
        sentences.append("Fields that the changes leave out stay as they are.")
    if any(test.op == "range" and test.parameters for test in signature.tests):
        sentences.append("A range includes its start but not its end; an empty bound is open.")
    sentences += (
        SEARCH_CONTRACTS[test.op] for test in signature.tests if test.op in SEARCH_CONTRACTS
    )
    return " ".join(sentences)
