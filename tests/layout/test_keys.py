from itertools import pairwise

import pytest

from designer.advice import advise
from designer.layout.model import key_paths
from tests.support.sketch import BY_ID, NEWEST, design, entity, field, link, operation


def of(*relationships):
    return [{"relationship": name} for name in relationships]


def codes(advice):
    return {finding.code for finding in advice.findings}


def events(tenants, **keys):
    entities = [entity("Tenant", tenants), entity("User", 10**6), entity("Event", 2 * 10**9, 2500)]
    links = [
        link("Tenant", "Event", 2e9 / tenants, name="tenant"),
        link("User", "Event", 2000, name="user"),
    ]
    operations = [
        operation("read", "Event", 200, "a tenant's", where=of("tenant"), sort=NEWEST, limit=20),
        operation(
            "read", "Event", 20, "a user's", where=of("tenant", "user"), sort=NEWEST, limit=20
        ),
        operation("insert", "Event", 100),
    ]
    return advise(design(entities, links, operations, **{"target": "cosmos"} | keys))


def test_a_partition_that_could_pass_20_gb_gets_a_second_level():
    assert key_paths(events(500).layout.home("Event").collection) == ("/tenantId", "/userId")
    assert key_paths(events(500_000).layout.home("Event").collection) == ("/tenantId",)


def test_keys_are_ranked_by_cost_with_reasons():
    advice = events(500_000)
    ranked = advice.keys(advice.layout.home("Event").collection)
    assert [key.paths for key in ranked] == [("/tenantId",), ("/userId",), ("/id",)]
    assert ranked[0].cost == 1 < ranked[1].cost < ranked[2].cost
    assert "Every partition is asked by “a tenant's”" in " ".join(ranked[1].reasons)


@pytest.mark.parametrize(
    ("key", "paths", "found"),
    [
        ("/tenantId", ("/tenantId",), {"oversized-partition"}),
        (["userId", "id"], ("/userId", "/id"), {"cross-partition"}),
        ("/label", ("/label",), {"cross-partition", "assumed-figure"}),
        ("/nope", ("/tenantId", "/userId"), {"bad-override"}),
    ],
)
def test_an_override_is_honoured_and_its_risks_are_findings(key, paths, found):
    override = {"partition_key": key, "collection": "log", "secondary_indexes": []}
    advice = events(500, overrides={"cosmos": {"Event": override}})
    container = advice.layout.home("Event").collection
    assert (container.name, key_paths(container)) == ("log", paths)
    assert codes(advice) - {"scan"} == found


def test_a_field_with_few_values_needs_a_suffix_and_is_hot_when_forced():
    tasks = entity("Task", 10**6, fields=[field("status", enum=["new", "done"])])
    operations = [
        operation("read", "Task", 50, where=[{"field": "status"}], limit=5),
        operation("insert", "Task", 5000),
    ]
    advice = advise(design([tasks], [], operations, target="cosmos"))
    in_use, *others = advice.keys(advice.layout.collections[0])
    assert in_use.synthetic.of == "/status"
    assert "about 2 values" in others[-1].ruled_out
    forced = advice.design.replace(overrides={"cosmos": {"Task": {"partition_key": "/status"}}})
    assert "hot-partition" in codes(advise(forced))


def test_a_unique_field_is_enforced_only_as_the_partition_key():
    users = entity("User", fields=[field("email", unique=True)])
    by_id, by_email = (
        advise(design([users], [], [operation("read", "User", 5, where=where)], target="cosmos"))
        for where in (BY_ID, [{"field": "email"}])
    )
    assert codes(by_id) == {"unique-not-enforced"}
    assert codes(by_email) == set()
    assert [index.unique for index in by_email.layout.collections[0].indexes] == [True]


@pytest.mark.parametrize(("strategy", "enforced"), [(None, True), ("link", False)])
def test_atomic_children_share_their_parents_partition(strategy, enforced):
    entries = link("Account", "Entry", 1, atomic=True, strategy=strategy)
    advice = advise(design(["Account", "Entry"], [entries], target="cosmos"))
    assert (len(advice.layout.collections) == 1) is enforced
    assert ("atomic-not-enforced" not in codes(advice)) is enforced


def test_sorting_by_what_may_be_a_decimal_is_a_finding_on_cosmos_only():
    cheapest = operation("read", "Item", 1, sort=[{"field": "price"}], limit=5)
    sketch = design([entity("Item", fields=[field("price", ["decimal", "int"])])], [], [cheapest])
    assert not codes(advise(sketch))
    assert "number-as-text" in codes(advise(sketch, "cosmos"))


def test_the_price_follows_the_rates():
    def monthly(**prices):
        return (
            advise(design([entity("Item", 0)], target="cosmos", prices=prices)).estimate[-1].value
        )

    assert monthly() == "$23.36"
    assert monthly(per_100_ru_hour=0.01, regions=2) == "$58.40"


def test_only_a_large_collection_gets_a_shard_key():
    layout = events(500, target="mongodb").layout
    assert layout.home("User").collection.key == ()
    large = layout.home("Event").collection
    assert (large.key, large.hashed) == ((("tenantId",), ("_id",)), True)
    unsearched = advise(design([entity("Log", 10**10)])).layout.collections[0]
    assert (unsearched.key, unsearched.hashed) == ((("_id",),), True)


def test_a_key_field_as_the_partition_key_routes_reads_by_id():
    parts = entity("Part", fields=[field("sku")], key=["sku"])
    override = {"cosmos": {"Part": {"partition_key": "/sku"}}}
    advice = advise(
        design(
            [parts],
            [],
            [operation("read", "Part", 50, where=BY_ID)],
            target="cosmos",
            overrides=override,
        )
    )
    assert (key_paths(advice.layout.collections[0]), advice.operations["read Part"].cost) == (
        ("/sku",),
        1,
    )


def test_guessed_counts_never_call_for_shards():
    names = [f"E{n}" for n in range(12)]
    links = [link(parent, child, None) for parent, child in pairwise(names)]
    collections = advise(design([{"name": name} for name in names], links)).layout.collections
    assert max(one.count for one in collections) == 1_000_000


def searched(fields, *searches, count=2 * 10**9, **keys):
    """A large entity with plain fields, read by each list of them."""
    reads = [
        operation("read", "Log", 100, " and ".join(names), where=[{"field": n} for n in names])
        for names in searches
    ]
    return advise(design([entity("Log", count, 1000, fields)], [], reads, **keys))


@pytest.mark.parametrize(("target", "key"), [("cosmos", "/partitionKey"), ("mongodb", "/_id")])
@pytest.mark.parametrize("day", [field("day", "date"), field("day", format="date")])
def test_a_date_is_never_the_key_alone_even_as_text(target, key, day):
    assert key_paths(searched([day], ["day"], target=target).layout.collections[0]) == (key,)


def test_a_plain_field_of_unknown_spread_gets_a_second_level_or_a_question():
    fields = [field("tenant"), field("user")]
    both = searched(fields, ["tenant"], ["tenant", "user"], target="cosmos")
    alone = searched(fields, ["tenant"], target="cosmos")
    small = searched(fields, ["tenant"], ["tenant", "user"], count=10**6, target="cosmos")
    assert [(key_paths(a.layout.collections[0]), codes(a)) for a in (both, alone, small)] == [
        (("/tenant", "/user"), set()),
        (("/tenant",), {"assumed-figure"}),
        (("/tenant",), set()),
    ]


@pytest.mark.parametrize(("unique", "key"), [(False, ("/path", "/_id")), (True, ("/path",))])
def test_a_text_that_may_repeat_is_not_a_shard_key_alone(unique, key):
    logs = searched([field("path", unique=unique)], ["path"]).layout.collections[0]
    assert (key_paths(logs), logs.hashed) == (key, True)


def test_an_added_unique_index_that_sharding_cannot_enforce_is_a_finding():
    def found(fields):
        override = {"shard_key": ["label"], "indexes": [{"fields": fields, "unique": True}]}
        return codes(searched([], overrides={"mongodb": {"Log": override}}))

    assert (found(["at"]), found(["label", "at"])) == ({"unique-not-enforced"}, set())


def test_a_frequent_search_without_the_shard_key_is_a_finding():
    fields = [field("path"), field("agent")]
    (finding,) = searched(fields, ["path"], ["path", "at"], ["agent"]).findings
    assert (finding.code, str(finding.place)) == ("cross-partition", "operation “agent”")


@pytest.mark.parametrize("target", ["mongodb", "cosmos"])
@pytest.mark.parametrize("counted", [False, True])
def test_a_count_of_documents_that_expire_is_a_finding(target, counted):
    sessions = link("User", "Session", strategy="parent_ref", counted=counted)
    overrides = {target: {"Session": {"ttl": {"field": "at", "seconds": 60}}}}
    sketch = design(["User", "Session"], [sessions], target=target, overrides=overrides)
    assert ("expiry-leaves-links" in codes(advise(sketch))) is counted


def test_an_advised_shard_key_keeps_ids_and_pairs_unique():
    def key_of(identity):
        parts = entity("Part", 10**10, fields=[field("sku")], key=identity)
        search = operation("read", "Part", 50, where=[{"field": "label"}])
        return advise(design([parts], [], [search])).layout.collections[0].key

    assert key_of([])[0] == key_of(["label", "sku"])[0] == ("label",)
    assert key_of(["sku"]) == (("_id",),)
    follows = link("User", "Tag", 1000, kind="many-to-many", strategy="link")
    pairs = advise(design([entity("User", 10**9), "Tag"], [follows])).layout.pairs("tag").collection
    assert pairs.key
    assert any(index.unique for index in pairs.indexes)
