"""What the layout makes of a time series' rate, expiry and overrides."""

import pytest

from designer.advice import advise
from tests.support.sketch import design, entity, field, link, operation

DAY = 86400


def series(rate=1, **override):
    more = [field("due", "date"), field("tags", "array", items={"type": "any"}, max_items=3)]
    sketch = design(
        [entity("Device", 1000), entity("Reading", fields=[*more, field("extra", "any")])],
        [link("Device", "Reading", 10, strategy="bucket", time_series=True)],
        [operation("insert", "Reading", rate)],
        overrides={"mongodb": {"Reading": override}},
    )
    advice = advise(sketch)
    errors = [finding.code for finding in advice.findings if finding.severity == "error"]
    return advice.layout.home("Reading").collection, errors


@pytest.mark.parametrize(
    ("rate", "days", "granularity"),
    [(1000, 0, "seconds"), (10, 0, "minutes"), (0.3, 0, "hours"), (0.3, 7, "minutes")],
)
def test_the_granularity_follows_the_rate_and_does_not_delay_expiry(rate, days, granularity):
    collection, errors = series(rate, **({"ttl": {"seconds": days * DAY}} if days else {}))
    assert (collection.granularity, errors) == (granularity, [])


@pytest.mark.parametrize(
    "override",
    [
        {"ttl": {"field": "due", "seconds": 60}},
        {"indexes": [{"fields": ["tags"]}]},
        {"indexes": [{"fields": ["label", "extra"]}]},
        {"shard_key": ["label"]},
    ],
)
def test_what_a_series_cannot_keep_is_left_out_and_reported(override):
    collection, errors = series(**override)
    assert errors == ["bad-override"]
    assert (collection.ttl_seconds, collection.key) == (None, ())
    assert not any(index.by_hand for index in collection.indexes)
