"""Agreement with published designs and figures."""

import json

import pytest

from benchmarks.published import blog_platform_figures, case_answers
from designer.advice import advise
from designer.examples import load_example
from designer.layout.model import key_paths
from tests.support.programs import shared


def test_published_relationship_cases():
    answers = list(case_answers(json.loads(shared("cases/relationships.json").read_text())))
    assert sum(answer in accepted for _, answer, accepted in answers) >= 0.8 * len(answers)
    assert sum((answer == "embed") != ("embed" in accepted) for _, answer, accepted in answers) <= 2


def containers(advice):
    return {(key_paths(one), tuple(one.entities)) for one in advice.layout.collections}


def test_cosmicworks_reaches_the_published_containers():
    advice = advise(load_example("cosmicworks"))
    assert containers(advice) == {
        (("/customerId",), ("Customer", "Address", "Password", "Sales order", "Order detail")),
        (("/categoryId",), ("Product",)),
        (("/type",), ("Category", "Tag")),
    }
    assert advice.choices["orders"].counted
    assert advice.choices["category"].copies == (("Category", "name"),)
    assert advice.choices["tags"].copies == (("Tag", "name"),)


def test_the_blog_platform_reaches_the_second_published_version():
    advice = advise(load_example("blog-platform"))
    assert containers(advice) == {
        (("/id",), ("User",)),
        (("/postId",), ("Post", "Comment", "Like")),
    }
    assert [name for name, choice in advice.choices.items() if choice.counted] == [
        "comments",
        "likes",
    ]
    assert [name for name, choice in advice.choices.items() if choice.copies] == [
        "author",
        "commenter",
        "liker",
    ]


@pytest.mark.parametrize("version", ["V1", "V2"])
def test_requests_within_one_partition_are_within_twice_the_measured_units(version):
    for row in blog_platform_figures():
        if row.version == version and not row.fans_out:
            assert 0.5 < row.estimated / row.measured < 2, row
