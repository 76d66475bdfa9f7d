"""The readers of documents give each value as it was stored, for `load`."""

from datetime import UTC, datetime
from uuid import UUID

import pytest
from bson import (
    Binary,
    Code,
    DatetimeMS,
    DBRef,
    Decimal128,
    Int64,
    MinKey,
    ObjectId,
    Regex,
    Timestamp,
    json_util,
)  # fmt: skip

from designer.importers.documents.decoding import Undecodable, decoded
from designer.importers.documents.shell import Malformed, read_value
from designer.importers.documents.typed import untyped
from designer.importers.report import Report, SourcePlace

OID = "65a1b2c3d4e5f60718293a4b"
PRINTED = {
    f"ObjectId('{OID}')": ObjectId(OID),
    "ISODate('2024-02-29T10:00:00.123+02:00')": datetime(2024, 2, 29, 8, 0, 0, 123000, UTC),
    "ISODate('2024-02-29')": datetime(2024, 2, 29, tzinfo=UTC),
    "new Date(-1000)": datetime(1969, 12, 31, 23, 59, 59, tzinfo=UTC),
    "Long('9007199254740993')": Int64(9007199254740993),
    "NumberLong(7)": Int64(7),
    "Int32(7)": 7,
    "Double(7)": 7.0,
    "Decimal128('1.50')": Decimal128("1.50"),
    f"UUID('{UUID(int=9)}')": UUID(int=9),
    "BinData(128, 'YWJj')": Binary(b"abc", 128),
    f"HexData(3, '{'ab' * 16}')": Binary(b"\xab" * 16, 3),
    "HexData(0, '616263')": b"abc",
    "Binary(Buffer.from('616263', 'hex'), 5)": Binary(b"abc", 5),
    "Binary.createFromBase64('YWJj', 0)": b"abc",
    "/a\\/b/i": Regex("a\\/b", "i"),
    "Timestamp(1, 2)": Timestamp(1, 2),
    "Timestamp({ t: 1, i: 2 })": Timestamp(1, 2),
    "DBRef('keepers', 1)": DBRef("keepers", 1),
    "MinKey()": MinKey(),
    "Code('f')": Code("f"),
}


def assert_same(found, value):
    assert found == value
    assert type(found) is type(value)


def test_what_mongosh_prints():
    for text, value in PRINTED.items():
        assert_same(decoded(read_value(f"{{a: [{text}]}}", 0)[0])["a"][0], value)


@pytest.mark.parametrize("mode", [json_util.JSONMode.CANONICAL, json_util.JSONMode.LEGACY])
def test_each_version_of_extended_json(mode):
    options = json_util.JSONOptions(json_mode=mode, uuid_representation=4)
    values = [*PRINTED.values(), DatetimeMS(2**60), {"$price": 1}]
    text = json_util.dumps({"a": values}, json_options=options)
    assert decoded(read_value(text, 0)[0]) == {"a": values}


@pytest.mark.parametrize("text", ["ObjectId('a1')", "new Date(2020, 0, 1)", "Date()", "LUUID('x')"])
def test_a_value_is_never_guessed(text):
    with pytest.raises(Undecodable, match=r"a\.b"):
        decoded(read_value(f"{{a: {{b: {text}}}}}", 0)[0])


@pytest.mark.parametrize("text", ["'abc'... 90 more characters", "[1, 2, ... 9 more items]"])
def test_a_value_that_mongosh_cut_shows_only_its_type(text):
    assert read_value(text, 0)[0]
    with pytest.raises(Malformed, match="left a value out"):
        read_value(text, 0, exactly=True)


def test_dynamodb_keeps_more_digits_than_a_double():
    items = [{"a": {"N": "0.10"}, "b": {"N": "0.12345678901234567890123"}}]
    [[item]] = untyped([items], SourcePlace("x"), Report())
    assert decoded(item) == {"a": 0.1, "b": Decimal128("0.12345678901234567890123")}
