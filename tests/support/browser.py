"""A real `nestwise serve` and a real Chromium, for tests that act as a user.

Fixtures: `app` (the running server) and `page` (signed in as the owner, on the home page). Both
Playwright and the server last for one test module, because Playwright's event loop would stop
later tests from using Django's database. So keep browser tests in modules of their own.
"""

import os
import re
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from tests.support.postgres import new_database
from tests.support.programs import ROOT, free_port, node_package, program, server

PATIENCE_MS = 60_000


@dataclass
class App:
    url: str
    link: str
    data: Path
    log: Path
    process: object
    cookies: list = field(default_factory=list)


@contextmanager
def serving(folder, command=(sys.executable, ROOT / "manage.py"), port=None, **environment):
    """Runs the app with its data in `folder`."""
    port, log, data = port or free_port(), folder / "serve.log", folder / "data"
    arguments = [*command, "serve", "--port", str(port), "--data", data, "--no-browser"]
    env = {key: value for key, value in os.environ.items() if key != "DATABASE_URL"} | environment
    with server(arguments, port, log, env=env, cwd=folder) as process:
        while not (link := re.search(r"http\S+/enter/\S+", log.read_text())):
            assert process.poll() is None, log.read_text()
            time.sleep(0.1)
        yield App(f"http://127.0.0.1:{port}", link[0], data, log, process)


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    program("chromium")
    database = os.environ.get("DATABASE_URL")
    environment = {"DATABASE_URL": new_database(database)} if database else {}
    with serving(tmp_path_factory.mktemp("app"), **environment) as running:
        yield running


@pytest.fixture(scope="module")
def chromium():
    from playwright.sync_api import expect, sync_playwright

    path = program("chromium")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path)
        yield browser
        browser.close()


@contextmanager
def visitor(chromium, **options):
    """A page in a browser profile of its own. An error in its console fails the test."""
    context = chromium.new_context(**{"viewport": {"width": 1440, "height": 860}, **options})
    context.set_default_timeout(PATIENCE_MS)
    page = context.new_page()
    page.errors = []
    page.on("pageerror", lambda error: page.errors.append(str(error)))
    page.on("console", lambda line: line.type == "error" and page.errors.append(line.text))
    try:
        yield page
        # Closing a page that is on its way to another can hang Playwright for good.
        page.wait_for_timeout(100)
        page.locator("html").wait_for(state="attached")
        page.wait_for_load_state()
        assert page.errors == []
    finally:
        context.close()


@pytest.fixture
def page(app, chromium):
    with visitor(chromium) as page:
        page.context.add_cookies(app.cookies)
        page.goto(app.url if app.cookies else app.link)
        app.cookies = page.context.cookies()
        yield page


def settle(page):
    """Waits until no request of htmx's is under way."""
    page.wait_for_load_state()
    for _ in range(2):
        page.wait_for_timeout(60)
        page.locator(".htmx-request").first.wait_for(state="detached")


def serious_violations(page):
    """What axe finds serious or critical on the page as it stands."""
    page.evaluate((node_package("axe-core") / "axe.min.js").read_text() + ";0")
    return [
        (violation["id"], [node["html"][:120] for node in violation["nodes"][:3]])
        for violation in page.evaluate("axe.run({preload: false})")["violations"]
        if violation["impact"] in ("serious", "critical")
    ]
