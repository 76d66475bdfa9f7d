"""An installed Nestwise works away from the checkout, with its templates, files and examples."""

import os
import re
import shutil
import subprocess
import sys
from http.cookiejar import CookieJar
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

import pytest

from tests.support.browser import serving
from tests.support.programs import ROOT, program


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A git repository of what the package is made from, as it stands in the working tree."""
    folder = tmp_path_factory.mktemp("source")
    for name in ("designer", "templates", "static"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, folder)
    git = (program("git"), "-c", "user.name=Test", "-c", "user.email=test@example.com")
    for words in (("init",), ("add", "."), ("commit", "--no-gpg-sign", "-m", "Package")):
        run(*git, *words, cwd=folder)
    return folder


def built_wheel(source, into):
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", into, source)
    return next(into.glob("*.whl"))


@pytest.mark.parametrize("way", ["wheel", "git"])
def test_the_installed_command_serves_the_app(source, tmp_path, way):
    package = built_wheel(source, tmp_path) if way == "wheel" else f"git+{source.as_uri()}"
    site = tmp_path / "site"
    offline = ("--no-deps", "--no-index", "--no-build-isolation", "--no-compile")
    run(sys.executable, "-m", "pip", "install", *offline, "--target", site, package)
    installed = {"PYTHONPATH": str(site)}
    where = "import designer; print(designer.__file__)"
    assert str(site) in run(sys.executable, "-c", where, env=os.environ | installed, cwd=tmp_path)

    with serving(tmp_path, command=[site / "bin" / "nestwise"], **installed) as app:
        browser = build_opener(ProxyHandler({}), HTTPCookieProcessor(CookieJar()))

        def fetch(address, **form):
            with browser.open(address, urlencode(form).encode() if form else None) as response:
                return response.url, response.read().decode()

        token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', fetch(app.link)[1])[1]
        address, page = fetch(f"{app.url}/example/", example="shop", csrfmiddlewaretoken=token)
        assets = re.findall(r'"(/static/[^"]+)"', page)
        assert len(assets) > 5
        assert all(fetch(app.url + asset)[1] for asset in assets)
        assert "<svg" in fetch(f"{address}picture/")[1]
    assert {"secret-key", "nestwise.sqlite3"} <= {path.name for path in app.data.iterdir()}
    assert not list(site.rglob("*.sqlite3"))
