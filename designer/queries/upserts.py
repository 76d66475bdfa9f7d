"""Source text for the record that an upsert creates."""

from collections.abc import Callable

from designer.design.graph import Graph
from designer.exports.literals import string
from designer.queries.signatures import Upsert


def new_record(graph: Graph, halves: Upsert, amount: Callable[[str], str] = str) -> str:
    """As its insert takes it. `amount` turns the parameter of an increment into the first value."""
    record, change, members = halves.insert.record, halves.update.change, []
    assert record is not None
    assert change is not None
    key = [field.name for field in graph.identity(record.entity)]
    for test in halves.update.tests:
        if test.hop is not None:
            linked = next(one for one in record.linked if one.hop is test.hop)
            given = test.nested[0].parameters[0]
            members.append((linked.key, f'{{"id": {given}}}' if linked.link_fields else given))
        elif test.path or record.id or len(key) == 1:
            members.append((test.path[0] if test.path else record.id or key[0], test.parameters[0]))
        else:
            members += [(name, f"{test.parameters[0]}[{string(name)}]") for name in key]
    for path, given in change.values.items():
        members.append((path[0], amount(given) if path in change.increments else given))
    rest = [f"**{change.changes}"] if change.changes else []
    return "{" + ", ".join([*(f"{string(name)}: {value}" for name, value in members), *rest]) + "}"
