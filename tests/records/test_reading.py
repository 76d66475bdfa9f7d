"""Arranging records into documents and reading those back gives the same records."""

import json
from collections import Counter
from decimal import Decimal
from itertools import islice

import bson
import pytest
from bson import Decimal128, Int64
from hypothesis import given, settings
from hypothesis import strategies as st

from designer.advice import advise
from designer.design.fields import Field
from designer.records import MemoryData, arrange
from designer.records.equality import key_text, value_text
from designer.records.reading import Reader
from designer.samples import design_data, sample_data
from designer.targets import TARGET_LABELS, get_target
from tests.queries.corners import CORNERS
from tests.queries.layouts import allowed_advice
from tests.support.designs import designs
from tests.support.exports import named_design
from tests.support.sketch import design, entity, field, link, shared

AS_DRIVER = bson.CodecOptions(tz_aware=True, uuid_representation=4)


def as_stored(layout, document):
    """After a trip through the database's own encoding."""
    if layout.target.name == "mongodb":
        return bson.decode(bson.encode(document, codec_options=AS_DRIVER), AS_DRIVER)
    return json.loads(layout.target.json_text(document))


def read_back(layout, documents):
    reader, records, links = Reader(layout), {}, []
    for collection in layout.collections:
        for document in documents[collection.name]:
            contents = reader.read(collection, as_stored(layout, document))
            assert contents.strays == []
            links += [one for one in contents.links if not one.is_repeat]
            for one in contents.records:
                assert records.setdefault((one.entity, key_text(one.key)), one).fields == one.fields
    return records, links


def typed(value):
    """Tells 1.5 from Decimal("1.5"), and that from Decimal("1.50")."""
    if isinstance(value, dict):
        return repr(sorted((name, typed(one)) for name, one in value.items()))
    if isinstance(value, list):
        return repr(list(map(typed, value)))
    return value_text(value) if hasattr(value, "tzinfo") else repr(value)


def assert_round_trip(layout, generated):
    data, graph = MemoryData.of(generated), layout.graph
    records, links = read_back(layout, arrange(layout, generated))

    def described(name, record):
        """A generated id that the layout does not store cannot come back."""
        is_known = layout.home(name).node.identity or graph.identity(name)
        return name, typed(record.identity) if is_known else "", typed(record.fields)

    def is_stored(name, row):
        home = layout.documents.home(name)
        return home is None or any(is_stored(home.other, p) for p in data.across(home, row))

    def tally(items):
        """Nor can two shared records be told apart, if they have no id and the same values."""
        return {
            one: n if one[1] or not _is_shared(layout, one[0]) else 1
            for one, n in Counter(items).items()
        }

    kept = {
        (name, row): described(name, record)
        for name, rows in data.records.items()
        for row, record in rows.items()
        if is_stored(name, row)
    }
    found = {key: described(key[0], record) for key, record in records.items()}
    assert tally(found.values()) == tally(kept.values())
    for name, relationship in graph.relationships.items():
        ends = relationship.parent, relationship.child
        expected = [
            (*map(kept.get, zip(ends, pair, strict=True)), typed(fields))
            for pair, fields in data.links[name].items()
            if kept.keys() >= set(zip(ends, pair, strict=True))
        ]
        read = [
            (
                *(found[e, key_text(k)] for e, k in zip(ends, one.ends, strict=True)),
                typed(one.fields),
            )
            for one in links
            if one.hop.name == name
        ]
        assert Counter(read) == Counter(expected), name


def _is_shared(layout, name):
    home = layout.documents.home(name)
    return home is not None and home.many


@settings(max_examples=60)
@given(designs(), st.sampled_from(list(TARGET_LABELS)), st.integers(0, 99))
def test_random_designs_under_their_pins(design, target, seed):
    layout = advise(design, target).layout
    assert_round_trip(layout, sample_data(layout, 4, seed))


@settings(max_examples=12)
@given(designs(), st.sampled_from(list(TARGET_LABELS)))
def test_one_data_set_under_other_allowed_layouts(design, target):
    data = design_data(design, 3, target=target)
    for advice in islice(allowed_advice(design, target=target), 4):
        assert_round_trip(advice.layout, _under(advice.layout, data))


def _under(layout, data):
    memory = MemoryData.of(data)
    return MemoryData(layout.graph, memory.records, memory.links)


@pytest.mark.parametrize("target", TARGET_LABELS)
def test_pins_that_seldom_meet_and_awkward_names(target):
    for one in (*CORNERS, named_design("shared/awkward")):
        layout = advise(one, target).layout
        assert_round_trip(layout, sample_data(layout, 4))


@given(st.text(min_size=1), st.integers(), st.decimals(allow_nan=False, allow_infinity=False))
def test_any_key_comes_back_from_its_text(text, number, decimal):
    cosmos = get_target("cosmos")
    key = tuple(Field(name=name, type=name) for name in ("string", "long", "decimal"))
    identity = {"string": text, "long": number, "decimal": decimal}
    assert cosmos.identity_in(cosmos.id_text(identity), key) == identity
    assert cosmos.identity_in(cosmos.id_text(text), key[:1]) == text


def test_values_are_equal_as_a_database_has_it():
    assert len({key_text(one) for one in (70, 70.0, Int64(70), Decimal128("70.00"))}) == 1
    assert len({key_text(one) for one in (1, True, "1", [1], 10, Decimal("0.1"), 0.1)}) == 7
    assert value_text({"a": 1, "b": 2}) == value_text({"b": 2, "a": 1})
    assert key_text({"a": 1, "b": 2}) != key_text({"b": 2, "a": 1})


class TestWhatDoesNotFit:
    @pytest.fixture(scope="class")
    @classmethod
    def read(cls):
        bare = {"name": "Tag", "fields": [field("word")]}
        links = [
            link("Order", "Line", strategy="embed"),
            shared("Order", "Tag", 5, None, strategy="embed"),
            link("Buyer", "Order", strategy="parent_ref", snapshots=["Buyer.label"]),
        ]
        layout = advise(design(["Order", entity("Line"), bare, "Buyer"], links)).layout
        return lambda **more: Reader(layout).read(layout.home("Order").collection, more)

    @pytest.mark.parametrize(
        ("members", "path", "problem"),
        [
            ({"colour": 1}, ("colour",), "is not in the design"),
            ({"lines": [{"colour": 1}]}, ("lines", "colour"), "is not in the design"),
            ({"lines": {"label": "x"}}, ("lines",), "is not an array"),
            ({"lines": [7]}, ("lines",), "holds something other than an object"),
            ({"buyerLabel": "Ann"}, ("buyerLabel",), "belongs to no link"),
            ({"_id": None}, (), "is an Order without its id"),
        ],
    )
    def test_is_named(self, read, members, path, problem):
        assert [one[:2] for one in read(**{"_id": 1} | members).strays] == [(path, problem)]

    def test_a_snapshot_belongs_to_its_link(self, read):
        [found] = read(_id=1, buyerId=7, buyerLabel="Then").links
        assert (found.ends, found.copies) == ((7, 1), {"label": "Then"})

    def test_records_without_ids_get_the_same_ones_each_time(self, read):
        def ids(number, name):
            members = {"lines": [{}, {}], "tags": [{"word": "a"}, {"word": "a"}, {"word": "b"}]}
            return {one.key for one in read(_id=number, **members).records if one.entity == name}

        assert len(ids(1, "Line") | ids(1, "Line") | ids(2, "Line")) == 4
        assert len(ids(1, "Tag") | ids(2, "Tag")) == 3
