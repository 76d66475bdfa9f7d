"""The design of a script, and of each dump of it, is what the real database says it holds."""

from functools import cache
from pathlib import Path

import pytest

from tests.importers import engines
from tests.importers.support import entities, fields, imported, notes
from tests.importers.test_sql import POSTGRESQL_SHOP, assert_is_the_shop

LABELS = {"postgresql": "PostgreSQL", "mariadb": "MySQL", "sqlite": "SQLite"}
DUMPS = {
    "postgresql": [
        "",
        "--clean",
        "--clean --if-exists --create",
        "--inserts",
        "--column-inserts --quote-all-identifiers --no-owner",
        "--rows-per-insert=2 --on-conflict-do-nothing --load-via-partition-root",
        "--schema-only",
    ],
    "mariadb": [
        "",
        "--compact --hex-blob",
        "--skip-extended-insert --complete-insert --skip-quote-names",
        "--add-drop-database --replace --single-transaction --databases",
        "--skip-opt --insert-ignore",
        "--no-data",
    ],
    "sqlite": [".dump", ".dump --preserve-rowids --newlines", ".schema", ".schema --indent"],
}
WITHOUT_ROWS = ("--schema-only", "--no-data", ".schema")


@pytest.fixture(scope="module")
def postgresql():
    with engines.postgresql() as engine:
        yield engine


@pytest.fixture(scope="module")
def mariadb():
    with engines.mariadb() as engine:
        yield engine


@pytest.fixture(scope="module")
def sqlite():
    with engines.sqlite() as engine:
        yield engine


def history(name):
    return (Path(__file__).parent / "histories" / f"{name}.sql").read_text()


@cache
def loaded(engine, name):
    database = engine.create(history(name))
    return database, engine.catalog(database)


@pytest.mark.parametrize(
    ("name", "flags"), [(name, flags) for name in DUMPS for flags in [None, *DUMPS[name]]]
)
def test_the_design_equals_the_catalog(request, name, flags):
    """Without flags, the script itself is imported."""
    engine = request.getfixturevalue(name)
    database, catalog = loaded(engine, name)
    result = imported(history(name) if flags is None else engine.dump(database, flags.split()))
    missing, extra = engines.differences(result, catalog)
    if flags and flags.startswith(WITHOUT_ROWS):
        missing, extra = ([f for f in facts if f[1] != "rows"] for facts in (missing, extra))
    assert len(catalog) >= 7
    assert (missing, extra, notes(result, "skipped")) == ([], [], [])
    assert result.report.understood[0].text.startswith(LABELS[name])


def test_a_dump_in_sections_may_come_in_any_order(postgresql):
    database, catalog = loaded(postgresql, "postgresql")
    sections = enumerate(["post-data", "data", "pre-data"])
    files = {f"{n}.sql": postgresql.dump(database, [f"--section={part}"]) for n, part in sections}
    assert engines.differences(imported(files), catalog) == ([], [])


@pytest.mark.parametrize("flags", [["--clean", "--create"], ["--column-inserts"]])
def test_lengths_defaults_checks_and_comments_come_through_pg_dump(postgresql, flags):
    result = imported(postgresql.dump(postgresql.create(POSTGRESQL_SHOP), flags))
    assert_is_the_shop(result, "PostgreSQL")
    customer = fields(entities(result)["Customer"])
    assert customer["size"]["enum"] == ["S", "XL"]
    assert (customer["age"]["min"], customer["age"]["max"]) == (-1, 150)
    assert (customer["tags"]["items"], customer["tags"]["default"]) == ({"type": "string"}, [])
