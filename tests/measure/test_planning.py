import random
from statistics import fmean

import pytest

from designer.errors import InputError
from designer.examples import load_example
from designer.measure.contenders import contenders
from designer.measure.report import read_measurement
from designer.measure.run import Budget, measure
from designer.measure.statistics import percentile, ratio


def test_the_rivals_are_distinct_and_include_the_users_pins():
    blog = load_example("blog")
    links = (
        link.replace(strategy="link") if link.name == "tags" else link
        for link in blog.relationships
    )
    found = contenders(blog.replace(relationships=tuple(links)))
    assert [one.name for one in found[:4]] == [
        "Recommended",
        "Your pins",
        "Everything referenced",
        "Most embedded",
    ]
    assert [one.advice.choices["tags"].strategy for one in found[:2]] == ["child_refs", "link"]
    for runner_up in found[4:]:
        assert (
            sum(
                runner_up.advice.choices[name] != choice
                for name, choice in found[0].advice.choices.items()
            )
            == 1
        )
    assert len(found) == 6


def test_bad_requests_are_refused_before_connecting():
    with pytest.raises(InputError, match="Did you mean “tags”"):
        contenders(load_example("blog"), "tag")
    with pytest.raises(InputError, match="no workload"):
        measure(load_example("address-book"), "unused")
    with pytest.raises(InputError, match="seconds"):
        Budget(seconds=float("nan"))


@pytest.mark.parametrize(
    "content", [b"", b"[]", b'{"layouts": []}', b'{"layouts": [{"name": 1', b"[" * 10**5]
)
def test_a_file_that_is_no_measurement_gets_a_message(content):
    with pytest.raises(InputError, match="not the output"):
        read_measurement(content)


def timings(seed, slower):
    rng = random.Random(seed)
    pause = [50] * 3
    return {
        "a": [slower * rng.uniform(1, 2) for _ in range(60)] + pause,
        "b": [rng.uniform(1, 2) for _ in range(60)],
    }


def test_a_difference_is_told_from_noise_and_weighted_by_rate():
    rates = {"a": 9, "b": 1}
    assert ratio(timings(1, 1), timings(2, 1), rates).within_noise
    doubled = ratio(timings(1, 2), timings(2, 1), rates)
    assert not doubled.within_noise
    assert doubled.low < 1.9 < doubled.high
    assert ratio(timings(1, 2), timings(2, 1), {"a": 0.001, "b": 1}).within_noise


def test_percentiles_interpolate():
    assert (percentile([4, 1, 2, 3], 0.5), percentile([7], 0.95)) == (2.5, 7)


def test_calls_that_shared_a_turn_are_not_taken_for_independent():
    steady = {"a": [1.0] * 500}
    one_slow_turn = {"a": [1.0] * 400 + [2.0] * 100}
    assert not ratio(one_slow_turn, steady, {"a": 1}, fmean).within_noise
    assert ratio(one_slow_turn, steady, {"a": 1}, fmean, turns=5).within_noise
