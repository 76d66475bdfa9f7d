"""The ways to pay for Cosmos DB's throughput, and what the deployment files make of each."""

import pytest

from designer.advice import advise
from designer.errors import DesignError
from tests.support.exports import exported, read_json
from tests.support.sketch import BY_ID, design, entity, link, operation


def point_reads(*rates, regions=1, **capacity):
    """A small container for each rate. A point read costs 1 RU."""
    names = [f"E{number}" for number in range(len(rates))]
    reads = [operation("read", n, rate, where=BY_ID) for n, rate in zip(names, rates, strict=True)]
    return design(names, [], reads, target="cosmos", capacity=capacity, prices={"regions": regions})


def by_mode(sketch):
    return {option.mode: option for option in advise(sketch).capacities}


def offers(sketch):
    """The database's options, then each container's."""
    template = read_json(exported(sketch, "cosmos"), "deploy/azuredeploy.json")
    return [resource["properties"].get("options") for resource in template["resources"]]


def test_the_prices_are_microsofts():
    monthly = {mode: one.monthly for mode, one in by_mode(point_reads(1000, 10)).items()}
    assert monthly == pytest.approx(
        {
            "manual": (1200 + 400) * 0.00008 * 730,
            "autoscale": (1200 + 100) * 0.00012 * 730,
            "shared": 1300 * 0.00008 * 730,
            "serverless": 1010 * 3600 * 730 * 0.25e-6,
        },
        abs=0.01,
    )


@pytest.mark.parametrize(
    ("sketch", "cheapest"),
    [
        (point_reads(5, 5), "serverless"),
        (point_reads(50, 50, 50), "shared"),
        (point_reads(3000), "manual"),
        (point_reads(3000, peak_to_average=4), "autoscale"),
        (point_reads(1, regions=2), "autoscale"),
    ],
)
def test_the_cheapest_follows_the_load_and_its_peak(sketch, cheapest):
    assert [mode for mode, one in by_mode(sketch).items() if one.is_cheapest] == [cheapest]


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        ("manual", [None, {"throughput": 2400}, {"throughput": 400}]),
        ("autoscale", [None, *({"autoscaleSettings": {"maxThroughput": n}} for n in (3000, 1000))]),
        ("shared", [{"throughput": 2500}, None, None]),
        ("serverless", [None, None, None]),
    ],
)
def test_the_chosen_one_is_exported_for_the_peak(mode, expected):
    assert offers(point_reads(1000, 10, mode=mode, peak_to_average=2)) == expected


def test_past_25_containers_the_busiest_get_their_own():
    database, *containers = offers(point_reads(1000, *[1] * 25, mode="shared"))
    assert (database, containers) == ({"throughput": 400}, [{"throughput": 1200}, *[None] * 25])


@pytest.mark.parametrize(
    ("keys", "why"), [({"regions": 2}, "one region"), ({"peak_to_average": 6}, "stops at 5,000")]
)
def test_serverless_that_cannot_carry_the_workload_is_an_error(keys, why):
    [finding] = advise(point_reads(1000, mode="serverless", **keys)).findings
    assert (finding.severity, finding.code) == ("error", "capacity-falls-short")
    assert why in finding.message


def test_a_peak_below_the_average_is_refused():
    with pytest.raises(DesignError, match="peak_to_average"):
        point_reads(1, peak_to_average=0.5)


def test_every_partition_is_given_what_the_busiest_needs():
    def throughput(most):
        orders = link("Shop", "Order", 10**6, most, strategy="parent_ref")
        sketch = design(
            [entity("Shop", 1000), entity("Order", 10**9)],
            [orders],
            [operation("insert", "Order", 2000)],
            overrides={"cosmos": {"Order": {"partition_key": "/shopId"}}},
        )
        return offers(sketch)[-1]["throughput"]

    # The largest shop has a twentieth of the orders, on one of 11 partitions.
    assert throughput(5 * 10**7) / throughput(10**6) == pytest.approx(1 + 10 / 20, abs=0.03)
