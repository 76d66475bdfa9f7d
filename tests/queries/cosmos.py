"""Plays a script of the reference on the Cosmos-protocol server, and checks what it leaves."""

import json
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest
from azure.cosmos import PartitionKey
from jsonschema import Draft202012Validator

from designer.advice import advise
from designer.exports import Export
from designer.queries.arguments import Wire
from designer.records import arrange
from designer.targets.cosmos.exports.containers import resource
from designer.targets.cosmos.queries.assembly import function_name, module_text
from tests.queries.layouts import check_stored, rebased
from tests.queries.reference import Refused, mismatch
from tests.support.cosmos import connect

SYSTEM = {"_rid", "_self", "_etag", "_ts", "_attachments", "_repairStamp", "_writeBegun"}
NOON = datetime(2030, 1, 1, 12, tzinfo=UTC)


def record(label="x", minutes=0, **more):
    """The fields of an entity from tests/support/sketch.py."""
    return {"label": label, "at": NOON + timedelta(minutes=minutes), "text": "", **more}


class CallersWire(Wire):
    """Callers name a record by its key, as on MongoDB, even where the id holds that as text."""

    def identity(self, value, entity):
        fields = self.graph.identity(entity)
        if len(fields) > 1:
            return {field.name: self.value(value[field.name], field) for field in fields}
        return self.value(value, fields[0]) if fields else str(value)


def load(layout):
    namespace = {}
    exec(compile(module_text(layout), "queries.py", "exec"), namespace)
    return SimpleNamespace(**namespace)


@contextmanager
def watched(url, database, before=lambda number: None):
    """The database through another client, and the requests for items that this one makes.

    `before(number)` runs ahead of each, so that a test can get a rival's write in between.
    """
    requests = []

    def note(pipeline_request):
        request = pipeline_request.http_request
        if "/docs" in request.url:
            before(len(requests))
            kind = request.method.lower()
            if "x-ms-cosmos-is-batch-request" in request.headers:
                kind = "batch"
            elif "x-ms-documentdb-isquery" in request.headers:
                kind = "query" if "x-ms-documentdb-partitionkey" in request.headers else "fan-out"
            requests.append(kind)

    with connect(url, raw_request_hook=note) as client:
        yield client.get_database_client(database.id), requests


def fill(database, layout, data=None):
    """Creates the containers from their exported definitions."""
    items = arrange(layout, rebased(data, layout)) if data else {}
    for collection in (*layout.collections, *(one.container for one in layout.secondary_indexes)):
        definition = resource(collection)
        paths, kind = definition["partitionKey"]["paths"], definition["partitionKey"]["kind"]
        container = database.create_container(
            collection.name,
            PartitionKey(paths if paths[1:] else paths[0], kind=kind),
            indexing_policy=definition["indexingPolicy"],
            unique_key_policy=definition.get("uniqueKeyPolicy"),
            computed_properties=definition.get("computedProperties"),
            default_ttl=definition.get("defaultTtl"),
            global_secondary_index=definition.get("materializedViewDefinition"),
        )
        for item in items.get(collection.name, ()):
            container.create_item(item)


def started(database, design):
    """The layout and the functions of a design, whose empty containers now exist."""
    layout = advise(design, "cosmos").layout
    fill(database, layout)
    return layout, load(layout)


def everything(database, layout):
    return {
        collection.name: list(database.get_container_client(collection.name).read_all_items())
        for collection in layout.collections
    }


def bare(stored):
    return {
        name: [{key: item[key] for key in item.keys() - SYSTEM} for item in items]
        for name, items in stored.items()
    }


def play(database, advice, script):
    """Every answer is right, and so is everything that is stored afterwards."""
    layout = advice.layout
    wire, queries = CallersWire(layout.graph, layout.target), load(layout)
    fill(database, layout, script.start)
    for call, expected in script.steps:
        name, arguments = function_name(call.signature), wire(call.arguments)
        if expected is Refused:
            with pytest.raises(ValueError, match="Cannot delete"):
                getattr(queries, name)(database, *arguments)
            continue
        fault = mismatch(expected, getattr(queries, name)(database, *arguments), wire)
        assert fault is None, f"{name}{arguments}: {fault}"
    stored, files = everything(database, layout), Export(advice).files
    for name, items in stored.items():
        schema = json.loads(files[f"schemas/{name}.schema.json"].text())
        checker = Draft202012Validator(schema, format_checker=Draft202012Validator.FORMAT_CHECKER)
        for item in items:
            checker.validate(item)
    check_stored(bare(stored), layout, script.end)
