"""A lock holds each collection's indexes and expiry."""

from dataclasses import replace

import pytest
from hypothesis import given, settings

from designer.advice import advise
from designer.design.file import read_design, write_design
from designer.design.identifiers import with_ids
from designer.layout.locks import setup_of
from designer.layout.model import Index, IndexKey
from designer.targets import EXPORT_TARGET_LABELS, get_target
from tests.support.designs import designs
from tests.support.sketch import design, entity, field, link, operation

SEARCH = operation("read", "Note", 5, "Search", where=[{"field": "label"}], sort=[{"field": "at"}])
EXPIRY = {"ttl": {"field": "at", "seconds": 600}}
NOTES = design(
    [entity("Note", fields=[field("code", unique=True, required=False)])],
    operations=[SEARCH],
    overrides={"mongodb": {"Note": EXPIRY}, "cosmos": {"Note": {"ttl": {"seconds": 600}}}},
)


def setups(sketch, target):
    return {one.name: setup_of(one) for one in advise(sketch, target).layout.collections}


def locked(sketch, target="mongodb"):
    return read_design(write_design(advise(sketch, target).locked()).encode())


def as_a_later_release(monkeypatch, target):
    """One that works out other indexes and another expiry."""
    kind = type(get_target(target))
    finish = kind.finish

    def differently(self, collection, needs, documents):
        other = Index((IndexKey(("other",)),), "", expire_seconds=1)
        finished = finish(self, collection, needs, documents)
        return replace(finished, indexes=(other,), unindexed=(), ttl_seconds=1)

    monkeypatch.setattr(kind, "finish", differently)


@pytest.mark.parametrize("target", EXPORT_TARGET_LABELS)
@settings(max_examples=15)
@given(sketch=designs())
def test_a_locked_design_is_set_up_the_same_in_a_later_release(target, sketch):
    held = locked(sketch, get_target(target).name)
    today = setups(held, target)
    if target != "mongodb-ru":
        assert today == setups(sketch, target)
    with pytest.MonkeyPatch.context() as monkeypatch:
        as_a_later_release(monkeypatch, target)
        assert setups(sketch, target) != today
        assert setups(held, target) == today


def test_ids_and_descriptions_do_not_loosen_a_lock(monkeypatch):
    held, today = locked(NOTES), setups(NOTES, "mongodb")
    as_a_later_release(monkeypatch, "mongodb")
    described = held.replace(entities=[held.entities[0].replace(description="A note")])
    assert setups(with_ids(described), "mongodb") == today


def keys(sketch):
    return {i.keys_text: i.expire_seconds for i in advise(sketch).layout.collections[0].indexes}


def test_after_an_edit_locked_indexes_stay_and_the_designs_own_rules_count():
    held = locked(NOTES)
    assert keys(held) == {"code": None, "at": 600, "label, at": None}
    by_text = operation("read", "Note", 5, where=[{"field": "text"}])
    edited = held.replace(operations=[by_text], overrides={})
    assert keys(edited) == {"code": None, "text": None, "label, at": None}
    fields = [one for one in held.entities[0].fields if one.name not in ("label", "code")]
    edited = edited.replace(entities=[held.entities[0].replace(fields=fields)])
    assert keys(edited) == {"text": None}


def test_a_lock_holds_a_partial_filter(monkeypatch):
    def filters(sketch):
        return {index.where_text for index in advise(sketch).layout.collections[0].indexes}

    def search(since):
        where = [{"field": "label"}, {"field": "at", "op": "range", "value": [since, None]}]
        return [operation("read", "Note", 5, where=where)]

    held = locked(design(["Note"], operations=search("2020-01-01")))
    old, new = (f' where at >= "{year}-01-01T00:00:00Z"' for year in (2020, 2021))
    assert filters(held.replace(operations=search("2021-01-01"))) == {old, new}
    as_a_later_release(monkeypatch, "mongodb")
    assert filters(held) == {old}


def test_a_decision_that_is_changed_by_hand_counts():
    held = locked(NOTES)
    lock = held.decisions["mongodb"]
    sharded = {"Note": lock.collections["Note"].replace(key=["text"])}
    edited = held.replace(decisions={"mongodb": lock.replace(collections=sharded)})
    assert advise(edited).layout.collections[0].key == (("text",),)


def test_a_time_series_keeps_no_locked_index_on_what_may_now_be_an_array():
    def series(kind):
        search = [{"relationship": "reading"}, {"field": "value"}]
        return design(
            ["Device", entity("Reading", fields=[field("value", kind)])],
            [link("Device", "Reading", 1000, strategy="bucket", time_series=True)],
            [operation("read", "Reading", 5, where=search)],
        )

    def indexed(sketch):
        return {i.keys_text for one in advise(sketch).layout.collections for i in one.indexes}

    held = locked(series("string"))
    assert indexed(held) == {"deviceId, value"}
    assert indexed(series("any").replace(decisions=held.decisions)) == {"deviceId"}
