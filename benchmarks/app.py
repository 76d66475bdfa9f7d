"""The web app on a scratch database, asked as a browser asks it, and the designs to ask about."""

import os
import subprocess
import sys
import tempfile
from functools import cache
from importlib import import_module
from typing import Any

from benchmarks.importing import INPUTS, ROOT
from designer.design.file import read_design
from designer.design.model import Design
from designer.importers.reading import import_sources
from designer.importers.streams import Source
from tests.support.forms import Form, Page

TARGETS = ("mongodb", "cosmos")


@cache
def large_design(entities: int) -> Design:
    command = [sys.executable, str(ROOT.parent / "shared/tools/large-design"), str(entities)]
    return read_design(subprocess.check_output(command))


def fineract() -> Design:
    with (INPUTS / "sql" / "fineract.mysql.sql").open("rb") as file:
        return import_sources([Source("fineract.mysql.sql", file)]).design


class Tab:
    """One design, open in its owner's browser."""

    def __init__(self, design: Design, target: str = "mongodb") -> None:
        start()
        from django.test import Client

        from designer.web import store
        from designer.web.signin.links import owner

        self.client = Client(headers={"Host": "localhost"})
        self.client.force_login(owner())
        self.project = store.create(owner(), design.model_copy(update={"target": target}))
        self.address = self.project.get_absolute_url()
        self.design = store.design_at(self.project)
        # The digest of the drawing on the sheet, for a benchmark that keeps one there.
        self.cards = ""

    def get(self, path: str, **query: Any) -> Any:
        """`path` goes on from the design's address."""
        headers = {"Nestwise-Cards": self.cards}
        return _answered(self.client.get(self.address + path, query or None, headers=headers))

    def form(self, slug: str, element: str | None) -> Form:
        return Page(self.get("inspector/", select=element)).form(slug)

    def send(self, form: Form, **typed: str) -> None:
        assert "HX-Trigger" in _answered(form.send(self.client, **typed)), "Nothing was saved."


def _answered(response: Any) -> Any:
    assert response.status_code < 300, response.text
    return response


@cache
def start() -> tempfile.TemporaryDirectory[str]:
    """Django starts once in a process, so the folder lasts until that ends."""
    from django.core.management import call_command

    folder = tempfile.TemporaryDirectory()
    for name in [name for name in os.environ if name.startswith(("NESTWISE_", "DATABASE_URL"))]:
        del os.environ[name]
    os.environ.update(NESTWISE_DATA=folder.name, DJANGO_SETTINGS_MODULE="designer.settings")
    import_module("designer.wsgi")
    call_command("migrate", verbosity=0)
    return folder
