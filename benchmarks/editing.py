"""How the web app scales: `python -m benchmarks.editing [GENERATOR]`.

GENERATOR prints a design of the size that it is given; by default ../shared/tools/large-design.
Times are this process's CPU time, so Graphviz's own layout, in its worker, is left out.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import cache, partial
from itertools import pairwise
from pathlib import Path
from statistics import median
from typing import Any

from designer.design import edits
from designer.design.file import read_design, write_design
from designer.design.model import Design

GENERATOR = Path(__file__).resolve().parents[2] / "shared" / "tools" / "large-design"
PAGES = ("model", "picture", "operations", "advice", "export")


@cache
def _design(generator: Path, entities: int) -> Design:
    command = [sys.executable, str(generator), str(entities)]
    return read_design(subprocess.run(command, capture_output=True, check=True).stdout)


def _seconds(request: Callable[[], Any]) -> float:
    start = time.process_time()
    response = request()
    assert response.status_code == 200, response.text
    return time.process_time() - start


class _App:
    def __init__(self, generator: Path) -> None:
        import django
        from django.core.management import call_command
        from django.test import Client

        django.setup()
        from designer.web import store
        from designer.web.signin.links import owner

        call_command("migrate", verbosity=0)
        self.generator, self.store, self.user = generator, store, owner()
        self.client = Client(headers={"Host": "localhost"})
        self.client.force_login(self.user)

    def create(self, entities: int) -> Any:
        return self.store.create(self.user, _design(self.generator, entities))

    def saving(self, entities: int, key: str) -> float:
        """One input of a field of the middle entity, through the whole of Django."""
        project = self.create(entities)
        field = self.store.design_at(project).entities[entities // 2].fields[0]
        url = f"{project.get_absolute_url()}save/?form=field&element={field.id}"
        texts = [getattr(field, key), *(f"text{number}" for number in range(25))]
        return median(
            _seconds(partial(self.client.post, url, {key: new, f"was-{key}": f'"{old}"'}))
            for old, new in pairwise(texts)
        )

    def storage(self) -> float:
        """The growth of the database file over 1,000 edits, in design files."""
        from django.db import connection

        def size() -> int:
            with connection.cursor() as cursor:
                cursor.execute(
                    "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
                )
                return int(cursor.fetchone()[0])

        def describe(design: Design, number: int) -> tuple[Design, str]:
            field = design.entities[number % 300].fields[0].id or ""
            return edits.update(design, field, description=f"Note {number}"), "Described a field"

        before, project = size(), self.create(300)
        for number in range(1000):
            self.store.edit(project, self.user, partial(describe, number=number))
        return (size() - before) / len(write_design(_design(self.generator, 300)).encode())

    def page(self, entities: int, route: str) -> float:
        """With nothing cached for the design, so advice is worked out afresh."""
        from django.urls import reverse

        return _seconds(partial(self.client.get, reverse(route, args=[self.create(entities).key])))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ.pop("DATABASE_URL", None)
        os.environ.update(NESTWISE_DATA=folder, DJANGO_SETTINGS_MODULE="designer.settings")
        app = _App(Path(sys.argv[1]) if sys.argv[1:] else GENERATOR)
        for label, key in (("Saving a field", "description"), ("Renaming a field", "name")):
            small, large = app.saving(10, key), app.saving(300, key)
            print(f"{label}, 300 entities against 10: {large / small:.1f}× ({large * 1000:.0f} ms)")
        print(f"1,000 edits at 300 entities against one design file: {app.storage():.1f}×")
        for route in PAGES:
            app.page(10, route)
            small, large = app.page(100, route), app.page(1000, route)
            print(
                f"Page “{route}”, 1,000 entities against 100: {large / small:.1f}× ({large:.2f} s)"
            )


if __name__ == "__main__":
    main()
