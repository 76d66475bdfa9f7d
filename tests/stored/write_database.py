"""Wrote version-1.sqlite3: `python -m tests.stored.write_database NEW_FILE`. No test runs it.

Never write a stored file again, since its age is the point. Add another beside it.
"""

import sys
from functools import partial
from pathlib import Path

from benchmarks.app import Tab
from designer import edits
from designer.design.file import load_design

NOTES = 204


def main(path):
    tab = Tab(load_design(Path(__file__).with_name("every-key.design.json")), "cosmos")

    from django.contrib.auth.models import User
    from django.contrib.sessions.models import Session
    from django.core.cache import cache
    from django.core.files.uploadedfile import SimpleUploadedFile
    from django.db import connection
    from django.test import Client

    from designer.web import store
    from designer.web.advice.cache import advice_for
    from designer.web.comments.proposals import proposable
    from tests.web.measure.test_results import MARKUP, results_for

    project, clients = tab.project, {"owner": tab.client}
    for role in ("editor", "reviewer", "viewer"):
        user = User.objects.create_user(role)
        project.memberships.create(user=user, role=role)
        clients[role] = Client(headers={"Host": "localhost"})
        clients[role].force_login(user)

    def post(who, route, **values):
        response = clients[who].post(project.get_absolute_url() + route, values)
        assert response.status_code < 400, response.text

    def note(design, number):
        return edits.update(design, "Tag", description=f"Note {number}"), f"Wrote note {number}"

    post("owner", "history/name/", name="First draft")
    editor = User.objects.get(username="editor")
    for number in range(NOTES):
        store.edit(project, editor, partial(note, number=number))
    post("editor", "undo/")
    project.refresh_from_db()
    design = store.design_at(project)
    post(
        "editor", "reviews/ask/", title="Ready", reviewers=User.objects.get(username="reviewer").pk
    )
    post("reviewer", "threads/new/", element="Post.title", body="Is **this** enough, @owner?")
    post("owner", "threads/1/reply/", body="It will do.")
    post("owner", "threads/1/resolve/")
    other = next(iter(proposable(advice_for(design), "tags")))
    post("reviewer", "threads/new/", element="tags", body="Try it this way.", proposal=other)
    post("reviewer", "reviews/1/verdict/", verdict="approved", body="Good to go.", seen=2)
    results = results_for(design).replace(MARKUP.encode(), b"Invented")
    post("owner", "measure/upload/", file=SimpleUploadedFile("results.json", results))

    Session.objects.all().delete()
    cache.clear()
    connection.cursor().execute("PRAGMA page_size = 1024")
    connection.cursor().execute("VACUUM INTO %s", [path])


if __name__ == "__main__":
    main(sys.argv[1])
