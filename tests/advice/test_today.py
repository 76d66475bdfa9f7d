"""Today's layout against the advised one, and today's indexes against the workload."""

import json
import random

import bson
import pytest

from designer import edits
from designer.advice import advise, rivals
from designer.advice.summary import advice_data
from designer.advice.today import layout_today
from designer.cli import main
from designer.design.file import design_from_data, load_design, save_design, to_data
from designer.design.identifiers import with_ids
from designer.design.pins import pin
from designer.design.storage import Choice
from tests.importers.support import imported
from tests.support.designs import random_design
from tests.support.programs import ROOT

BLOG = """
CREATE TABLE users (id serial PRIMARY KEY, name varchar(40) NOT NULL, email text UNIQUE, city text);
CREATE TABLE posts (id serial PRIMARY KEY, author_id int NOT NULL REFERENCES users,
    title varchar(80) NOT NULL, slug text, written timestamptz NOT NULL);
CREATE TABLE comments (id serial PRIMARY KEY, post_id int NOT NULL REFERENCES posts,
    body text NOT NULL, written timestamptz NOT NULL);
CREATE TABLE tags (id serial PRIMARY KEY, label varchar(20) NOT NULL);
CREATE TABLE post_tags (post_id int REFERENCES posts, tag_id int REFERENCES tags,
    PRIMARY KEY (post_id, tag_id));
CREATE INDEX by_city ON users (city);
CREATE INDEX ON comments (post_id);
"""
NEWEST = [{"field": "written", "descending": True}]
WORKLOAD = [
    {
        "name": "Show",
        "per_second": 100,
        "entity": "Post",
        "where": [{"field": "id"}],
        "with": [
            {"relationship": "postAuthor", "fields": ["name"]},
            {"relationship": "postTags"},
            {"relationship": "commentPost", "sort": NEWEST, "limit": 5},
        ],
    },
    {"name": "By slug", "per_second": 7, "entity": "Post", "where": [{"field": "slug"}]},
    {"name": "By tag", "entity": "Post", "where": [{"relationship": "postTags"}]},
    {"name": "Sign in", "entity": "User", "where": [{"field": "email"}]},
]


def with_reads(design, reads, **keys):
    operations = [{"kind": "read", **one, **keys} for one in reads]
    return design_from_data(to_data(design) | {"operations": operations})


def blog(more="", **keys):
    return with_reads(imported({"blog.sql": BLOG + more}).design, WORKLOAD, **keys)


def listed(indexes):
    return {(one.collection, *one.fields) for one in indexes}


def test_tables_are_references_and_pairs_whatever_is_pinned():
    design = blog()
    links = tuple(pin(link, Choice(strategy="two_way")) for link in design.relationships)
    today = layout_today(design.replace(relationships=links))
    assert {name: choice.strategy for name, choice in today.choices.items()} == {
        "postAuthor": "parent_ref",
        "commentPost": "parent_ref",
        "postTags": "link",
    }


def test_a_design_that_was_drawn_by_hand_shows_nothing_new():
    advice = advise(load_design(ROOT / "designer/examples/blog.design.json"))
    assert (advice.redesign, advice.index_review) == (None, None)
    assert "today" not in advice_data(advice)
    assert [row.name for row in advice.comparisons] == ["Recommended", "Everything referenced"]


@pytest.mark.parametrize("target", ["mongodb", "cosmos"])
@pytest.mark.parametrize("seed", [0, 1, 4, 5])
def test_each_saving_is_the_difference_between_two_whole_layouts(seed, target):
    design, chance = random_design(seed).replace(target=target), random.Random(seed)
    ways = ["parent_ref", "parent_ref", "embed", "child_refs"]
    links = tuple(link.replace(stored_as=chance.choice(ways)) for link in design.relationships)
    advice = advise(design.replace(relationships=links))
    redesign, layout = advice.redesign, advice.as_today.design
    cost = advise(layout).cost
    assert redesign.cost_today == pytest.approx(cost)
    for change in redesign.changes:
        made = {one.link.name: advice.choices[one.link.name] for one in change.differences}
        layout = rivals.with_choices(layout, made)
        is_last = change is redesign.changes[-1] and not redesign.rest
        before, cost = cost, advice.cost if is_last else advise(layout).cost
        assert 0 < change.saving == pytest.approx(before - cost)
    assert cost - (redesign.rest.saving if redesign.rest else 0) == pytest.approx(advice.cost)


def test_the_comparison_is_the_same_after_an_edit_as_from_nothing():
    design = with_ids(blog())
    advice = advise(design)
    for rate in (0.01, 5000):
        assert advice.redesign.changes
        design = edits.update(design, design.operations[1].id, per_second=rate)
        design = edits.update(design, design.entities[0].id, count=int(rate) + 9)
        advice, cold = advise(design, earlier=advice), advise(design)
        assert (advice.redesign, advice.comparisons) == (cold.redesign, cold.comparisons)


def test_an_array_with_no_limit_must_change_though_it_is_cheap():
    design = design_from_data(
        {
            "format": 2,
            "name": "Chat",
            "entities": [{"name": "Room", "count": 1000}, {"name": "Message"}],
            "relationships": [
                {"name": "said", "parent": "Room", "child": "Message", "stored_as": "embed"}
            ],
        }
    )
    read = {"name": "Show", "entity": "Room", "where": [{"field": "id"}]}
    redesign = advise(with_reads(design, [read | {"with": [{"relationship": "said"}]}])).redesign
    assert "more than today’s" in redesign.headline
    assert (redesign.changes, redesign.rest.saving < 0) == ((), True)
    assert [one.link.name for one in redesign.risks] == ["said"]


def test_indexes_are_checked_by_their_columns_also_after_a_rename():
    design = with_ids(blog())
    slug = next(f for e in design.entities for f in e.fields if f.name == "slug")
    review = advise(edits.update(design, slug.id, name="handle")).index_review
    assert listed(review.missing) == {
        ("posts", "slug"),
        ("post_tags", "tag_id", "post_id"),
        ("comments", "post_id", "-written"),
    }
    assert [one.collection for one in review.missing if not one.scanned] == ["comments"]
    assert [(one.name, one.is_doubtful) for one in review.unused] == [("by_city", True)]


def test_indexes_follow_migrations():
    design = blog(
        """DROP INDEX comments_post_id_idx; CREATE INDEX later ON comments (post_id, body DESC);
        ALTER TABLE comments DROP written; ALTER TABLE comments RENAME body TO written;
        CREATE INDEX ON posts (lower(slug)); CREATE INDEX gone ON post_tags (tag_id);
        ALTER INDEX gone RENAME TO kept; DROP INDEX IF EXISTS gone; ALTER TABLE users DROP city;"""
    )
    assert advise(design).index_review == ([], [], [])


def test_mysql_indexes_its_foreign_keys_and_will_not_drop_those():
    dump = """CREATE TABLE `a` (`id` int PRIMARY KEY) ENGINE=InnoDB;
        CREATE TABLE `b` (`id` int PRIMARY KEY, `x` int, `y` int, `z` int, KEY `y` (`y`), KEY (`z`),
        FOREIGN KEY (`x`) REFERENCES `a` (`id`), FOREIGN KEY (`y`) REFERENCES `a` (`id`));"""
    read = {"name": "By x", "entity": "B", "where": [{"relationship": "bX"}]}
    review = advise(with_reads(imported({"a.sql": dump}).design, [read])).index_review
    assert (review.missing, listed(review.unused)) == ([], {("b", "z")})


def test_only_a_capture_without_gaps_says_that_nothing_uses_an_index():
    design = blog(captured="0", measured_per_second=1)
    assert not advise(design).index_review.unused[0].is_doubtful
    entities = tuple(one.replace(partly_captured=one.name == "User") for one in design.entities)
    [unused] = advise(design.replace(entities=entities)).index_review.unused
    assert unused.is_doubtful
    assert "not covered" in unused.reason
    assert advise(blog(assumed=True)).index_review == ([], [], [])


def test_a_collections_rules_are_never_spare_and_its_indexes_follow_a_rename():
    script = """db.visits.createIndex({token: 1}, {unique: true});
        db.visits.createIndex({at: 1}, {expireAfterSeconds: 60});
        db.visits.createIndex({page: 1}); db.visits.createIndex({agent: -1});
        db.visits.createIndex({ip: 1}, {partialFilterExpression: {agent: {$exists: true}}});"""
    reads = [{"name": n, "entity": "Visit", "where": [{"field": n}]} for n in ("page", "ip")]
    design = with_ids(with_reads(imported({"setup.js": script}).design, reads))
    page = next(field for field in design.entities[0].fields if field.name == "page")
    renamed = edits.carried(design, edits.update(design, page.id, name="path")).design
    review = advise(renamed).index_review
    assert listed(review.unused) == {("visits", "-agent")}
    assert listed(review.missing) == {("visits", "ip")}


def test_a_dump_lists_even_the_indexes_that_a_design_cannot_hold():
    keys = {"_id_": {"_id": 1}, "wild": {"extra.$**": 1}, "hash": {"to": "hashed"}, "n": {"n": 1}}
    metadata = {"indexes": [{"name": name, "key": key} for name, key in keys.items()]}
    rows = b"".join(bson.encode({"_id": n, "to": "a", "n": n, "extra": {"a": n}}) for n in range(9))
    files = {"orders.bson": rows, "orders.metadata.json": json.dumps(metadata)}
    reads = [
        {"name": str(field), "entity": "Order", "where": [{"field": field}]}
        for field in ("to", ["extra", "a"])
    ]
    review = advise(with_reads(imported(files).design, reads)).index_review
    assert (review.missing, listed(review.unused)) == ([], {("orders", "n")})


def test_a_missing_index_saves_more_the_larger_its_collection():
    def saving(count):
        design = with_ids(blog())
        posts = next(one for one in design.entities if one.name == "Post")
        review = advise(edits.update(design, posts.id, count=count)).index_review
        return next(one.saving for one in review.missing if one.fields == ("slug",))

    assert saving(10_000) == pytest.approx(10 * saving(1000)) != 0


def test_an_index_on_a_maps_key_or_under_a_pattern_is_not_spare():
    code = """const mongoose = require("mongoose");
        const user = new mongoose.Schema({github: {}, name: {type: String, index: true}});
        user.index({"github.id": 1}); mongoose.model("User", user);"""
    tests = [{"field": "github"}, {"field": "name", "op": "text"}]
    reads = [{"name": one["field"], "entity": "User", "where": [one]} for one in tests]
    design = with_reads(imported({"user.js": code}).design, reads)
    assert len(design.entities[0].source_indexes) == 2
    assert advise(design).index_review == ([], [], [])


def test_an_export_of_documents_says_nothing_of_indexes():
    rows = [{"_id": n, "to": f"u{n}", "lines": [{"sku": "a", "n": n}]} for n in range(9)]
    read = {"name": "By to", "entity": "Order", "where": [{"field": "to"}]}
    design = with_reads(imported({"orders.json": json.dumps(rows)}).design, [read])
    assert advise(design).index_review == ([], [], ["orders"])


def test_the_command_and_its_json_say_the_same(tmp_path, capsys):
    save_design(blog(), path := tmp_path / "blog.design.json")
    assert main(["advise", str(path), "--no-flips", "--json"]) == 0
    today = json.loads(capsys.readouterr().out)["today"]
    assert main(["advise", str(path), "--no-flips"]) == 0
    text = capsys.readouterr().out
    assert "less than today’s" in today["headline"] == text.splitlines()[2]
    assert f"1. Saves {today['changes'][0]['share']:.1%}" in text
    every = [*today["changes"], *filter(None, [today["other_changes"]])]
    saved = sum(one["saving_per_second"] for one in every)
    assert saved == pytest.approx(today["saving_per_second"], rel=1e-3)
    assert all(one["reason"] in text for one in today["missing_indexes"] + today["unused_indexes"])
