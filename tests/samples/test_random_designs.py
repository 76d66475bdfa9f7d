import json
import os
import subprocess
import sys

import pytest
from bson import json_util
from hypothesis import given, settings
from hypothesis import strategies as st

from designer.advice import advise
from designer.examples import EXAMPLES, load_example
from designer.records import MemoryData, arrange, lines
from designer.samples import design_data, example, sample_data, scaled_data
from tests.samples.checking import assert_obeys_design, assert_valid, checked
from tests.support.designs import designs
from tests.support.programs import ROOT

EXTENDED_JSON = json_util.RELAXED_JSON_OPTIONS.with_options(uuid_representation=4, tz_aware=True)


@settings(max_examples=120)
@given(designs(), st.integers(1, 12), st.integers(0, 99))
def test_samples_obey_the_design_and_its_schemas(design, count, seed):
    documents, data = checked(design, count, seed=seed)
    assert all(len(found) >= count for found in documents.values())
    for name, link in data.graph.relationships.items():
        if link.parent != link.child and not data.graph.may_lack_parent(link):
            up = data.graph.hop(name, "parents")
            assert all(data.related(up, data.rows(link.child))), name


@given(designs())
def test_data_made_without_a_layout_suits_the_advised_one(design):
    advice = advise(design)
    for data in (design_data(design, 4), scaled_data(design, records=40)):
        assert_obeys_design(data)
        assert_valid(advice, data)


@given(designs())
def test_lines_driver_values_and_the_mutable_twin_agree(design):
    layout = advise(design).layout
    data = sample_data(layout, 6, seed=2)
    stored = arrange(layout, data)
    assert arrange(layout, MemoryData.of(data)) == stored
    for collection in layout.collections:
        # PyMongo's own writer is the judge of Extended JSON, and leaves plain JSON as it is.
        theirs = json_util.dumps(stored[collection.name], json_options=EXTENDED_JSON)
        assert list(map(json.loads, lines(layout, data, collection))) == json.loads(theirs)


@given(designs())
def test_fresh_records_are_valid_and_new(design):
    generated = design_data(design, 3)
    data = MemoryData.of(generated)
    for name, records in data.records.items():
        for row in list(records):
            fresh = generated.fresh_record(name)
            assert fresh.identity not in [record.identity for record in records.values()]
            data.add(name, fresh)
            records[row] = records.pop(max(records))
    for name, links in data.links.items():
        links.update({pair: generated.fresh_link(name) for pair in links})
    assert_valid(advise(design), data)


@given(designs())
def test_no_samples_at_all(design):
    layout = advise(design).layout
    data = sample_data(layout, 0)
    assert not any(arrange(layout, data).values())
    assert not data.notes


@given(designs())
def test_every_entity_and_collection_has_an_example(design):
    layout = advise(design).layout
    for subject in (*layout.graph.entities, *layout.collections):
        assert layout.target.id_field in json.loads(example(layout, subject))


@pytest.mark.parametrize("target", ["mongodb", "cosmos"])
@pytest.mark.parametrize("name", EXAMPLES)
def test_the_examples(name, target):
    documents, _ = checked(load_example(name), 15, target)
    assert min(map(len, documents.values())) == 15


def test_a_seed_gives_the_same_samples_in_any_process():
    script = """
from designer.advice import advise
from designer.records import lines
from designer.samples import sample_data
from tests.support.designs import random_design
for number in range(12):
    layout = advise(random_design(number)).layout
    data = sample_data(layout, 5, seed={seed})
    print(ascii([list(lines(layout, data, collection)) for collection in layout.collections]))
"""

    def run(seed, hashing):
        command = [sys.executable, "-c", script.format(seed=seed)]
        environment = os.environ | {"PYTHONHASHSEED": hashing}
        return subprocess.check_output(command, cwd=ROOT, env=environment)

    assert run(7, "1") == run(7, "2") != run(8, "1")
