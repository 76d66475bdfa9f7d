import pytest

from designer.design import sentences
from designer.design.fields import Field
from designer.design.graph import Graph
from designer.design.model import Relationship
from tests.support.every_operation import EVERY
from tests.support.sketch import design, operation
from tests.support.small_blog import small_blog

GRAPH = Graph(small_blog())


def test_operations():
    assert [sentences.describe_operation(GRAPH, each) for each in GRAPH.design.operations] == [
        "400 times a second, read a Post by id with its User (name and home.city), "
        "its Tags (label and weight) and its latest 10 Comments.",
        "Once a second, read the first 20 Posts having a Tag found by any of several label values "
        "by links.url and a range of seconds in order of createdAt (only title and kind).",
        "5 times a second, insert a Comment.",
        "Once a second, update title of a Post by id.",
        "Once a second, link a Tag to a Post.",
    ]


SAID = {
    "Browse": "read the Products of one Shop (products) where removed is false, kind is “film” or "
    "“book” and blurb is set, in order of addedAt descending, in pages of 20 (only title).",
    "Suggest": "read the first 10 Products by the start of title where kind is not “film” and "
    "code is not a given value (only title).",
    "Needs care": "read the Products of one Shop (products) where either blurb is missing or "
    "views is below 10 or kind is “boxed” (only code).",
    "Nearby": "read the first 5 Shops by nearness of place to a point.",
    "Show a product": "read a Product by code (only title) with totals of its Sales (the number "
    "as “sold” and the sum of price as “revenue”).",
    "Count a view": "raise views of a Product by id.",
    "Count a visit": "update lastPage, and raise hits of a Visit of one Shop by day, creating it "
    "if there is none.",
    "Best sellers": "total the Sales by a range of soldAt, for each Product: the number as "
    "“sold”, keeping the first 10 in order of sold descending, then Product.",
}


def test_filters_searches_totals_pages_and_upserts():
    said = {one.name: sentences.describe_operation(Graph(EVERY), one) for one in EVERY.operations}
    assert {name: said[name].partition(", ")[2] for name in SAID} == SAID


def test_a_relationship():
    assert sentences.describe_relationship(GRAPH.relationships["tags"]) == (
        "Each Post has at most 20 Tags (typically 3); each Tag has any number of Posts."
    )


@pytest.mark.parametrize(
    ("keys", "sentence"),
    [
        (
            {"type": "string", "max_length": 200, "required": True, "unique": True},
            "“x” is text of at most 200 characters. It is required and unique.",
        ),
        (
            {"type": "array", "max_items": 5, "items": {"type": "int", "min": 0}},
            "“x” is a list of at most 5 whole numbers (at least 0). It is optional.",
        ),
        (
            {"type": ["int", "string"], "nullable": True},
            "“x” is a whole number or text. It is optional, and may be null.",
        ),
    ],
)
def test_fields(keys, sentence):
    assert sentences.describe_field(Field(name="x", **keys)) == sentence


def test_slow_rates_use_longer_periods():
    assert sentences.describe_rate(0.2) == "12 times a minute"
    assert sentences.describe_rate(1 / 86_400) == "once a day"
    assert sentences.describe_rate(2000 / 86_400) == "2,000 times a day"
    assert sentences.describe_rate(1 / 7) == "8.57 times a minute"
    assert sentences.describe_rate(2.5) == "2.5 times a second"


@pytest.mark.parametrize(
    ("name", "title"),
    [
        ("comments", "Post → comments"),
        ("hidden comments", "Post → hidden comments"),
        ("commentPost", "Post → Comments"),
        ("post_comments", "Post → Comments"),
        ("commentPinnedPost", "Post → Comments (pinned post)"),
        ("pinnedComments", "Post → pinnedComments"),
        ("r12", "Post → Comments (r12)"),
    ],
)
def test_a_relationships_title_names_both_ends(name, title):
    link = Relationship(name=name, parent="Post", child="Comment")
    assert sentences.relationship_title(link) == title


def test_a_limit_of_one_is_singular():
    first = operation("read", "Post", 1, limit=1)
    graph = Graph(design(["Post"], [], [first]))
    assert "the first Post" in sentences.describe_operation(graph, graph.design.operations[0])
