"""Walks the whole URL table. A new route fails here until it is guarded, or listed with care."""

import re
from contextlib import contextmanager

import pytest
from django.db import transaction
from django.http import HttpResponse
from django.test import Client
from django.urls import URLResolver, get_resolver, path

from designer.models import Comment, Invitation, Membership, Project, Review, ShareLink, Thread
from designer.web import store
from designer.web.access import Level
from tests.support.small_blog import small_blog

# Reachable signed out. Each is a way in, and shows nothing of a design without its token.
PUBLIC = {
    "enter", "shared", "invitation", "account_signup", "account_login", "account_inactive",
    "account_reset_password", "account_reset_password_done", "account_reset_password_from_key",
    "openid_connect_login", "openid_connect_callback",
}  # fmt: skip
# For any account. Each shows only that person's own things.
PERSONAL = {
    "home", "create", "upload", "copy-example", "import", "import-preview", "import-create",
    "account", "account_logout",
    "account_change_password", "account_set_password", "inbox", "notice", "inbox-read",
}  # fmt: skip
INSTANCE = {"people", "people-invite", "people-revoke", "people-manage"}
# All that someone below an editor may POST to, and all that needs the owner.
POSTS_BELOW_EDIT = {
    "duplicate": Level.VIEW, "share-leave": Level.FOLLOW, "review-verdict": Level.COMMENT,
    "thread-start": Level.COMMENT, "thread-reply": Level.COMMENT, "thread-resolve": Level.COMMENT,
    "comment-change": Level.COMMENT,
}  # fmt: skip
OWNERS_ONLY = {"delete", "undelete", "share-invite", "share-member", "share-link", "share-revoke"}
# The design's own text, and what its members say. A share link may show only the first.
SECRET, TALK = "Quetzal", "Xylophone"


def routes(patterns=None, prefix=""):
    for entry in get_resolver().url_patterns if patterns is None else patterns:
        if isinstance(entry, URLResolver):
            yield from routes(entry.url_patterns, prefix + str(entry.pattern))
        else:
            yield entry.name, prefix + str(entry.pattern), entry.callback


def unguarded(table):
    for name, pattern, view in table:
        if "key>" in pattern and name not in PUBLIC:
            is_guarded = hasattr(view, "needed_level")
        elif getattr(view, "login_required", True):
            is_guarded = name in PERSONAL | INSTANCE
        else:
            is_guarded = name in PUBLIC
        if not is_guarded:
            yield name


def test_every_route_is_guarded():
    assert list(unguarded(routes())) == []
    needs = {name: getattr(view, "needed_level", None) for name, _, view in routes()}
    assert {name for name, level in needs.items() if level == Level.MANAGE} == OWNERS_ONLY


def test_a_new_unguarded_route_is_noticed():
    def bare(request, **arguments):
        return HttpResponse()

    added = [path("d/<slug:key>/x/", bare, name="x"), path("y/<int:pk>/", bare, name="y")]
    assert list(unguarded(routes(added))) == ["x", "y"]


@pytest.fixture
def busy(project, signed_in, reviewer, join, update, ask, at):
    """`project` with something behind every route."""
    update("Post", description=SECRET)
    reviewer.user.first_name = TALK
    reviewer.user.save()
    ask(reviewer, join("sam", "reviewer"), title=TALK)
    reviewer.post(at("reviews/1/verdict/"), {"verdict": "approved", "seen": 1, "body": TALK})
    reviewer.post(at("threads/new/"), {"element": "Post", "body": TALK})
    assert Comment.objects.count() == Review.objects.count() == 1
    return project


def address(pattern, key):
    numbers = {"threads": Thread.objects.get().pk, "comments": Comment.objects.get().pk}
    number = next((pk for word, pk in numbers.items() if f"{word}/<" in pattern), 1)
    filled = re.sub(r"<int:\w+>", str(number), pattern.replace("<slug:key>", key))
    return "/" + re.sub(r"<[\w:]+>", "x", filled) + "?element=Post&select=Post&state=r1"


def state():
    tables = (Project, Membership, Invitation, ShareLink, Review, Thread, Comment)
    return [list(table.objects.order_by("pk").values()) for table in tables]


def visitor(kind, project, join):
    if kind in ("editor", "reviewer", "viewer"):
        return join("walker", kind)
    client = join("walker", None) if kind.startswith("outsider") else Client()
    if kind == "owner":
        client.force_login(project.owner)
    if kind.endswith("with a link"):
        client.get(f"/s/{ShareLink(project=project).issue(None)}/")
    return client


LEVELS = {
    "nobody": 0, "outsider": 0, "nobody with a link": Level.VIEW,
    "outsider with a link": Level.VIEW, "viewer": Level.FOLLOW, "reviewer": Level.COMMENT,
    "editor": Level.EDIT, "owner": Level.MANAGE,
}  # fmt: skip


@pytest.mark.parametrize("past", ["", pytest.param("-v1", marks=pytest.mark.slow)])
@pytest.mark.parametrize("kind", LEVELS)
def test_each_route_of_a_design_as(kind, past, busy, join):
    client, level = visitor(kind, busy, join), LEVELS[kind]
    if past:
        level = Level.FOLLOW if level >= Level.FOLLOW else 0
    is_anonymous = kind.startswith("nobody")
    refusal = 302 if is_anonymous else 403 if level else 404
    before, served = state(), 0
    for name, pattern, view in routes():
        if not hasattr(view, "needed_level"):
            continue
        for method in ("get", "post"):
            with rolled_back():
                response = getattr(client, method)(address(pattern, busy.key + past))
                body, after = response.getvalue(), state()
            status, case = response.status_code, (name, method)
            if status == 405:
                continue
            if name == "undelete":
                assert status == (302 if is_anonymous else 404), case
            elif level < view.needed_level or (is_anonymous and method == "post"):
                assert status == refusal, case
                assert not is_anonymous or response.url.startswith("/sign-in/"), case
                assert SECRET.encode() not in body, case
                assert after == before, case
            else:
                assert status < 500, case
                assert status != 403, case
                served += status == 200
                if method == "get":
                    assert after == before, case
                else:
                    assert view.needed_level >= POSTS_BELOW_EDIT.get(name, Level.EDIT), case
            if level <= Level.VIEW:
                assert not re.search(rf"{TALK}|\b(olive|rita)\b".encode(), body), case
    assert served >= 8 if level else served == 0


@contextmanager
def rolled_back():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


@pytest.mark.parametrize("kind", ["nobody", "nobody with a link", "outsider"])
def test_each_other_route_as(kind, busy, join):
    for name, pattern, view in routes():
        if hasattr(view, "needed_level") or name == "account_logout":
            continue
        for method in ("get", "post"):
            with rolled_back():
                response = getattr(visitor(kind, busy, join), method)(address(pattern, ""))
            assert response.status_code < 500, name
            assert not re.search(f"{SECRET}|{TALK}|{busy.key}", response.text), name
            if kind != "outsider" and name not in PUBLIC:
                assert response.url.startswith("/sign-in/"), name
            elif name in INSTANCE:
                assert response.status_code in (403, 405), name


def test_a_number_from_another_design_reaches_nothing(busy, join):
    outsider = join("mallory", None)
    own = store.create(outsider.user, small_blog())
    before = state()
    for _, pattern, view in routes():
        if hasattr(view, "needed_level") and "<int:" in pattern:
            data = {"body": "x", "delete": "1", "verdict": "approved", "seen": 1}
            assert outsider.post(address(pattern, own.key), data).status_code in (404, 405)
            assert TALK not in outsider.get(address(pattern, own.key)).text
    query = f"/d/{own.key}/discussion/?thread={Thread.objects.get().pk}"
    assert TALK not in outsider.get(query).text
    assert state() == before


KEYS = (
    "name note role user days link invitation title summary reviewers verdict seen body element "
    "proposal action thread review from to state page view as username password email login"
)


@pytest.mark.parametrize(
    "value", ["", "\0", "-1", "9" * 30, "²", "x" * 30_000], ids=lambda value: ascii(value[:3])
)
@pytest.mark.slow
def test_bad_values_get_an_answer_and_never_a_traceback(busy, signed_in, value):
    data = dict.fromkeys(KEYS.split(), value)
    features = ("accounts", "sharing", "history", "reviews", "comments", "live", "signin")
    for name, pattern, view in routes():
        if view.__module__.split(".")[2] in features and name != "account_logout":
            path = address(pattern, busy.key).partition("?")[0]
            with rolled_back():
                assert signed_in.get(path, data).status_code < 500, name
                assert signed_in.post(path, data).status_code < 500, name
