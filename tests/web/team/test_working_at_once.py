"""Eight people edit one design through running servers: one on SQLite, two on PostgreSQL."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from urllib.parse import urlsplit

import pytest
import requests

from designer.design.file import write_design
from tests.support.browser import serving
from tests.support.person import Person
from tests.support.postgres import new_database
from tests.support.small_blog import small_blog

CLIENTS, EDITS = 8, 50
ENTITIES = ("User", "Post", "Comment", "Tag")


class Site:
    def __init__(self, folder, count, environment):
        self.folders = [folder / str(number) for number in range(count)]
        self.environment = {"NESTWISE_SECRET_KEY": "shared by the processes " * 3, **environment}

    @contextmanager
    def running(self):
        """The processes start at the same moment, as a service manager would start them."""
        with ExitStack() as stack, ThreadPoolExecutor() as pool:

            def start(folder):
                folder.mkdir(exist_ok=True)
                return stack.enter_context(serving(folder, **self.environment))

            self.apps = list(pool.map(start, self.folders))
            yield self
            assert not any("Traceback" in app.log.read_text() for app in self.apps)

    def owner(self):
        person = Person(self.apps[0].url)
        person.get(urlsplit(self.apps[0].link).path)
        return person

    def team(self, size):
        """Invites that many editors to a new design, spread over the processes."""
        owner, people = self.owner(), []
        file = {"file": write_design(small_blog())}
        self.design = urlsplit(owner.post("/upload/", files=file).url).path
        self.tag = self.design.split("/")[2]
        for number in range(size):
            dialog = owner.post(f"{self.design}share/invite/", {"role": "editor"}).text
            person = Person(self.apps[number % len(self.apps)].url)
            person.get(re.search(r"/join/[\w-]+/", dialog)[0])
            account = {"username": f"{self.tag}.{number}", "password": "plum tree lantern"}
            assert person.post("/join/", account).url.endswith(self.design)
            people.append(person)
        return people

    def panel(self, element):
        return f"{self.design}inspector/?select={element}"

    def entities(self, person):
        return {each["id"]: each for each in person.get(f"{self.design}file/").json()["entities"]}

    def added_fields(self, person):
        fields = (field for entity in self.entities(person).values() for field in entity["fields"])
        return sorted(field["name"] for field in fields if field["name"].startswith("added"))


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def stopped(request, tmp_path_factory):
    """stopped() is a site with an empty database, yet to be started."""

    def site():
        folder = tmp_path_factory.mktemp("site")
        if request.param == "sqlite":
            return Site(folder, 1, {})
        url = new_database(request.getfixturevalue("postgres_url"))
        return Site(folder, 2, {"DATABASE_URL": url})

    if request.param == "postgresql":
        request.getfixturevalue("postgres_url")
    return site


@pytest.fixture(scope="module")
def site(stopped):
    with stopped().running() as running:
        owner = running.owner()
        running.owner = lambda: owner
        yield running


def add_fields(site, people, acknowledged):
    """Two people to each entity. Each stops when the server is gone."""

    def work(number):
        person = people[number]
        try:
            form = person.form(site.panel(ENTITIES[number % len(ENTITIES)]), "new-field")
            for edit in range(EDITS):
                name = f"added_{number}_{edit}"
                response = person.send(form, name=name)
                assert response.status_code == 200, response.text
                acknowledged(name)
        except (requests.ConnectionError, requests.exceptions.ChunkedEncodingError):
            return

    with ThreadPoolExecutor(CLIENTS) as pool:
        list(pool.map(work, range(CLIENTS)))


@pytest.mark.slow
def test_no_edit_is_lost(site):
    people, names = site.team(CLIENTS), []
    add_fields(site, people, names.append)
    assert len(names) == CLIENTS * EDITS
    assert site.added_fields(people[0]) == site.added_fields(people[1]) == sorted(names)
    assert people[0].get(f"{site.design}pulse/").json()["revision"] == 1 + len(names)


def test_edits_to_one_value_show_both_and_undo_is_ones_own(site):
    ann, bob = site.team(2)
    hers, his = (person.form(site.panel("Post"), "entity") for person in (ann, bob))
    assert ann.send(hers, count="111").status_code == 200
    assert bob.send(his, description="Articles").status_code == 200
    conflict = bob.send(his, count="222")
    assert conflict.status_code == 422
    assert "“111”" in conflict.text
    assert 'value="222"' in conflict.text
    assert site.entities(bob)["Post"]["count"] == 111
    ann.post(f"{site.design}undo/")
    post = site.entities(bob)["Post"]
    assert (post["count"], post["description"]) == (100_000, "Articles")


def test_a_form_sent_to_every_process_at_once_happens_once_and_one_pin_wins(site):
    ann, bob = site.team(2)

    def at_once(path, values, token):
        def send(number):
            person = Person((ann, bob)[number % 2].url)
            person.session.cookies.update(ann.session.cookies)
            headers = {"HX-Request": "true", "Nestwise-Once": token(number)}
            return person.post(site.design + path, values(number), headers=headers).status_code

        with ThreadPoolExecutor(CLIENTS) as pool:
            return sorted(pool.map(send, range(CLIENTS)))

    link = {"parent": "User", "child": "Tag", "kind": "one-to-many"}
    assert at_once("save/?form=new-relationship", lambda _: link, lambda _: "same").count(200) == 1
    assert len(ann.get(f"{site.design}file/").json()["relationships"]) == 4
    pin = 'pin/?element=comments&choice={"strategy":"link"}'
    statuses = at_once(pin, lambda number: {"reason": f"Why {number}", "revision": 2}, str)
    assert statuses == [204] + [409] * (CLIENTS - 1)


def test_the_sign_in_limit_holds_across_processes(site):
    site.team(1)

    def attempt(number, password):
        person = Person(site.apps[number % len(site.apps)].url)
        person.get("/sign-in/")
        return person.post("/sign-in/", {"login": f"{site.tag}.0", "password": password}).text

    assert all("not correct" in attempt(number, "wrong") for number in range(5))
    assert all("Too many failed" in attempt(number, "plum tree lantern") for number in range(2))


@pytest.mark.slow
def test_killing_the_server_loses_no_acknowledged_edit(stopped):
    site, names, turn = stopped(), [], threading.Lock()

    def acknowledged(name):
        with turn:
            names.append(name)
            if len(names) == CLIENTS * EDITS // 4:
                for app in site.apps:
                    app.process.kill()

    with site.running():
        people = site.team(CLIENTS)
        add_fields(site, people, acknowledged)
    assert CLIENTS * EDITS // 4 <= len(names) < CLIENTS * EDITS
    with site.running():
        person = people[0]
        person.url = site.apps[0].url
        stored = site.added_fields(person)
        assert set(stored) >= set(names)
        assert person.get(f"{site.design}pulse/").json()["revision"] == 1 + len(stored)
        assert person.send(person.form(site.panel("Tag"), "new-field"), name="after").ok
