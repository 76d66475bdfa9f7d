"""Buckets, native time series, and what cache misses may decide."""

from pathlib import Path
from random import Random

import pytest

from designer.advice import advise
from designer.design.file import load_design
from designer.exports import Export
from designer.targets.mongodb import costs
from designer.targets.mongodb.exports.definitions import create_options
from tests.support.sketch import BY_ID, NEWEST, design, entity, field, link, operation

DESIGNS = Path(__file__).with_name("designs")
OF_ONE = [{"relationship": "event"}]
PAGE = operation("read", "Event", 200, "Page", where=OF_ONE, sort=NEWEST, limit=50)
ADD = operation("insert", "Event", 100, "Add")
KINDS = ["read", "insert", "update", "delete"]
MONTH = {"field": "at", "seconds": 30 * 86400}


def events(
    *more, ttl=MONTH, fields=(), each=5000, size=20, hosts=20_000, usual=(PAGE, ADD), **keys
):
    return design(
        [entity("Host", hosts), entity("Event", hosts * each, size, fields)],
        [link("Host", "Event", each, parents={"min": 1}, **keys)],
        [*usual, *more],
        overrides={"mongodb": {"Event": {"ttl": ttl}}, "cosmos": {"Event": {"ttl": ttl}}},
    )


def test_orders_that_are_updated_and_fetched_are_a_collection():
    advice = advise(load_design(DESIGNS / "orders-bucketed.design.json"))
    assert advice.choices["orders"].strategy == "parent_ref"


@pytest.mark.parametrize(
    "use",
    [
        operation("update", "Event", 0.001, "Use"),
        operation("read", "Event", 0.001, "Use", where=BY_ID),
        operation("read", "Event", 0.001, "Use", where=[{"field": "code", "op": "in"}]),
        operation("update", "Host", 0.001, "Use", along=[{"relationship": "event"}]),
    ],
)
def test_one_rare_use_of_a_single_child_rules_buckets_out(use):
    code = [field("code", unique=True)]
    assert advise(events(ttl=None, fields=code)).choices["event"].strategy == "bucket"
    found = advise(events(use, ttl=None, fields=code)).recommendation("event")
    [buckets] = [one for one in found.alternatives if one.choice.strategy == "bucket"]
    assert "“Use”" in buckets.ruled_out


@pytest.mark.parametrize("rate", [2, 50])
def test_fewer_cache_misses_overrule_no_rule(rate, monkeypatch):
    monkeypatch.setattr(costs, "RATES", costs.RATES._replace(cache_misses=rate))
    scattered = {"ttl": None, "hosts": 10**6, "each": 100, "usual": [ADD, PAGE | {"limit": 10}]}
    assert advise(events(**scattered)).choices["event"].strategy == "bucket"
    found = advise(events(**scattered, concurrent_writers=True))
    [buckets, *_] = (one for one in found.recommendation("event").alternatives if one.cost)
    assert found.choices["event"].strategy == "parent_ref"
    assert buckets.cost < 0.7
    assert "assumed size of cache" in buckets.why_not


def test_a_gain_that_holds_in_memory_still_overrules_one():
    long = PAGE | {"limit": 2000}
    advice = advise(events(ttl=None, usual=(long, ADD), concurrent_writers=True))
    assert advice.choices["event"].strategy == "bucket"


def test_whatever_overrules_a_rule_would_do_so_with_all_the_data_in_memory(monkeypatch):
    rng, overruled = Random(3), 0
    for _ in range(60):
        each, limit = rng.choice([2, 10, 50, 150]), rng.choice([None, 5, 20])
        along = [{"relationship": "event", "sort": NEWEST, "limit": limit}]
        show = operation("read", "Host", 10 ** rng.uniform(0, 3), where=BY_ID, along=along)
        sketch = events(
            ttl=None,
            usual=[show, ADD | {"per_second": 10 ** rng.uniform(-1, 3)}],
            hosts=10 ** rng.randint(5, 9),
            each=each,
            most=rng.choice([None, 2 * each]),
            concurrent_writers=True,
        )
        if advise(sketch).choices["event"].strategy != "parent_ref":
            overruled += 1
            with monkeypatch.context() as patch:
                patch.setattr(costs, "CACHE_BYTES", 1e30)
                assert advise(sketch).choices["event"].strategy != "parent_ref"
    assert overruled


def test_expiring_readings_are_a_time_series_and_priced_as_one():
    iot = load_design(DESIGNS / "iot.design.json")
    advice = advise(iot)
    readings = advice.layout.home("Reading").collection
    assert create_options(Export(advice), readings) == {
        "timeseries": {"timeField": "at", "metaField": "deviceId", "granularity": "minutes"},
        "expireAfterSeconds": 2592000,
    }
    assert "granularity “minutes”" in " ".join(advice.recommendation("readings").reasons)
    plain = advise(iot.replace(relationships=[iot.relationships[0].replace(strategy="parent_ref")]))
    unpacked = plain.layout.home("Reading").collection
    assert readings.size < unpacked.size / 5
    assert readings.index_size < unpacked.index_size / 100
    assert advice.operations["Chart"].cost < plain.operations["Chart"].cost
    assert advice.operations["Latest"].cost > plain.operations["Latest"].cost


def test_a_series_that_is_mostly_read_a_few_at_a_time_gets_a_note():
    def notes(sketch):
        return [one.message for one in advise(sketch).findings if one.code == "costly-series"]

    [note] = notes(events())
    assert "“Page”" in note
    assert notes(events(usual=[ADD, PAGE | {"limit": 5000}])) == []


@pytest.mark.parametrize("target", ["cosmos", "mongodb-ru"])
def test_a_database_without_time_series_gets_plain_documents_that_expire(target):
    for sketch in (events(), advise(events()).locked()):
        home = advise(sketch, target).layout.home("Event")
        assert (home.collection.time_series, home.root.kind) == (None, "entity")
        assert home.collection.buckets is None
    assert not any(one.time_series for one in advise(events(), target).allowed("event"))


@pytest.mark.parametrize(
    "sketch",
    [
        events(),
        events(each=40),
        events(usual=[ADD]),
        events(operation("read", "Event", 1, where=[{"field": "at", "op": "range"}], limit=99)),
        events(operation("delete", "Host", 0.01), on_delete="cascade"),
        events(concurrent_writers=True, separate_permissions=True),
    ],
)
def test_other_workloads_get_one_too(sketch):
    advice = advise(sketch)
    assert advice.choices["event"].time_series
    assert not [one for one in advice.findings if one.severity == "error"]
    assert advise(advice.locked()).choices == advice.choices


@pytest.mark.parametrize(
    ("sketch", "because"),
    [
        (events(operation("update", "Event", 1, "Fix")), "“Fix”"),
        (events(operation("delete", "Event", 1, "Drop")), "“Drop”"),
        (events(operation("read", "Event", 1, "Show", where=BY_ID)), "“Show”"),
        (events(operation("read", "Event", 1, "Seek", where=[{"field": "label"}])), "“Seek”"),
        (events(operation("link", "event", 1, "Move")), "“Move”"),
        (events(operation("insert", "Host", 1, along=[{"relationship": "event"}])), "transaction"),
        (events(atomic=True), "transaction"),
        (events(counted=True), "transaction"),
        (events(fields=[field("code", unique=True)]), "unique"),
        (events(fields=[field("ends", "date")], ttl=MONTH | {"field": "ends"}), "only by “at”"),
        (events(each=3), "only pay from"),
        (events(size=5000), "too large"),
        (events(on_delete="set_null"), "must stay"),
    ],
)
def test_where_one_would_not_do_the_advice_says_why(sketch, because):
    found = advise(sketch).recommendation("event")
    assert not found.choice.time_series
    [offer] = found.offers
    assert because in offer.ruled_out


def test_without_an_expiry_or_a_workload_it_is_only_offered():
    for sketch in (events(ttl=None), events(usual=())):
        found = advise(sketch).recommendation("event")
        assert not found.choice.time_series
        assert [one.can_pin for one in found.offers] == [True]
    assert advise(events(ttl=None)).recommendation("event").offers[0].cost > 0


def test_a_design_locked_as_plain_documents_stays_so():
    plain = advise(events(strategy="parent_ref")).locked()
    locked = plain.replace(relationships=events().relationships)
    advice = advise(locked)
    assert advice.layout.home("Event").collection.time_series is None
    assert "lock-differs" in [one.code for one in advice.findings]


def test_advice_on_an_edit_follows_the_expiry_and_the_rates():
    advice = advise(events(ttl=None))
    for edited in (events(), events(ADD | {"name": "Flood", "per_second": 9000}), events(ttl=None)):
        edited = advice.design.replace(overrides=edited.overrides, operations=edited.operations)
        advice, cold = advise(edited, earlier=advice), advise(edited)
        assert (advice.choices, advice.cost) == (cold.choices, cold.cost)


def test_an_advised_series_can_do_all_that_a_random_workload_asks():
    rng, seen = Random(1), set()
    conditions = [*OF_ONE, *BY_ID, {"field": "label"}, {"field": "at", "op": "range"}]
    for _ in range(100):
        entity, kind = rng.choice(["Host", "Event"]), rng.choice(KINDS)
        keys = {"where": rng.sample(conditions, rng.randint(0, 2))} if kind != "insert" else {}
        use = operation(kind, entity, 1, along=rng.choice([None, OF_ONE]), **keys)
        advice = advise(events(use, on_delete=rng.choice([None, "cascade", "restrict"])))
        seen.add(is_series := advice.choices["event"].time_series)
        refused = [one for one in advice.findings if one.code == "refused-operation"]
        assert not (is_series and refused), use
    assert seen == {True, False}
