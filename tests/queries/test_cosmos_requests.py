"""What the Cosmos DB functions ask of the server, and how they meet its limits."""

from datetime import timedelta, timezone
from decimal import Decimal
from functools import partial

import pytest
from azure.cosmos.exceptions import CosmosResourceExistsError

from designer.advice import advise
from designer.queries.signatures import signatures
from designer.targets.cosmos.queries import module_text, operation_text
from designer.targets.cosmos.queries.assembly import function_name
from tests.queries.cosmos import NOON, CallersWire, everything, fill, load, record, started, watched
from tests.queries.layouts import script_for
from tests.support.exports import named_design
from tests.support.sketch import BY_ID, NEWEST, design, entity, field, link, operation


@pytest.fixture
def start(cosmos_database):
    return partial(started, cosmos_database)


@pytest.mark.parametrize("name", ["blog", "shop", "cosmicworks", "blog-platform"])
def test_no_partition_is_asked_that_the_advice_does_not_price(cosmos_url, cosmos_database, name):
    advice = advise(named_design(name), "cosmos")
    layout, script = advice.layout, script_for([advice], records=4, rounds=1)
    fill(cosmos_database, layout, script.start)
    queries, wire = load(layout), CallersWire(layout.graph, layout.target)
    with watched(cosmos_url, cosmos_database) as (db, requests):
        for call, expected in script.steps:
            if isinstance(expected, type):
                continue
            requests.clear()
            getattr(queries, function_name(call.signature))(db, *wire(call.arguments))
            steps = layout.steps[call.signature.operation.name]
            if all(step.routed for step in steps):
                assert "fan-out" not in requests, call.signature.name
            if all(step.action == "get" for step in steps):
                assert set(requests) == {"get"}, call.signature.name


def test_a_child_and_its_parents_count_are_one_batch(start, cosmos_url, cosmos_database):
    _, queries = start(named_design("blog-platform"))
    user = queries.c1_write_a_user(cosmos_database, {"username": "ann"})
    common = {"content": "", "creationDate": NOON, "userId": user}
    post = queries.c2_write_a_post(cosmos_database, {"title": "", **common})
    comment = {"id": "7f000000-0000-4000-8000-000000000001", "postId": post, **common}
    with watched(cosmos_url, cosmos_database) as (db, requests):
        queries.c3_add_a_comment(db, comment)
        # The post and the user are read first, and the user again for the copy of their name.
        assert requests == ["get", "get", "batch", "get"]
    with pytest.raises(CosmosResourceExistsError):
        queries.c3_add_a_comment(cosmos_database, comment)
    assert queries.q2_read_a_post(cosmos_database, post)["commentCount"] == 1


def family(key=("/postId",)):
    along = [{"relationship": "comment"}]
    operations = [
        operation("insert", "Post", 1, along=along),
        operation("delete", "Post", 1),
        operation("read", "Comment", 900, where=along, sort=NEWEST),
        operation("update", "Comment", 1, fields=["label"]),
    ] + ([operation("link", "comment", 0.001)] if key[0] != "/postId" else [])
    comments = link("Post", "Comment", 50, strategy="parent_ref", on_delete="cascade")
    overrides = {"cosmos": {"Comment": {"partition_key": key}}}
    return design(["Post", "Comment"], [comments], operations, overrides=overrides)


def test_a_list_of_partition_keys_is_written_out_for_routing(start, cosmos_database):
    among = operation("read", "Note", 100, where=[{"field": "label", "op": "in"}])
    overrides = {"cosmos": {"Note": {"partition_key": ["/label"]}}}
    layout, queries = start(
        design(["Note"], [], [operation("insert", "Note", 1), among], overrides=overrides)
    )
    insert, read = (
        getattr(queries, function_name(one)) for one in signatures(layout.graph).values()
    )
    for label in "abc":
        insert(cosmos_database, record() | {"label": label})
    assert 'c["label"] IN (@' in operation_text(layout, among["name"])
    many = ["c", *map(str, range(1000))]
    for asked, found in (([], ""), (["a", "c", "a", "z"], "ac"), (("b",), "b"), (many, "c")):
        assert sorted(one["label"] for one in read(cosmos_database, asked)) == list(found)


def test_more_writes_than_a_batch_takes(start, cosmos_database):
    layout, queries = start(family())
    assert layout.home("Comment").collection.key == (("postId",),)
    comments = [record(minutes=number) for number in range(130)]
    post = queries.insert_post(cosmos_database, record(comments=comments))
    assert len(queries.read_comment(cosmos_database, post)) == 130
    queries.delete_post(cosmos_database, post)
    assert not any(everything(cosmos_database, layout).values())


@pytest.mark.parametrize("key", [["/label"], ["/text", "/label", "/id"], ["/label", "/postId"]])
def test_an_item_whose_key_changes_moves(start, cosmos_database, key):
    layout, queries = start(family(key))
    db = cosmos_database
    assert ["/" + path[0] for path in layout.home("Comment").collection.key] == key
    old, new = (
        queries.insert_post(db, record(comments=[record()])),
        queries.insert_post(db, record()),
    )
    [comment] = queries.read_comment(db, old)
    assert queries.link_comment(db, new, comment["id"])
    queries.update_comment(db, comment["id"], "moved")
    assert queries.read_comment(db, old) == []
    assert queries.read_comment(db, new) == [comment | {"label": "moved"}]


@pytest.mark.parametrize("key", [["/note"], ["/label", "/note"]])
def test_an_item_may_lack_its_key(start, cosmos_database, key):
    rows = entity("Row", fields=[field("note", required=False), field("_mark", required=False)])
    operations = [operation(kind, "Row", 1) for kind in ("insert", "update", "delete", "read")]
    overrides = {"cosmos": {"Row": {"partition_key": key}}}
    layout, queries = start(design([rows], [], operations, overrides=overrides))
    assert layout.collections[0].key[-1] == ("note",)
    row = queries.insert_row(cosmos_database, record())
    for changes in ({"text": "patched"}, {"_mark": "replaced"}, {"note": "moved"}, {"note": None}):
        queries.update_row(cosmos_database, row, changes)
        [found] = queries.read_row(cosmos_database)
        assert found == found | changes
    queries.delete_row(cosmos_database, row)
    assert queries.read_row(cosmos_database) == []


def test_more_fields_than_a_patch_takes(start, cosmos_url, cosmos_database):
    names = [f"a/{number}~" for number in range(11)]
    wide = entity("Row", fields=[field(name, "int") for name in names])
    kinds = [operation("insert", "Row", 1), operation("update", "Row", 1)]
    _, queries = start(design([wide], [], [*kinds, operation("read", "Row", 1, where=BY_ID)]))
    row = queries.insert_row(cosmos_database, record(**dict.fromkeys(names, 0)))
    with watched(cosmos_url, cosmos_database) as (db, requests):
        queries.update_row(db, row, dict.fromkeys(names[1:], 1))
        queries.update_row(db, row, dict.fromkeys(names, 2))
        assert requests == ["patch", "get", "put"]
    assert {queries.read_row(cosmos_database, row)[name] for name in names} == {2}


@pytest.mark.parametrize(
    ("kind", "values"),
    [
        ("decimal", [Decimal("-10"), Decimal("-9.5"), Decimal("9"), Decimal("10.50")]),
        ("long", [9, 2**60, 2**60 + 1, 2**60 + 2]),
        (
            "date",
            [
                NOON,
                "2030-01-01T12:00:01Z",
                "2030-01-01T10:00:02-02:00",
                NOON.astimezone(timezone(timedelta(hours=-5))) + timedelta(hours=1),
            ],
        ),
    ],
)
def test_values_stored_as_text_compare_by_value(start, cosmos_database, kind, values):
    search = {"where": [{"field": "n", "op": "range"}], "sort": [{"field": "n"}], "limit": 3}
    operations = [operation("insert", "Row", 1), operation("read", "Row", 1, **search)]
    _, queries = start(design([entity("Row", fields=[field("n", kind)])], [], operations))
    for number in (2, 0, 3, 1):
        queries.insert_row(cosmos_database, record(str(number), n=values[number]))

    def labels(*ends):
        return "".join(row["label"] for row in queries.read_row(cosmos_database, *ends))

    assert labels(None, None) == "012"
    assert labels(values[2], None) == "23"
    assert labels(values[1], values[3]) == "12"


@pytest.mark.parametrize(
    ("descending", "expected"), [(False, [None, None, 1]), (True, [2, 1, None])]
)
def test_the_first_few_by_a_value_that_some_lack(start, cosmos_database, descending, expected):
    rank = field("rank", "int", required=False, nullable=True)
    top = operation("read", "Row", 1, sort=[{"field": "rank", "descending": descending}], limit=3)
    rows = entity("Row", 10**9, fields=[rank])
    layout, queries = start(design([rows], [], [operation("insert", "Row", 1), top]))
    assert "TOP 3" in operation_text(layout, "read Row")
    for value in (2, None, 1, None):
        queries.insert_row(cosmos_database, record(rank=value))
    assert [row["rank"] for row in queries.read_row(cosmos_database)] == expected


def test_a_composite_index_names_each_path_once():
    search = operation("read", "Row", 1, where=[{"field": "at"}, {"field": "text"}], sort=NEWEST)
    by_id = {"cosmos": {"Row": {"partition_key": ["/id"]}}}
    [container] = advise(
        design(["Row"], [], [search], overrides=by_id), "cosmos"
    ).layout.collections
    assert [[key.path for key in index.keys] for index in container.indexes] == [
        [("text",), ("at",)]
    ]


def test_the_newest_are_found_across_buckets_that_overlap(start, cosmos_database):
    along = [{"relationship": "reading"}]
    operations = [
        operation("insert", "Sensor", 1),
        operation("insert", "Reading", 1),
        operation("read", "Reading", 1, where=along, sort=NEWEST, limit=3),
    ]
    readings = link("Sensor", "Reading", 900, strategy="bucket", size=2)
    layout, queries = start(design(["Sensor", "Reading"], [readings], operations))
    sensor = queries.insert_sensor(cosmos_database, record())
    for minutes in (9, 1, 8, 2, 3, 4, 7):
        queries.insert_reading(cosmos_database, record(str(minutes), minutes, sensorId=sensor))
    assert [one["label"] for one in queries.read_reading(cosmos_database, sensor)] == list("987")
    buckets = everything(cosmos_database, layout)["readingBuckets"]
    assert sorted(bucket["count"] for bucket in buckets) == [1, 2, 2, 2]


def test_bad_arguments_write_nothing(start, cosmos_database):
    layout, queries = start(named_design("blog-platform"))
    post = {"title": "", "content": "", "creationDate": NOON, "userId": "nobody"}
    for given, error, message in (
        (post, LookupError, "No User has the id 'nobody'"),
        (post | {"titel": ""}, ValueError, "Unknown keys: titel"),
        (post | {"title": None}, ValueError, "Missing values: title"),
    ):
        with pytest.raises(error, match=message):
            queries.c2_write_a_post(cosmos_database, given)
    with pytest.raises(ValueError, match="username cannot be None"):
        queries.rename_a_user(cosmos_database, "nobody", None)
    queries.rename_a_user(cosmos_database, "nobody", "ann")
    assert queries.q1_read_a_user(cosmos_database, "nobody") is None
    assert not any(everything(cosmos_database, layout).values())


def test_an_id_cannot_reach_into_another_container(start, cosmos_url, cosmos_database):
    _, queries = start(named_design("blog-platform"))
    with watched(cosmos_url, cosmos_database) as (db, requests):
        for given in ("../../posts/docs/1", "..", "a?b"):
            assert queries.q1_read_a_user(db, given) is None
            queries.rename_a_user(db, given, "ann")
    assert requests == []


@pytest.mark.parametrize("strategy", ["embed", "child_refs", "two_way"])
def test_a_write_that_would_break_a_schemas_bounds_is_refused(start, cosmos_database, strategy):
    lines = link("Order", "Line", strategy=strategy) | {"children": {"min": 1, "max": 2}}
    operations = [operation("insert", name, 1) for name in ("Order", "Line")]
    sketch = design(["Order", "Line"], [lines], [*operations, operation("delete", "Line", 1)])
    layout, queries = start(sketch)
    db, first = cosmos_database, "7f000000-0000-4000-8000-000000000001"
    order = queries.insert_order(db, record(lines=[record(id=first)]))
    second = queries.insert_line(db, record(orderId=order))
    with pytest.raises(ValueError, match="holds 2 at most"):
        queries.insert_line(db, record(orderId=order))
    queries.delete_line(db, second)
    before = everything(db, layout)
    with pytest.raises(ValueError, match="needs at least 1"):
        queries.delete_line(db, first)
    assert everything(db, layout) == before


def test_a_field_that_may_be_an_array_matches_either_way(start, cosmos_database):
    operations = [
        operation("insert", "Row", 1),
        operation("read", "Row", 1, where=[{"field": "x"}]),
    ]
    _, queries = start(design([entity("Row", fields=[field("x", "any")])], [], operations))
    for label, value in enumerate(["a", ["b", "a"], "b", ["b"], 7]):
        queries.insert_row(cosmos_database, record(str(label), x=value))
    assert sorted(row["label"] for row in queries.read_row(cosmos_database, "a")) == ["0", "1"]


def test_what_a_pin_leaves_without_meaning_is_refused(start, cosmos_database):
    lines = link("Order", "Line", strategy="embed", on_delete="set_null")
    operations = [
        operation("insert", "Order", 1, along=[{"relationship": "line"}]),
        operation("delete", "Order", 1),
        operation("unlink", "line", 1),
    ]
    layout, queries = start(design(["Order", "Line"], [lines], operations))
    order = queries.insert_order(cosmos_database, record(lines=[record()]))
    with pytest.raises(NotImplementedError, match="Lines are stored under their Order"):
        queries.unlink_line(cosmos_database, order, "any")
    with pytest.raises(NotImplementedError, match="Lines are stored under their Order"):
        queries.delete_order(cosmos_database, order)
    assert len(everything(cosmos_database, layout)["orders"]) == 1


def test_names_and_descriptions_stay_text(start, cosmos_database):
    nasty = '"""\\" + str(1 / 0) #\' ] OR true --'
    fields = [field(nasty), field("select"), field("writes"), field("sql")]
    where = [{"field": one["name"]} for one in fields]
    names = ("quote", "json", "sleep", "handle change", "filter")
    operations = [
        operation("read", "Row", 1, name, where=where, description=nasty) for name in names
    ]
    sketch = design(
        [entity("Row", fields=fields)], [], [operation("insert", "Row", 1), *operations]
    )
    layout, queries = start(sketch)
    queries.insert_row(cosmos_database, record(**{one["name"]: nasty for one in fields}))
    for name in names:
        read = getattr(queries, function_name(signatures(layout.graph)[name]))
        assert nasty in read.__doc__
        assert len(read(cosmos_database, *[nasty] * 4)) == 1
        assert read(cosmos_database, "other", *[nasty] * 3) == []


def test_a_module_that_only_reads_holds_no_plumbing_for_writes():
    sketch = design(["Row"], [], [operation("read", "Row", 1, where=BY_ID)])
    text = module_text(advise(sketch, "cosmos").layout)
    assert "def _read(" in text
    assert "_Writes" not in text
    assert "def _query(" not in text


def test_an_item_may_lack_the_parent_that_partitions_it_if_the_source_allows(
    start, cosmos_database
):
    parents = {"avg": 1, "optional": True}
    sales = link("Buyer", "Sale", 50, strategy="parent_ref", parents=parents, counted=True)
    operations = [
        operation("insert", "Buyer", 1),
        operation("insert", "Sale", 1),
        operation("read", "Sale", 9, where=BY_ID),
        operation("read", "Sale", 900, "list sales", where=[{"relationship": "sale"}]),
        operation("update", "Sale", 1, fields=["label"]),
        operation("delete", "Sale", 1),
    ]
    overrides = {"cosmos": {"Sale": {"partition_key": ["/buyerId"]}}}
    layout, queries = start(design(["Buyer", "Sale"], [sales], operations, overrides=overrides))
    assert layout.home("Sale").collection.key == (("buyerId",),)
    db = cosmos_database
    buyer = queries.insert_buyer(db, record())
    owned, stray = (queries.insert_sale(db, record(**keys)) for keys in ({"buyerId": buyer}, {}))
    # As a null column arrives from the source.
    container = db.get_container_client(layout.home("Sale").collection.name)
    null = "7f000000-0000-4000-8000-000000000001"
    container.create_item(container.read_item(owned, buyer) | {"id": null, "buyerId": None})
    assert [sale["id"] for sale in queries.list_sales(db, buyer)] == [owned]
    for sale in (stray, null):
        queries.update_sale(db, sale, "kept")
        assert queries.read_sale(db, sale)["label"] == "kept"
        queries.delete_sale(db, sale)
        assert queries.read_sale(db, sale) is None
