"""Each operation's function, written once for both languages."""

from designer.exports.literals import string
from designer.layout.model import Layout
from designer.programs.building import Body, Function
from designer.queries.signatures import Signature
from designer.queries.source import Unsupported
from designer.targets.mongodb.queries.deletes import Deleting
from designer.targets.mongodb.queries.inserts import Inserting
from designer.targets.mongodb.queries.links import Linking
from designer.targets.mongodb.queries.sharded import RefusedByAzure
from designer.targets.mongodb.queries.updates import Updating
from designer.targets.mongodb.queries.upkeep import Shared
from designer.targets.mongodb.target import is_azure
from designer.text import listed


class _Writer(Inserting, Updating, Deleting, Linking):
    """Has a method named after each kind of operation."""


def write_function(layout: Layout, signature: Signature, shared: Shared) -> Function:
    """Private functions that it calls are added to `shared.functions`."""
    operation, known = signature.operation, dict(shared.functions)
    shared.touched, shared.needs_transaction = set(), False
    about = _about(signature)
    function = Function(signature.name, signature.parameters, about, Body(signature.parameters))
    function.optional = signature.optional
    try:
        getattr(_Writer(layout, function.body, shared), operation.kind)(signature)
        while shared.unwritten:
            shared.unwritten.pop()()
        function.atomic = _needs_transaction(layout, function, shared)
        if function.atomic and is_azure(layout):
            _check_transaction(layout, function, shared)
    except Unsupported as obstacle:
        shared.functions, shared.unwritten = known, []
        function.body, function.atomic, function.refusal = Body(()), False, obstacle
        function.body.add(f"raise NotImplementedError({string(str(obstacle))})")
        return function
    for added in shared.functions.values():
        if added.touched is None:
            added.touched = shared.touched
    return function


def _needs_transaction(layout: Layout, function: Function, shared: Shared) -> bool:
    links = [layout.graph.relationships[name] for name in shared.touched]
    needed = function.body.writes > 1 and any(link.atomic for link in links)
    if needed and any(layout.home(link.child).collection.time_series for link in links):
        raise Unsupported("This must be atomic, but a transaction cannot write to a time series.")
    return needed or shared.needs_transaction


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
    if kind in ("link", "unlink"):
        sentences.append("Gives whether anything changed.")
    if signature.change and signature.change.changes:
        sentences.append("Fields that the changes leave out stay as they are.")
    if any(test.op == "range" for test in signature.tests):
        sentences.append("A range includes its start but not its end; an empty bound is open.")
    return " ".join(sentences)
