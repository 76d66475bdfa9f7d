"""Checks samples against the design and the exported schemas, sharing no code with their maker."""

import json
from collections import Counter

from jsonschema import Draft202012Validator

from designer.advice import advise
from designer.exports import Export
from designer.records import MemoryData, lines
from designer.samples import sample_data


def twins(values):
    return [value for value, times in Counter(map(repr, values)).items() if times > 1]


def assert_obeys_design(generated):
    data = MemoryData.of(generated)
    graph = data.graph
    for name, link in graph.relationships.items():
        pairs = data.links[name]
        for end, toward in enumerate(("children", "parents")):
            hop = graph.hop(name, toward)
            assert {pair[end] for pair in pairs} <= data.records[hop.source].keys(), name
            for row in data.rows(hop.source):
                found = generated.across(hop, row)
                assert sorted(found) == sorted(p[1 - end] for p in pairs if p[end] == row), name
                assert hop.least <= len(found) <= (hop.most or len(found)), (name, toward, row)
        if link.parent == link.child and not link.parents.min and not link.children.min:
            assert all(parent < child for parent, child in pairs), f"{name} has a cycle"
    for name, entity in graph.entities.items():
        records = data.records[name]
        assert not twins(record.identity for record in records.values()), name
        singles = [(f.name,) for f in graph.fields(name) if f.unique or f.name == "_id"]
        for group in (*entity.unique, *singles):
            keys = [[_term(data, name, row, term) for term in group] for row in records]
            assert not twins(key for key in keys if None not in key), (name, group)
    return data


def _term(data, entity, row, term):
    if term in data.graph.relationships:
        return next(iter(data.across(data.graph.hop(term, "parents"), row)), None)
    return data.records[entity][row].fields.get(term)


def assert_valid(advice, data):
    """Returns each collection's documents, read as plain JSON."""
    files, found = Export(advice, 1, 1).files, {}
    for collection in advice.layout.collections:
        schema = json.loads(files[f"schemas/{collection.name}.schema.json"].text())
        validator = Draft202012Validator(schema, format_checker=Draft202012Validator.FORMAT_CHECKER)
        found[collection.name] = list(map(json.loads, lines(advice.layout, data, collection)))
        for document in found[collection.name]:
            validator.validate(document)
        ids = (document[advice.target.id_field] for document in found[collection.name])
        assert not twins(ids), collection.name
    return found


def checked(design, count=20, target=None, seed=1):
    """The samples' documents and their data, once both have passed every check."""
    advice = advise(design, target)
    data = sample_data(advice.layout, count, seed)
    assert_obeys_design(data)
    return assert_valid(advice, data), data
