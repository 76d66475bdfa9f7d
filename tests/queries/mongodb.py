"""Plays a script of the reference on a real MongoDB, and looks at what it leaves behind."""

import pytest

from designer.records import arrange
from designer.targets.mongodb.queries import load
from tests.queries.layouts import check_stored, rebased, wire_of
from tests.queries.reference import Refused, mismatch
from tests.support.exports import create_collections


def fill(database, advice, data):
    create_collections(database, advice)
    for name, documents in arrange(advice.layout, rebased(data, advice.layout)).items():
        if documents:
            database[name].insert_many(documents)


def play(database, advice, script):
    """Every answer is right, and so is everything that is stored afterwards."""
    layout, wire, functions = advice.layout, wire_of(advice.layout), load(advice.layout)
    for call, expected in script.steps:
        name, arguments = call.signature.operation.name, wire(call.arguments)
        if expected is Refused:
            with pytest.raises(ValueError, match="Cannot delete"):
                functions[name](database, *arguments)
            continue
        fault = mismatch(expected, functions[name](database, *arguments), wire)
        assert fault is None, f"{name}{arguments}: {fault}"
    check_stored(stored(database, layout), layout, script.end)


def stored(database, layout):
    return {one.name: list(database[one.name].find()) for one in layout.collections}


def unindexed(database, advice, work):
    """Does the work, and gives its searches that scanned a collection, time series aside.

    The profiler records the plan that `explain` would show, for writes and transactions too.
    """
    layout = advice.layout
    expected = {one.name for one in layout.collections if one.time_series}
    database.command("profile", 2)
    work()
    database.command("profile", 0)
    planned = list(database["system.profile"].find({"planSummary": {"$exists": True}}))
    assert planned
    return [
        entry["command"]
        for entry in planned
        if entry["planSummary"] == "COLLSCAN"
        and entry["ns"].partition(".")[2].removeprefix("system.buckets.") not in expected
        and _narrows(entry["command"])
    ]


def _narrows(command):
    """Whether a request asks for less than everything, in a way that an index can serve."""
    [first, *_] = command.get("pipeline", [{}])
    match = command.get("filter") or command.get("q") or command.get("query") or first.get("$match")
    tests = [test for name, test in (match or {}).items() if name != "$expr"]
    return any(test != {"$type": "object"} for test in tests)
