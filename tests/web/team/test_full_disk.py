"""A database with no room to grow, and temporary files on /dev/full."""

import sqlite3
import sys
from pathlib import Path

import pytest
from django.db import OperationalError, connection

from designer.web import store
from designer.web.export import views as export_views
from tests.support.browser import serving
from tests.support.person import Person
from tests.support.programs import ROOT

HTMX = {"HX-Request": "true"}
SERVE_WITHOUT_ROOM = f"""
import runpy, tempfile
tempfile.TemporaryFile = lambda *arguments, **named: open("/dev/full", "w+b")
runpy.run_path({str(ROOT / "manage.py")!r}, run_name="__main__")
"""
needs_dev_full = pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")


@pytest.fixture
def full_database(transactional_db, project, signed_in):
    """PostgreSQL has no quota to set, so a trigger raises its error."""
    cursor = connection.cursor()
    if connection.vendor == "sqlite":
        cursor.execute("VACUUM")
        cursor.execute("PRAGMA max_page_count = 1")
        free = "PRAGMA max_page_count = 1000000000"
    else:
        cursor.execute(
            "CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS "
            "'BEGIN RAISE disk_full; END'; "
            "CREATE TRIGGER no_room BEFORE INSERT ON designer_comment EXECUTE FUNCTION no_room()"
        )
        free = "DROP FUNCTION IF EXISTS no_room CASCADE"
    yield lambda: connection.cursor().execute(free)
    connection.cursor().execute(free)


@pytest.mark.parametrize("headers", [{}, HTMX])
def test_a_full_database_is_named_and_loses_nothing(project, signed_in, full_database, at, headers):
    def comment():
        return signed_in.post(at("threads/new/"), {"body": "x" * 19_000}, headers=headers)

    before, signed_in.raise_request_exception = store.design_at(project), False
    refused = comment()
    assert (refused.status_code, "database is full" in refused.text) == (507, True)
    assert ("<html" in refused.text) == (not headers)
    assert (store.design_at(project), project.threads.count()) == (before, 0)
    full_database()
    assert comment().status_code == 200


def test_a_count_that_cannot_be_stored_is_not_taken_for_too_many_requests(signed_in, at):
    def no_room(execute, sql, *rest):
        if sql.startswith("INSERT"):
            cause = sqlite3.OperationalError()
            cause.sqlite_errorcode = sqlite3.SQLITE_FULL
            raise OperationalError from cause
        return execute(sql, *rest)

    signed_in.raise_request_exception = False
    with connection.execute_wrapper(no_room):
        assert signed_in.post(at("threads/new/"), {"body": "x"}, headers=HTMX).status_code == 507


@needs_dev_full
def test_no_room_for_a_download_is_told_from_other_faults(signed_in, at, monkeypatch):
    signed_in.raise_request_exception = False
    monkeypatch.setattr(export_views, "TemporaryFile", lambda: Path("/dev/full").open("w+b"))  # noqa: SIM115
    assert "temporary files is full" in signed_in.get(at("export/zip/")).text
    monkeypatch.setattr(export_views, "TemporaryFile", Path("/no/such/folder").open)
    assert signed_in.get(at("export/zip/")).status_code == 500


@needs_dev_full
def test_no_room_for_an_upload_is_named(tmp_path):
    with serving(tmp_path, (sys.executable, "-c", SERVE_WITHOUT_ROOM), PYTHONPATH=str(ROOT)) as app:
        owner = Person(app.url)
        owner.get(app.link.removeprefix(app.url))
        refused = owner.post("/import/preview/", files={"files": ("a.sql", b" " * 20_000_000)})
        assert (refused.status_code, "temporary files is full" in refused.text) == (507, True)
        assert owner.post("/new/", {"name": "Still works"}).ok
