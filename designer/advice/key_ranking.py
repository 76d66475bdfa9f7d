"""The keys that a collection could have, each priced with the rest of the layout as it is."""

from collections.abc import Iterator

from designer.advice.model import KeyOption
from designer.advice.partitioning import own_keys, parent_key_obstacle, refusal, risk_of_given_key
from designer.advice.problem import Problem
from designer.design.operations import Operation
from designer.layout.keys import OWN_ID, Key
from designer.layout.lookups import stored_path
from designer.layout.model import Collection, Layout, key_paths
from designer.layout.spread import spread
from designer.layout.writes import plan
from designer.text import byte_size, counted, listed, quoted


def ranked_keys(problem: Problem, layout: Layout, collection: Collection) -> list[KeyOption]:
    total, store = problem.ledger.total, collection.stores[0]
    if not layout.target.partitioned:
        paths = tuple(".".join(path) for path in collection.key)
        return [KeyOption(paths, True, None, (collection.key_reason,))] if paths else []
    operations = layout.operations_in(collection)
    reasons = (*filter(None, [collection.key_reason]), *_reasons(problem, collection, operations))
    if isinstance(store, str) and (risk := risk_of_given_key(problem.catalog, store)):
        reasons = (f"The advice rules it out. {risk}", *reasons)
    in_use = KeyOption(key_paths(collection), True, 1.0 if total else None, reasons)
    if not isinstance(store, str) or layout.documents.home(store):
        return [in_use]
    others = []
    for key, ruled_out in _candidates(problem, store):
        path = "/" + "/".join(
            key.path or (("id",) if key == OWN_ID else (problem.catalog.names.type,))
        )
        if key == layout.documents.key(store):
            continue
        if ruled_out or problem.is_cut_short:
            can_use = not refusal(problem.catalog, store, stored_path(path))
            others.append(KeyOption((path,), False, None, (), ruled_out, can_use))
            continue
        with problem.ledger.trial():
            _switch(problem, store, key)
            cost = problem.ledger.total / total if total else None
            reasons = tuple(_reasons(problem, collection, operations))
        others.append(KeyOption((path,), False, cost, reasons))
    return [in_use, *sorted(others, key=lambda option: (bool(option.ruled_out), option.cost or 0))]


def _candidates(problem: Problem, entity: str) -> Iterator[tuple[Key, str | None]]:
    catalog = problem.catalog
    yield from own_keys(catalog, entity).items()
    for hop in catalog.graph.owners[entity]:
        if not hop.many and problem.documents.holding(hop).kind == "ids":
            yield (
                Key("parent", (catalog.names.side(hop).ids,), hop),
                parent_key_obstacle(catalog, hop),
            )


def _switch(problem: Problem, entity: str, key: Key) -> None:
    ledger, choices = problem.ledger, problem.documents.choices
    if (old := problem.documents.key(entity).hop) is not None:
        ledger.choose(old.name, choices[old.name].replace(partitioned=False))
    if key.hop is None:
        ledger.set_key(entity, key)
    else:
        ledger.choose(key.hop.name, choices[key.hop.name].replace(partitioned=True))


def _reasons(
    problem: Problem, collection: Collection, operations: list[Operation]
) -> Iterator[str]:
    documents, store = problem.documents, collection.stores[0]
    colocated = [hop.other for hop in documents.colocated(store)] if isinstance(store, str) else []
    if colocated:
        yield f"{listed([str(store), *colocated])} share it, so they are read and written together."
    routed: dict[bool, list[str]] = {True: [], False: []}
    for operation in sorted(operations, key=lambda operation: -operation.per_second):
        steps = [step for step in plan(documents, operation) if step.store in (store, *colocated)]
        if steps:
            routed[all(step.routed for step in steps)].append(quoted(operation.name))
    if routed[True]:
        yield f"One partition at a time serves {_few(routed[True])}."
    if routed[False]:
        yield f"Every partition is asked by {_few(routed[False])}."
    largest = sum(
        spread(documents, member, documents.key(member)).largest_share
        * documents.count(member)
        * documents.document(member).size.typical
        for member in (store, *colocated)
    )
    values = counted(spread(documents, store, documents.key(store)).values, "value")
    yield f"Spread: {values}, the largest holding about {byte_size(largest)} of the 20 GB allowed."


def _few(names: list[str]) -> str:
    return listed(names if len(names) <= 4 else [*names[:3], f"{len(names) - 3} more"])
