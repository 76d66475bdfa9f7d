"""The set-up of docs/hosting.md, with the test standing where the proxy would."""

import os
import subprocess
import sys

import pytest

from designer.errors import InputError
from designer.hosting import public_address
from tests.support.browser import serving
from tests.support.person import Person
from tests.support.programs import ROOT

URL = "https://nestwise.example.com"


def test_the_deployment_check_is_clean(tmp_path):
    command = [sys.executable, ROOT / "manage.py", "check", "--deploy", "--fail-level", "WARNING"]
    environment = os.environ | {"NESTWISE_URL": URL, "NESTWISE_DATA": str(tmp_path)}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize(
    "text", ["example.com", "ftp://a", "https://a/b", "https://a:x", "https://"]
)
def test_a_bad_address_is_named(text):
    with pytest.raises(InputError, match="NESTWISE_URL"):
        public_address(text)


@pytest.mark.slow
def test_behind_a_proxy_limits_count_each_visitor_apart(tmp_path):
    with serving(tmp_path, NESTWISE_URL=f"{URL}/") as app:
        assert app.link.startswith(f"{URL}/enter/")
        plain = Person(app.url).get("/sign-in/", allow_redirects=False)
        assert plain.headers["Location"] == f"{URL}/sign-in/"

        def attempt(forwarded, username):
            headers = {"X-Forwarded-Proto": "https", "X-Forwarded-For": forwarded, "Origin": URL}
            person = Person(app.url, **headers)
            assert "max-age" in person.get("/sign-in/").headers["Strict-Transport-Security"]
            for cookie in person.session.cookies:
                assert cookie.secure
                cookie.secure = False
            return person.post("/sign-in/", {"login": username, "password": "wrong"}).text

        # What a visitor claims comes first in the header; the proxy adds what it saw.
        answers = [attempt(f"198.51.100.{n}, 192.0.2.1", f"user{n}") for n in range(11)]
        assert ["Too many failed" in answer for answer in answers] == [False] * 10 + [True]
        assert "not correct" in attempt("192.0.2.2", "user0")
