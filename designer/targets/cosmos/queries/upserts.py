"""The function of an upsert, from those of its two halves."""

from functools import partial

from designer.exports.literals import string
from designer.programs.library import Definition
from designer.queries.signatures import Signature, Upsert
from designer.queries.source import call
from designer.queries.upserts import new_record
from designer.targets.cosmos.queries import effects
from designer.targets.cosmos.queries.source import CosmosBody, Module, retried


def upsert(f: CosmosBody, signature: Signature, halves: Upsert) -> None:
    change, create = (
        f.module.helper(
            (purpose, signature.name), f"{purpose} {signature.name}", partial(_half, f.module, half)
        )
        for purpose, half in zip(("change", "create"), halves, strict=True)
    )
    shape, record = halves.insert.record, new_record(f.graph, halves, lambda _: "0")
    assert shape is not None
    new_id, tests = f.name("new id"), signature.tests
    if shape.id is not None and not any(not test.path and not test.hop for test in tests):
        record = f"{{{string(shape.id)}: {new_id}, {record[1:]}"
    naming = (name for test in tests for one in (test, *test.nested) for name in one.parameters)
    changing = f"lambda: {call(change, 'db', *signature.parameters)}"
    creating = f"lambda {new_id}: {call(create, 'db', record)}"
    f.add(f"return {call('_upsert', changing, creating, string(shape.entity), *naming)}")


def _half(module: Module, half: Signature, name: str) -> Definition:
    f = CosmosBody(module, half.parameters)
    effects.write(f, half)
    about = "Gives whether it found the record." if half.change else "Stores the record."
    return retried(f.define(name, ["db", *half.parameters], about, "Any"))
