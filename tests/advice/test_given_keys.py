"""Partition keys that the user gives, against the advice or by mistake."""

import pytest

from designer.advice import advise
from designer.layout.model import key_paths
from tests.support.sketch import design, entity, field, link, operation

FIELDS = [
    field("tenant"),
    field("status", enum=["open", "closed"]),
    field("note", required=False),
    field("owner"),
    field("price", "double"),
    field("lines", "array", items={"type": "object", "fields": [field("sku")]}),
]


def advice_with(*key, more=(), **link_keys):
    def by(name, rate):
        return operation("read", "Ticket", rate, f"By {name}", where=[{"field": name}])

    operations = [
        by("tenant", 200),
        *(by(name, 0.01) for name in ("status", "note", "owner", "at", "price")),
        operation("read", "Ticket", 0.01, "All", limit=5),
        operation("update", "Ticket", 20, "Hand over", fields=["owner"], where=[{"field": "id"}]),
        *more,
    ]
    sketch = design(
        ["Queue", entity("Ticket", 1_000_000, fields=FIELDS)],
        [link("Queue", "Ticket", 100, **link_keys)],
        operations,
        overrides={"cosmos": {"Ticket": {"partition_key": key}}} if key else {},
    )
    return advise(sketch, "cosmos")


def key_of(advice):
    return key_paths(advice.layout.home("Ticket").collection)


def keys(advice):
    return advice.keys(advice.layout.home("Ticket").collection)


def said(advice, code):
    return [finding.message for finding in advice.findings if finding.code == code]


def test_a_key_that_was_ruled_out_keeps_its_warning_once_it_is_picked():
    ruled_out = [key for key in keys(advice_with()) if key.ruled_out and key.can_use]
    assert {key.paths[0] for key in ruled_out} == {"/status", "/note", "/owner", "/at", "/type"}
    for key in ruled_out:
        advice = advice_with(*key.paths)
        assert key_of(advice) == key.paths
        assert [key.ruled_out in text for text in said(advice, "risky-key")] == [True]
        assert key.ruled_out in keys(advice)[0].reasons[0]


@pytest.mark.parametrize("key", [["/tenant"], ["/id"], ["/queueId"], ["/status", "/id"]])
def test_a_sound_key_gets_no_finding(key):
    advice = advice_with(*key)
    assert key_of(advice) == tuple(key)
    assert not said(advice, "risky-key") + said(advice, "bad-override")


@pytest.mark.parametrize(
    ("key", "given", "why"),
    [
        ("/tennant", {}, "Did you mean “tenant”?"),
        ("/price", {}, "a whole number"),
        ("/lines/sku", {}, "inside an array"),
        ("/queueId", {"more": [operation("link", "ticket", 0.01, "Move")]}, "“Move” changes it"),
        ("/queueId", {"strategy": "child_refs"}, "is pinned"),
    ],
)
def test_a_refused_key_says_why_and_gives_way_to_the_advised_one(key, given, why):
    advice = advice_with(key, **given)
    assert key_of(advice) == key_of(advice_with(**given)) == ("/tenant",)
    assert [why in text for text in said(advice, "bad-override")] == [True]
    assert all(not other.can_use for other in keys(advice) if other.paths == (key,))


def test_a_mistyped_second_level_is_named():
    [text] = said(advice_with("/tenant", "/staus"), "bad-override")
    assert "no “/staus”. Did you mean “status”?" in text
