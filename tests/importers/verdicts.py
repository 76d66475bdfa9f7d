"""Asks a schema, and what Nestwise exports after importing it, about the same values."""

import json

from jsonschema import Draft202012Validator

from designer.advice import advise
from designer.exports import Export
from tests.importers.support import imported

ID = {"_id": {"$oid": "a1" * 12}}


def as_property(schema):
    """With an address of its own, so that its references to "#" keep their meaning."""
    if isinstance(schema, dict):
        schema = {"$id": "https://example.com/value"} | schema
    return {"type": "object", "properties": {"value": schema}, "required": ["value"]}


def exported_check(design):
    """Whether the JSON Schema of the design's first collection accepts a document."""
    advice = advise(design)
    text = Export(advice).files[f"schemas/{advice.layout.collections[0].name}.schema.json"].text()
    validator = Draft202012Validator(json.loads(text))
    return lambda document: validator.is_valid(ID | document)


def round_trip(schema):
    """Whether the export accepts a value, and the notes on what was lost or guessed."""
    design, report = imported({"thing.json": json.dumps(as_property(schema))}, kind="schema")
    accepts = exported_check(design)
    topics = [topic for topic in report.topics() if topic.verdict != "ignored"]
    notes = [note.text for topic in topics for note in topic.notes]
    return lambda value: accepts({"value": value}), notes
