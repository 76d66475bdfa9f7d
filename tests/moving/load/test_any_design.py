"""Whatever the design, a load stores its documents, and finds each of its records again."""

from random import Random

import pytest

from designer.advice import advise
from designer.moving.load.destinations.opening import destination
from designer.moving.load.run import load
from designer.records import lines
from designer.samples import sample_data
from designer.targets import EXPORT_TARGET_LABELS
from tests.records.test_staging import feed
from tests.support.designs import random_design
from tests.support.marks import slow_but


def loaded(seed, target, to):
    advice = advise(random_design(seed), target)
    data = sample_data(advice.layout, 5, seed)
    with destination(to, advice) as place:
        report = load(
            advice.layout, lambda staging, _: feed(staging, data, Random(seed)) or [], place
        )
    assert (report.status, report.misfits) == ("loaded", [])
    return advice.layout, data


@pytest.mark.parametrize("target", EXPORT_TARGET_LABELS)
@pytest.mark.parametrize("seed", slow_but(range(100, 108), 100, 101))
def test_into_a_folder(tmp_path, seed, target):
    layout, data = loaded(seed, target, str(tmp_path))
    for collection in layout.collections:
        written = (tmp_path / f"{collection.name}.jsonl").read_text(encoding="utf-8").split("\n")
        assert sorted(written[:-1]) == sorted(lines(layout, data, collection))


@pytest.mark.slow
@pytest.mark.parametrize("seed", [100, 101])
def test_into_mongodb(mongo_uri, mongo_database, seed):
    loaded(seed, "mongodb-ru" if seed % 4 == 0 else "mongodb", f"{mongo_uri}/{mongo_database.name}")
