"""Who goes next, and what a real server does with downloads that nobody waits for."""

import re
import select
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from queue import Queue
from threading import Event

import pytest

from designer import limits, stopping
from designer.diagram.engine import Pool
from designer.web import turns
from tests.support.browser import app  # noqa: F401
from tests.support.person import Person
from tests.web.team.test_access import routes

LANE = turns.Lane("downloads", each=2, in_all=3, waiting=2)


@pytest.fixture
def ask_turn():
    """Each call returns once its request runs or waits, with an event that ends the request."""
    line, ends = turns.Turns(), []

    def asked(caller):
        placed, end = Event(), Event()

        @contextmanager
        def step_aside():
            placed.set()
            yield

        def request():
            with line.taken(LANE, caller, step_aside):
                asked.started.put(caller)
                placed.set()
                end.wait()

        ends.append(end)
        pool.submit(request)
        assert placed.wait(60)
        return end

    asked.started, asked.line = Queue(), line
    with ThreadPoolExecutor(10) as pool:
        yield asked
        for end in ends:
            end.set()


def test_a_newcomer_goes_before_whoever_has_asked_for_most(ask_turn):
    first, _, _, _, second, _ = map(ask_turn, "aaaabc")
    assert list(ask_turn.started.queue) == list("aab")
    with pytest.raises(turns.Busy, match="Too many downloads"), ask_turn.line.taken(LANE, "a"):
        pass
    first.set()
    assert [ask_turn.started.get(timeout=60) for _ in range(4)] == list("aabc")
    second.set()
    assert ask_turn.started.get(timeout=60) == "a"


def test_a_wait_that_ends_badly_gives_up_its_place(ask_turn, monkeypatch):
    ask_turn("a"), ask_turn("a")
    monkeypatch.setattr(limits, "WAITING_SECONDS", 0.01)
    for _ in range(LANE.waiting + 1):
        with pytest.raises(turns.Busy, match="still busy"), ask_turn.line.taken(LANE, "a"):
            pass
        gone = stopping.when(lambda: True)
        with pytest.raises(stopping.Abandoned), gone, ask_turn.line.taken(LANE, "a"):
            pass


def test_the_heavy_routes_exist_and_leave_room_for_saves():
    assert turns.HEAVY.keys() <= {name for name, _, _ in routes()}
    heavy = sum(lane.in_all for lane in set(turns.HEAVY.values()))
    assert heavy + turns.QUICK.each <= limits.REQUESTS_AT_ONCE


def test_graphviz_is_stopped_when_its_caller_has_gone():
    edges = "".join(f"{a}->{b};" for a in range(120) for b in range(a))
    pool = Pool(heavy=1)
    with pytest.raises(stopping.Abandoned), stopping.when(lambda: True):
        pool.draw(f"digraph{{{edges}}}", "svg", heavy=True)
    assert b"<svg" in pool.draw("digraph{a}", "svg", heavy=True)
    pool.close()


@pytest.fixture(scope="module")
def shop(app):  # noqa: F811
    """The owner, the address of a design, and a way to make a holder of its one read-only link."""
    owner = Person(app.url)
    owner.get(app.link.removeprefix(app.url))
    at = owner.post("/example/", {"example": "shop"}).url.removeprefix(app.url)
    link = re.search(r'(/s/[^"]+)"', owner.post(f"{at}share/link/", {"days": "1"}).text)[1]

    def guest():
        person = Person(app.url)
        person.get(link)
        return person

    return owner, at, guest


def start(person, path):
    connection = socket.create_connection(("127.0.0.1", int(person.url.rpartition(":")[2])))
    cookie = f"nestwise_session={person.session.cookies['nestwise_session']}"
    request = f"GET {path} HTTP/1.1\r\nHost: localhost\r\nCookie: {cookie}\r\n\r\n"
    connection.sendall(request.encode())
    return connection


def test_downloads_through_one_link_hold_up_nobody_and_end_when_abandoned(shop, app):  # noqa: F811
    owner, at, guest = shop
    guests = [guest() for _ in range(limits.FILES_AT_ONCE + limits.FILES_WAITING + 2)]
    with ExitStack() as abandon:
        large = f"{at}export/zip/?samples=50000"
        downloads = [abandon.enter_context(start(each, large)) for each in guests]
        for _ in range(2):
            refused = select.select(downloads, [], [], 120)[0][0]
            assert refused.recv(12) == b"HTTP/1.1 429"
            downloads.remove(refused)
        assert "Too many downloads" in guests[0].get(f"{at}export/zip/").text
        assert owner.post(f"{at}rename/", {"name": "Saved meanwhile"}).ok
        assert owner.get(f"{at}export/zip/").content.startswith(b"PK")
        assert "Saved meanwhile" in guests[0].get(at).text
        assert select.select(downloads, [], [], 0)[0] == []
        # Half closed, so that the test can still read how each one ended.
        for download in downloads:
            download.shutdown(socket.SHUT_WR)
        assert {download.recv(12) for download in downloads} == {b"HTTP/1.1 499"}
    assert guests[0].get(f"{at}export/zip/").content.startswith(b"PK")
    assert "Traceback" not in app.log.read_text()


def test_a_class_that_opens_one_link_together_is_served(shop):
    owner, at, guest = shop
    pupils = [guest() for _ in range(24)]
    owner.post(f"{at}rename/", {"name": "Nothing cached"})
    paths = [at + path for path in ("", "pulse/", "picture/", "advice/status/")]
    with ExitStack() as closing:
        asked = [closing.enter_context(start(pupil, path)) for pupil in pupils for path in paths]
        assert {each.recv(12) for each in asked} == {b"HTTP/1.1 200"}
