import io
import json
import tracemalloc
from datetime import UTC, datetime
from uuid import UUID

import pytest
from bson import Binary, Decimal128, Int64, ObjectId, Regex, Timestamp, json_util
from hypothesis import given
from hypothesis import strategies as st

from designer import limits
from designer.design.file import write_design
from designer.errors import InputError
from designer.importers import sources
from designer.importers.documents import envelopes
from designer.importers.documents.reader import document_batches
from designer.importers.sources import FileWindow
from designer.importers.streams import Source, Stream
from tests.importers.support import entities, fields, imported, links, notes


def lines(documents):
    return "".join(json_util.dumps(document) + "\n" for document in documents)


def only(result):
    [entity] = result.design.entities
    return entity


def oid(number):
    return ObjectId(f"{number:024x}")


EVERY_TYPE = {
    "objectId": oid(1),
    "date": datetime(1960, 1, 2, tzinfo=UTC),
    "int": 7,
    "long": Int64(2**40),
    "double": 1.5,
    "decimal": Decimal128("1.50"),
    "uuid": Binary.from_uuid(UUID(int=1)),
    "binary": Binary(b"abc"),
    "bool": True,
    "string": "it's\nlong " * 20,
    "geoPoint": {"type": "Point", "coordinates": [1.5, 2]},
}


def assert_every_type(entity):
    types = {field.name: field.type for field in entity.fields if field.name != "_id"}
    assert types == {name: name for name in EVERY_TYPE} | {"regex": "any", "stamp": "any"}


@pytest.mark.parametrize("mode", ["CANONICAL", "RELAXED", "LEGACY"])
def test_extended_json_in_every_form(mode):
    document = EVERY_TYPE | {"regex": Regex("a/b", "i"), "stamp": Timestamp(1, 1)}
    options = getattr(json_util, f"{mode}_JSON_OPTIONS")
    assert_every_type(only(imported(json_util.dumps([document] * 3, json_options=options))))


@pytest.mark.slow
def test_what_mongosh_really_prints(mongosh, mongo_database, tmp_path):
    extras = {"regex": Regex("a/b", "i"), "stamp": Timestamp(1, 1)}
    mongo_database.things.insert_many([EVERY_TYPE | extras for _ in range(2)])
    (tmp_path / "print.js").write_text("printjson(db.things.find().toArray())")
    printed = mongosh(mongo_database, tmp_path / "print.js")
    session = f'rs0 [direct: primary] shop> db.gadgets.find()\n{printed}Type "it" for more\nshop> '
    entity = only(imported(session))
    assert (entity.name, entity.count) == ("Gadget", 2)
    assert_every_type(entity)


def test_the_old_shell_and_typed_json():
    text = """/* 1 */ { "_id" : ObjectId("50319491fe4dce143835c552"), n: NumberLong(7), // why
      at: new Date(0), 'b': BinData(0,"YWJj"), list: [1, 2,], }"""
    types = [field.type for field in only(imported(text)).fields]
    assert types == ["objectId", "long", "date", "binary", "array"]


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text('ab"\\\n{},[]é', max_size=6),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("ab"), inner),
    max_leaves=12,
)
LAYOUTS = [
    lambda documents: json.dumps(documents),
    lambda documents: json.dumps(documents, separators=(",", ":")),
    lambda documents: json.dumps(documents, indent=2).replace("\n", "\r\n"),
    lambda documents: "\n\n".join(map(json.dumps, documents)),
    lambda documents: "".join(json.dumps(one, indent=0) for one in documents),
    lambda documents: "\n".join(json.dumps(one, indent=0) for one in documents),
]


@given(
    st.lists(st.fixed_dictionaries({"a": VALUES}), max_size=9),
    st.sampled_from(LAYOUTS),
    st.integers(50, 700),
)
def test_every_layout_streams_the_same_documents(documents, layout, size):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sources, "CHUNK_BYTES", size)
        window = FileWindow(Stream(Source("a", io.BytesIO(layout(documents * 20).encode()))))
        assert [one for batch in document_batches(window) for one in batch] == documents * 20


def test_optional_mixed_and_sizes_are_evidence_not_limits():
    entity = only(imported(lines([
        {"a": 1, "b": "xx", "c": None, "d": [1, 2, 3], "e": 1},
        {"a": 2.5, "b": "xxxx", "d": [4], "e": "é"},
    ])))  # fmt: skip
    assert fields(entity) == {
        "a": {"type": "double", "required": True},
        "b": {"type": "string", "required": True, "avg_size": 3},
        "c": {"type": "any", "nullable": True},
        "d": {"type": "array", "required": True, "items": {"type": "int"}, "avg_items": 2},
        "e": {"type": ["string", "int"], "required": True, "avg_size": 2},
    }


def test_only_previewed_enums_carry_values_into_the_design():
    documents = [
        {
            "status": ["open", "done"][n % 2],
            "password": ["hunter", "swordfish"][n % 2],
            "rare": "often" if n else "once",
            "visits": {f"person{n}@example.org": 1},
            "scores": {str(oid(n)): {"points": n}},
        }
        for n in range(60)
    ]
    result = imported(lines(documents), enums=True)
    assert [(guess.path, guess.values) for guess in result.report.enums] == [
        (("status",), ("done", "open"))
    ]
    assert [only(result).fields[n].type for n in (3, 4)] == ["map", "map"]
    for secret in ("hunter", "often", "example.org", str(oid(5))):
        assert secret not in write_design(result.design)
    assert "done" not in write_design(imported(lines(documents), enums=False).design)


def test_an_object_becomes_a_map_when_its_keys_keep_changing(monkeypatch):
    monkeypatch.setattr(sources, "CHUNK_BYTES", 500)
    word = lambda n: "".join(chr(97 + int(digit)) for digit in str(n))  # noqa: E731
    [counts] = only(imported(lines({"counts": {word(n): n}} for n in range(900)))).fields
    assert (counts.type, counts.items.type, counts.avg_items) == ("map", "int", 1)


def test_names_as_keys_make_a_map_and_swapped_coordinates_no_point():
    people = [first + last for first in ("ann", "bob", "cy", "di", "ed") for last in "vwxyz"]
    place = {"type": "Point", "coordinates": [47.6, -122.3]}
    result = imported(lines({"votes": {name: 1}, "at": place} for name in people))
    assert [field.type for field in only(result).fields] == ["map", "object"]


def test_a_subtype_that_first_appears_late(monkeypatch):
    monkeypatch.setattr(sources, "CHUNK_BYTES", 500)
    documents = [{"n": 1, "kind": "car", "doors": 4}] * 200 + [{"n": 1, "kind": "boat", "sails": 2}]
    entity = only(imported(lines(documents), enums=True))
    assert list(fields(entity)) == ["n", "kind"]
    assert {case.name: fields(case) for case in entity.variants.cases} == {
        "boat": {"sails": {"type": "int", "required": True}},
        "car": {"doors": {"type": "int", "required": True}},
    }


def test_a_discriminator_with_an_unusual_name_and_a_type_that_is_none():
    events = [{"what": "click", "x": 1}] * 20 + [{"what": "scroll", "dy": 1}] * 20
    assert only(imported(lines(events), enums=True)).variants.discriminator == "what"
    people = [{"bloodType": "AB"[n % 2], "x": 1} for n in range(40)]
    assert only(imported(lines(people), enums=True)).variants is None


def test_cosmos_items_lose_their_system_properties():
    item = {
        "id": "a",
        "n": 1,
        "_rid": "x",
        "_self": "y",
        "_etag": '"0"',
        "_attachments": "a/",
        "_ts": 1,
    }
    result = imported(json.dumps({"_rid": "z", "Documents": [item], "_count": 1}))
    assert (result.design.target, list(fields(only(result)))) == ("cosmos", ["id", "n"])


def shop_files():
    users = [{"_id": oid(n), "orders": [oid(100 + n), oid(110 + n)]} for n in range(10)]
    products = [{"_id": oid(500 + n), "sku": f"P{n}", "stock": n} for n in range(5)]
    orders = [
        {
            "_id": oid(100 + n),
            "buyer": oid(n % 10),
            "quantity": n % 5,
            "lines": [{"sku": f"P{k}", "price": 1.5} for k in range(1 + n % 3)],
        }
        for n in range(20)
    ]
    return {
        "users.json": lines(users),
        "products.json": lines(products),
        "orders.json": lines(orders),
    }


def test_relationships_and_how_they_are_stored_today():
    result = imported(shop_files())
    found = {
        (link.parent, link.child): (link.stored_as, link.children.field, link.parents.field)
        for link in links(result).values()
    }
    assert found == {
        ("User", "Order"): ("two_way", "orders", "buyer"),
        ("Order", "Line"): ("embed", "lines", None),
        ("Product", "Line"): ("parent_ref", None, "sku"),
    }
    embedded = links(result)["orderLines"].children
    assert (embedded.avg, embedded.seen, embedded.max) == (1.95, 3, None)
    assert entities(result)["Product"].key == ("sku",)
    assert result.design.overrides["mongodb"]["Order"].collection == "orders"


def test_small_numbers_need_the_name_as_well_and_the_type_must_fit():
    result = imported(
        {
            "teams.json": lines({"_id": n} for n in range(9)),
            "users.json": lines({"_id": oid(n), "team_id": n % 3, "age": n % 3} for n in range(9)),
            "posts.json": lines({"userId": str(oid(n))} for n in range(9)),
        }
    )
    assert [link.parents.field for link in links(result).values()] == ["team_id"]
    assert "it holds string, not objectId" in notes(result, "skipped")[0][1]


def pairs(result):
    return [(link.child, link.parents.field, link.parent) for link in result.design.relationships]


@pytest.mark.parametrize("key", [lambda n: n, lambda n: f"A{n}"], ids=["numbers", "texts"])
@pytest.mark.parametrize("name", ["number", "code"])
def test_two_collections_that_each_number_their_own_are_not_linked_by_that(name, key):
    result = imported({
        "invoices.json": lines({"_id": oid(n), name: key(n)} for n in range(20)),
        "payments.json": lines({name: key(n), "invoice": oid(n % 7)} for n in range(15)),
    })  # fmt: skip
    assert pairs(result) == [("Payment", "invoice", "Invoice")]


def test_a_reference_by_id_is_not_lost_to_an_earlier_one_by_another_key():
    result = imported({
        "invoices.json": lines({"_id": oid(n), "number": n} for n in range(20)),
        "payments.json": lines({"invoice_number": n, "invoice": oid(n)} for n in range(15)),
    })  # fmt: skip
    assert pairs(result) == [("Payment", "invoice", "Invoice")]
    assert "other references use “_id”" in notes(result, "skipped")[0][1]


def test_of_several_tables_of_statuses_the_holders_own_is_meant():
    statuses = lines({"_id": n} for n in range(3))
    result = imported({
        "order_line_statuses.json": statuses, "invoice_statuses.json": statuses,
        "order_statuses.json": statuses, "orders.json": lines({"status_id": 1} for _ in "ab"),
    })  # fmt: skip
    assert pairs(result) == [("Order", "status_id", "OrderStatus")]


@pytest.mark.parametrize(("repeats", "is_key"), [(1, True), (20, False)])
def test_a_business_key_may_have_a_few_slips(repeats, is_key):
    result = imported({
        "lockers.json": lines({"_id": oid(n), "locker_id": n % 60} for n in range(60 + repeats)),
        "swimmers.json": lines({"lockers": [n, n + 30]} for n in range(30)),
    })  # fmt: skip
    assert len(links(result)) == is_key
    assert [text[:32] for _, text in notes(result, "skipped")] == (
        ["Locker.locker_id repeats 1 value"] if is_key else []
    )


@pytest.mark.parametrize(
    "reference", ['{"$ref": "keepers", "$id": 1}', "[DBRef('keepers', ObjectId('a1'))]"]
)
def test_a_dbref_is_reported(reference):
    [(_, text)] = notes(imported({"pets.json": f'{{"_id": 1, "by": {reference}}}'}), "skipped")
    assert text.startswith("Pet.by → “keepers”")


def test_each_offer_can_be_taken_alone():
    documents = [{"type": "ab"[n % 2], "size": "SML"[n % 3], "ab"[n % 2]: 1} for n in range(60)]
    for label in ("Thing.type", "Thing.size"):
        result = imported(lines(documents), enums=frozenset({label}))
        offers = {offer.label: offer.taken for offer in result.report.enums}
        assert offers == {"Thing.type": False, "Thing.size": False} | {label: True}
        entity = only(result)
        assert [bool(entity.variants), "enum" in fields(entity)["size"]] == list(offers.values())


DYNAMODB = {"pk": {"S": "a"}, "n": {"N": "7"}, "in": {"M": {"on": {"L": [{"BOOL": True}]}}}}
FIRESTORE = {
    "pk": {"stringValue": "a"},
    "n": {"integerValue": "7"},
    "in": {"mapValue": {"fields": {"on": {"arrayValue": {"values": [{"booleanValue": True}]}}}}},
}


@pytest.mark.parametrize(
    "export",
    [
        {"Item": DYNAMODB},
        [DYNAMODB],
        {"Metadata": {}, "Keys": {"pk": {"S": "a"}}, "NewImage": DYNAMODB},
        {"Items": [DYNAMODB], "Count": 1, "ScannedCount": 1, "ConsumedCapacity": None},
        {"things": [{"PutRequest": {"Item": DYNAMODB}}]},
        {"ModelName": "m", "DataModel": [{"TableName": "things", "TableData": [DYNAMODB]}]},
        {"documents": [{"fields": FIRESTORE}], "nextPageToken": "x"},
    ],
)
def test_exports_that_spell_out_their_types(export):
    plain = imported('{"pk": "a", "n": 7, "in": {"on": [true]}}')
    assert imported(json.dumps(export)).design == plain.design


def test_a_firestore_document_takes_its_id_from_its_path():
    path = "projects/p/databases/(default)/documents/bikes/b1"
    assert only(imported(json.dumps({"name": path, "fields": FIRESTORE}))).fields[0].name == "_id"
    assert list(fields(only(imported('{"name": "/home/documents/a/b"}')))) == ["name"]


def test_typed_and_plain_documents_are_not_mixed():
    assert only(imported('{"stock": {"S": 3}}')).fields[0].type == "object"
    with pytest.raises(InputError, match="begins as DynamoDB"):
        imported(lines([DYNAMODB, {"pk": "a"}]))


ROWS = [{"a": n, "b": [{"c": "]}, {"}]} for n in range(60)]
BY_ID = {str(oid(n)): row for n, row in enumerate(ROWS)}


@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.parametrize(
    "whole",
    [
        {"users": ROWS, "none": [], "items": ROWS[:2], 'a"b': ROWS},
        {"_rid": "x", "Documents": ROWS, "_count": 60},
        BY_ID,
        {"users": BY_ID, "posts": ROWS},
        {"_id": 1, "rows": ROWS},
        {"text": "x" * 5000},
    ],
    ids=["lists", "result", "records", "both", "document", "text"],
)
def test_a_large_object_streams_to_the_design_of_a_small_one(whole, indent, monkeypatch):
    text = json.dumps(whole, indent=indent)
    small = imported(text)
    monkeypatch.setattr(sources, "CHUNK_BYTES", 400)
    monkeypatch.setattr(envelopes, "LARGE_CHARACTERS", 500)
    monkeypatch.setattr(envelopes, "_HELD_MEMBERS", 7)
    assert entities(imported(text)) == entities(small)
    for end in (len(text) // 2, -1):
        with pytest.raises(InputError, match="cut short"):
            imported(text[:end])


def test_a_large_object_may_pass_the_limit_on_one_document(monkeypatch):
    monkeypatch.setattr(sources, "CHUNK_BYTES", 400)
    monkeypatch.setattr(envelopes, "LARGE_CHARACTERS", 500)
    monkeypatch.setattr(limits, "IMPORT_PIECE_CHARACTERS", 1500)
    result = imported(json.dumps({"version": 2, "data": {"users": ROWS * 5, "posts": ROWS}}))
    assert [entities(result)[name].count for name in ("User", "Post")] == [300, 60]
    assert notes(result, "skipped") == [(1, "“version”")]


def test_one_object_of_lists_and_numbered_parts():
    result = imported({"db.json": '{"users": [{"a": 1}], "posts": [{"b": 1}, {"b": 2}]}'})
    assert {name: entity.count for name, entity in entities(result).items()} == {
        "User": 1,
        "Post": 2,
    }
    assert only(imported({"logs.1.json": '{"a": 1}', "logs.2.json": '{"a": 2}'})).count == 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("[]", "holds no documents"),
        ("[1, 2]", "line 1: a document"),
        ('{"a": 1}\n{"a": 2\n{"a": 3}\n', "line 3: a comma or }"),
        ('[{"a": 1},\n{"a": 2}', "line 2: the file ends too early"),
        ('{"a": 1}\n{"a": "cut', "line 2: the file ends too early"),
        ("{“a”: 1}", "curly quotes"),
        ("{ a: [Object] }", "mongosh left a value out"),
        ('{"a":' * 150 + "1" + "}" * 150, "more than 100 levels"),
        ('{"a":' + "[" * 100_000, "more than 100 levels"),
        (
            json.dumps({f"f{n}": 1 for n in range(limits.FIELDS_PER_LEVEL + 1)}),
            "at most 2,000 fields",
        ),
        ('{"format": 1, "name": "x", "entities": []}', "already a design"),
        ("name,age\nAnn,3\n", "does not look like"),
        (b"\x1f\x8b\x08", "cut short"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_bad_input_gets_one_message(text, message):
    with pytest.raises(InputError, match=message):
        imported(text)


def test_an_endless_document_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "IMPORT_PIECE_CHARACTERS", 1_000_000)
    with pytest.raises(InputError, match=r"may be at most 1\.0 MB"):
        imported('{"a": "' + "x" * 3_000_000)


@pytest.mark.slow
def test_memory_does_not_grow_with_the_documents():
    def peak(count):
        data = "".join(f'{{"_id": "{n:024}", "m": {{"{n}": 1}}}}\n' for n in range(count)).encode()
        tracemalloc.start()
        assert only(imported(data)).count == count
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    assert peak(160_000) < 1.3 * peak(40_000)


def test_lists_under_addresses_are_one_collection_and_name_nothing():
    result = imported(
        {"visits.json": '{"a@x.com": [{"n": 1}], "b@x.com": [{"n": 2}], "c@x.com": []}'}
    )
    assert {name: one.count for name, one in entities(result).items()} == {"Visit": 2}
    assert "x.com" not in write_design(result.design) + repr(result.report)


def test_the_tables_of_a_phpmyadmin_export():
    export = [
        {"type": "header", "version": "5.2.1", "comment": "Export to JSON plugin for PHPMyAdmin"},
        {"type": "database", "name": "shop"},
        {"type": "table", "name": "users", "database": "shop", "data": [{"id": "1"}, {"id": "2"}]},
        {"type": "table", "name": "carts", "database": "shop", "data": [{"total": "9"}]},
    ]
    found = entities(imported(json.dumps(export)))
    assert {name: one.count for name, one in found.items()} == {"User": 2, "Cart": 1}


def test_documents_with_typed_properties_are_no_schema():
    properties = {"Name": {"type": "title"}, "Price": {"type": "number", "number": 3}}
    result = imported(json.dumps({"object": "page", "properties": properties}))
    assert list(fields(entities(result)["Thing"])) == ["object", "properties"]


def test_an_empty_object_is_no_collection():
    with pytest.raises(InputError, match="holds no documents"):
        imported("{}")
