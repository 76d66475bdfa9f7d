# ruff: noqa: E501
import pytest

from designer.importers.sql.migrations import plan_files


@pytest.mark.parametrize(
    ("read", "left_out"),
    [
        ("0_init/migration.sql 20240101120000_a/migration.sql 20240202_b/migration.sql", "migration_lock.toml"),
        ("00000000000000_setup/up.sql 20150924101010_a/up.sql 2019-01-14-171611_b/up.sql", "20150924101010_a/down.sql 20150924101010_a/metadata.toml"),
        ("9_a.up.sql 10_b.up.sql.gz", "9_a.down.sql 10_b.down.sql.gz"),
        ("1_thumbs_down.sql 2_b_up.sql 3_c.sql", "2_b_down.sql 3_c.rollback.sql"),
        ("V1__a.sql z/V1_1__b.sql V1.2__c.sql V1.10__d.sql a/V2__e.sql R__views.sql", "U2__e.sql"),
        ("B2__all.sql V3__c.sql", "V1__a.sql V2__b.sql"),
        ("0000_a.sql 0001_b.sql", "meta/_journal.json meta/0000_snapshot.json"),
        ("20250101000000_a/migration.sql", "20250101000000_a/snapshot.json"),
        ("001.do.a.sql", "001.undo.a.sql"),
        ("deploy/a.sql", "revert/a.sql verify/a.sql"),
        ("migrations/20240101000000_a.sql seed.sql", ""),
        ("m/postgres/2_a.sql", "m/mysql/1_a.sql m/sqlite/1_a.sql"),
        ("1_a.postgres.up.sql b.mysql.sql", "1_a.mysql.up.sql"),
        ("1_a.sql 1.1_b.sql 2_c.sql orders.9.json orders.10.json snapshot.json", ""),
        ("down.sql", ""),
    ],
)  # fmt: skip
def test_which_files_are_read_and_in_what_order(read, left_out):
    for reverse in (False, True):
        plan = plan_files(sorted(f"{read} {left_out}".split(), reverse=reverse))
        assert (plan.read, set(plan.left_out)) == (read.split(), set(left_out.split()))


def test_the_chosen_dialect_picks_among_the_folders_for_several_databases():
    assert plan_files(["mysql/1.sql", "postgresql/1.sql"], "mysql").read == ["mysql/1.sql"]
