from designer.advice import advise
from tests.support.sketch import NEWEST, design, entity, field, link, operation

STATUS = field("status", enum=["new", "done"])


def read(name, *where, **keys):
    conditions = [{"field": one} if isinstance(one, str) else one for one in where]
    return operation("read", "Task", 10, name, where=conditions, limit=10, **keys)


def indexes(operations, fields=(STATUS,), **keys):
    advice = advise(design([entity("Task", fields=fields)], [], operations, **keys))
    return {
        ",".join(("-" if key.descending else "") + ".".join(key.path) for key in index.keys): index
        for index in advice.layout.collections[0].indexes
    }


def test_keys_go_equality_sort_range():
    found = indexes([read("r", {"field": "text", "op": "range"}, "status", sort=NEWEST)])
    assert list(found) == ["status,-at,text"]


def test_one_index_serves_its_prefixes_in_any_order_and_its_reverse():
    found = indexes(
        [
            read("both", "status", "label", sort=NEWEST),
            read("oldest", "label", "status", sort=[{"field": "at"}]),
            read("one", "label"),
            read("by id", "id", "text"),
        ]
    )
    assert {keys: set(index.operations) for keys, index in found.items()} == {
        "label,status,-at": {"both", "oldest", "one"}
    }


def test_mixed_sort_directions_need_their_own_index():
    mixed = [{"field": "label"}, {"field": "at", "descending": True}]
    found = indexes(
        [read("mixed", sort=mixed), read("plain", sort=[{"field": "label"}, {"field": "at"}])]
    )
    assert set(found) == {"label,-at", "label,at"}


def test_an_index_never_spans_two_arrays():
    arrays = [
        field(name, "array", items={"type": "string"}, max_items=5) for name in ("tags", "owners")
    ]
    assert list(indexes([read("r", "tags", "owners", "label")], arrays)) == ["tags,label"]


def test_an_optional_unique_field_is_partial_and_still_serves_a_search():
    [index] = indexes([read("r", "email")], [field("email", unique=True, required=False)]).values()
    assert (index.unique, index.if_present, index.operations) == (True, (("email",),), ("r",))


def test_a_nullable_unique_field_needs_a_second_index_to_be_searched():
    sketch = design(
        [entity("Task", fields=[field("email", unique=True, nullable=True)])],
        [],
        [read("r", "email")],
    )
    unique, searching = advise(sketch).layout.collections[0].indexes
    assert (unique.if_typed, unique.operations) == (((("email",), ("string",)),), ())
    assert (searching.unique, searching.operations) == (False, ("r",))


def test_a_backward_link_is_indexed_without_a_workload():
    tasks = (
        advise(design(["Project", "Task"], [link("Project", "Task")]))
        .layout.home("Task")
        .collection
    )
    assert [index.keys[0].path for index in tasks.indexes] == [("projectId",)]


def test_added_indexes_and_a_time_to_live():
    override = {
        "collection": "todo",
        "indexes": [{"fields": ["label", "-at"]}],
        "ttl": {"field": "at", "seconds": 60},
    }
    found = indexes([read("r", "label")], overrides={"mongodb": {"Task": override}})
    assert {keys: index.expire_seconds for keys, index in found.items()} == {
        "at": 60,
        "label,-at": None,
    }


def test_overrides_that_name_nothing_are_errors():
    override = {
        "indexes": [{"fields": ["nope"]}],
        "ttl": {"field": "label", "seconds": 60},
        "shard_key": "nope",
    }
    findings = advise(design(["Task"], overrides={"mongodb": {"Task": override}})).findings
    assert [(finding.severity, finding.code) for finding in findings] == [
        ("error", "bad-override")
    ] * 3


def test_too_many_indexes_and_scans_are_findings():
    fields = [field(f"f{n}") for n in range(20)]
    operations = [read(f"r{n}", f"f{n}") for n in range(20)] + [operation("read", "Task", 1)]
    findings = advise(design([entity("Task", 10**6, fields=fields)], [], operations)).findings
    assert {finding.code for finding in findings} == {"too-many-indexes", "scan"}


def test_cosmos_gets_composite_indexes_and_leaves_out_unsearched_bulk():
    tasks = entity("Task", 10**8, size=900, fields=[STATUS])
    advice = advise(design([tasks], [], [read("r", "status", sort=NEWEST)], target="cosmos"))
    [container] = advice.layout.collections
    assert [[key.path for key in index.keys] for index in container.indexes] == [
        [("status",), ("at",)]
    ]
    assert [key.path for key in container.unindexed] == [("text",)]
