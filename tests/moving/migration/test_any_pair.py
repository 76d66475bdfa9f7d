"""Migrating gives the documents that arranging afresh gives, whatever the two layouts."""

import pytest

from tests.moving.migration.pairs import check_busy, check_quiet, random_case
from tests.queries.corners import SUBSETS
from tests.support.designs import random_design


def small_case(seed):
    design = random_design(seed, target="mongodb", max_entities=3, max_relationships=3)
    return random_case(design, seed, renames=True)


def test_every_pair_gets_scripts_and_loses_no_field():
    for seed in range(25):
        migration = random_case(random_design(seed, target="mongodb"), seed, renames=True).migration
        assert "const MIGRATION" in migration.scripts.data("migrate.js")
        assert (migration.obstacles, migration.plan.unanswered) == ((), [])
        assert all(one.startswith(("The ids", "The snapshots")) for one in migration.plan.lost)


# Each takes about 10 seconds, so other seeds are for running by hand.
@pytest.mark.slow
def test_when_both_scripts_are_killed_and_run_again(shell, mongo_database):
    check_quiet(shell, mongo_database, small_case(86), 86, kills=True)


@pytest.mark.slow
def test_with_the_old_and_then_the_new_functions_writing(shell, mongo_database):
    check_busy(shell, mongo_database, random_case(SUBSETS, 6, renames=False), 6)
