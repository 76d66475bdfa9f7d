"""The estimates that the advice rests on, against samples at the design's full cardinalities."""

from itertools import islice
from statistics import mean

import bson
import pytest
from bson.codec_options import CodecOptions
from hypothesis import assume, given, settings

from designer.advice import advise
from designer.design.file import load_design
from designer.examples import EXAMPLES, load_example
from designer.records.arranging import Arranger
from designer.records.forms import DriverValues, Text
from designer.samples import scaled_data
from tests.support.designs import designs
from tests.support.programs import shared

STANDARD_UUIDS = CodecOptions(uuid_representation=4)


def ratios(design, target, records):
    """For each kind of document with enough samples to average: estimated over measured bytes."""
    layout = advise(design, target).layout
    data = scaled_data(design, records=records, layout=layout)
    is_bson = layout.target.name == "mongodb"
    arranger = Arranger(layout, data, DriverValues() if is_bson else Text(layout.target))
    found = {}
    for collection in layout.collections:
        for root in collection.roots:
            made = arranger.top_level(root, list(islice(arranger.subjects(root), 640)))
            raw = (
                bson.encode(d, codec_options=STANDARD_UUIDS) if is_bson else d.encode()
                for d in made
            )
            if len(made) >= 60:
                found[collection.name, root.entity] = root.size.typical / mean(map(len, raw))
    return found


def assert_within_a_tenth(found):
    assert {name: ratio for name, ratio in found.items() if abs(ratio - 1) > 0.1} == {}


@pytest.mark.parametrize("target", ["mongodb", "cosmos"])
@pytest.mark.parametrize("name", [*EXAMPLES, "blog.design.json", "awkward.design.json"])
def test_examples_and_shared_designs(name, target):
    design = load_example(name) if name in EXAMPLES else load_design(shared(f"designs/{name}"))
    found = ratios(design, target, records=10_000_000)
    assert found
    assert_within_a_tenth(found)


@settings(max_examples=25)
@given(designs(max_relationships=1, self_relationships=False))
def test_random_designs(design):
    # No data can match figures that contradict each other, as several random ones would.
    assume(all(link.parents.avg is None for link in design.relationships))
    assert_within_a_tenth(ratios(design, None, records=10_000_000))
