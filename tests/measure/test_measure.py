"""`nestwise measure` on a real MongoDB."""

import json
import signal
import subprocess
import sys
from dataclasses import replace
from threading import Barrier, get_ident

import pytest
from pymongo import MongoClient

from designer.advice import advise
from designer.cli import main
from designer.design.file import write_design
from designer.errors import InputError
from designer.measure.cache import data_to_outgrow
from designer.measure.replay import Player
from designer.measure.report import fingerprint, read_measurement, write_measurement
from designer.measure.run import Budget, measure
from designer.measure.scratch import PREFIX
from tests.advice.test_series import ADD, events
from tests.support.programs import ROOT, free_port, program, server
from tests.support.sketch import BY_ID, design, entity, link, operation

SMALL = Budget(records=200, seconds=0)
SMALL_FLAGS = ["--records", "200", "--seconds", "0"]
CARDS = design(
    [entity("Card", 1000), entity("Phone", 4000)],
    [link("Card", "Phone", 4, 20)],
    [
        operation("read", "Card", 100, "Show", where=BY_ID, along=[{"relationship": "phone"}]),
        operation("insert", "Phone", 1, "Add"),
    ],
)


@pytest.fixture
def cards(tmp_path):
    path = tmp_path / "cards.design.json"
    path.write_text(write_design(CARDS))
    return str(path)


@pytest.fixture
def untouched(mongo, mongo_uri, mongo_database):
    """A URI naming a database with the design's own collection names, which must not change."""
    mongo_database.cards.insert_one({"mine": True})
    lookalike = mongo[f"{PREFIX}of_{mongo_database.name}"]
    lookalike.cards.insert_one({"mine": True})

    def state():
        hashes = [
            database.command("dbHash")["collections"] for database in (mongo_database, lookalike)
        ]
        return mongo.list_database_names(), hashes

    before = state()
    yield f"{mongo_uri}/{mongo_database.name}"
    after = state()
    mongo.drop_database(lookalike)
    assert after == before


@pytest.mark.slow
def test_an_operation_that_a_pin_makes_impossible_is_left_out(mongo_uri):
    [phones] = CARDS.relationships
    detach = CARDS.operations[1].replace(
        name="Detach", kind="unlink", entity=None, relationship="phone"
    )
    pinned = CARDS.replace(
        relationships=(phones.replace(strategy="embed"),), operations=(*CARDS.operations, detach)
    )
    found = measure(pinned, mongo_uri, SMALL)
    assert [one.name for one in found.layouts[0].operations] == ["Show", "Add"]
    assert any("Left out" in note and "“Detach”" in note for note in found.notes)


def test_it_reports_each_layout_beside_the_prediction(cards, untouched, capsys):
    assert main(["measure", cards, "--uri", untouched, "--json", *SMALL_FLAGS]) == 0
    printed = capsys.readouterr()
    embedded, referenced, *_ = read_measurement(printed.out.encode()).layouts
    assert (embedded.recommended, embedded.predicted, embedded.measured) == (True, 1, 1)
    assert referenced.name.startswith("Everything referenced")
    assert referenced.predicted > 1.5
    for layout, requests in ((embedded, 1), (referenced, 2)):
        show = layout.operations[0]
        assert show.effort.requests == show.predicted_effort.requests == requests
        assert 0 < show.median_ms <= show.p95_ms
        assert layout.data_bytes == pytest.approx(layout.predicted_data_bytes, rel=0.1)
    assert embedded.operations[0].effort.documents == 1 < referenced.operations[0].effort.documents
    assert embedded.operations[0].calls == referenced.operations[0].calls
    assert "fits in memory" in json.loads(printed.out)["notes"][0]
    assert "Loading" in printed.err


@pytest.mark.slow
def test_the_alternatives_of_one_relationship_print_as_tables(cards, untouched, capsys):
    assert (
        main(["measure", cards, "--uri", untouched, "--relationship", "phone", *SMALL_FLAGS]) == 0
    )
    printed = capsys.readouterr().out
    assert all(
        text in printed
        for text in ("phone: Card lists the ids", "phone: Ids on both sides", "Median ms")
    )


@pytest.mark.parametrize("stage", ["Loading “Everything", "Replaying"])
def test_an_error_leaves_no_scratch_database(untouched, mongo, stage):
    during = []

    def fail(share, text):
        if text.startswith(stage):
            during.extend(name for name in mongo.list_database_names() if name.startswith(PREFIX))
            raise RuntimeError

    with pytest.raises(RuntimeError):
        measure(CARDS, untouched, SMALL, progress=fail)
    assert len(during) > 1


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.slow
def test_stopping_it_leaves_no_scratch_database(cards, untouched, stop):
    command = [
        sys.executable,
        "manage.py",
        "measure",
        cards,
        "--uri",
        untouched,
        "--records",
        "2000",
    ]
    with subprocess.Popen(command, cwd=ROOT, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if "Everything referenced" in line)
        process.send_signal(stop)
        process.send_signal(stop)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == 130


@pytest.mark.slow
def test_several_clients_make_their_calls_at_once(untouched, monkeypatch):
    # Each of the first calls waits for the other two, which one client would do in vain.
    together, waited, play = Barrier(3, timeout=60), set(), Player.play

    def meeting(player, call, database=None):
        if database is None and len(waited) < 3:
            waited.add(get_ident())
            together.wait()
        return play(player, call, database)

    monkeypatch.setattr(Player, "play", meeting)
    found = measure(CARDS, untouched, replace(SMALL, clients=3))
    assert (found.clients, len(waited)) == (3, 3)
    assert len({layout.operations[0].calls for layout in found.layouts}) == 1
    assert all(one.low <= one.high for one in found.layouts)
    assert any("3 clients" in note for note in found.notes)


@pytest.mark.slow
def test_a_time_series_is_as_small_as_predicted(mongo_uri):
    sketch = events(each=500, hosts=20, usual=[ADD | {"per_second": 2}])
    series, plain, *_ = measure(sketch, mongo_uri, Budget(records=1000, seconds=0)).layouts
    assert series.data_bytes == pytest.approx(series.predicted_data_bytes, rel=0.3)
    assert series.data_bytes < 0.6 * plain.data_bytes


def test_the_cache_of_a_server_that_others_use_is_left_alone(cards, untouched, capsys):
    assert main(["measure", cards, "--uri", untouched, "--outgrow-cache"]) == 2
    message = capsys.readouterr().err
    assert "other database" in message
    assert "--wiredTigerCacheSizeGB" in message
    assert "Loading" not in message


def test_a_cache_too_large_to_outgrow_is_refused_before_any_data_is_made():
    with pytest.raises(InputError, match="the limit is 5,000,000"):
        data_to_outgrow(64 * 2**30, 2, advise(CARDS), seed=1)


@pytest.mark.slow
def test_a_spare_standalone_server_is_measured_past_its_cache(tmp_path):
    port = free_port()
    command = [
        program("mongod"), "--dbpath", tmp_path, "--port", str(port), "--bind_ip", "127.0.0.1",
        "--nounixsocket", "--wiredTigerEngineConfigString", "cache_size=10M",
    ]  # fmt: skip
    large = CARDS.replace(
        entities=(entity("Card", 100, 4000), entity("Phone", 400, 4000)),
        relationships=(CARDS.relationships[0].replace(strategy="two_way"),),
    )
    with server(command, port, tmp_path / "log"), MongoClient("127.0.0.1", port) as client:
        found = measure(large, f"mongodb://127.0.0.1:{port}", replace(SMALL, outgrow_cache=True))
        assert set(client.list_database_names()) <= {"admin", "config", "local"}
    assert sum(layout.data_bytes for layout in found.layouts) > 2 * found.cache_bytes
    assert all(layout.pages_missed > 0.2 for layout in found.layouts)
    assert "Without a transaction in “Your pins”: “Add”." in found.notes
    assert [one.name for one in found.layouts[1].operations] == ["Show", "Add"]


def test_an_unreachable_server_gets_a_message_without_the_password(cards, capsys):
    uri = f"mongodb://me:s3cret@127.0.0.1:{free_port()}/?serverSelectionTimeoutMS=200"
    assert main(["measure", cards, "--uri", uri, *SMALL_FLAGS]) == 2
    message = capsys.readouterr().err
    assert "Cannot measure on MongoDB" in message
    assert "s3cret" not in message


@pytest.mark.slow
def test_missing_rights_get_a_message_and_nothing_is_made(tmp_path):
    port = free_port()
    command = [
        program("mongod"),
        "--dbpath",
        tmp_path,
        "--port",
        str(port),
        "--bind_ip",
        "127.0.0.1",
    ]
    with server([*command, "--nounixsocket", "--auth"], port, tmp_path / "log"):
        with MongoClient("127.0.0.1", port) as client:
            client.admin.command("createUser", "me", pwd="s3cret", roles=["readWriteAnyDatabase"])
        for password, message in (
            ("s3cret", "may not create and drop"),
            ("wr0ng", "Authentication failed"),
        ):
            with pytest.raises(InputError, match=message) as caught:
                measure(CARDS, f"mongodb://me:{password}@127.0.0.1:{port}", SMALL)
            assert password not in str(caught.value)
        with MongoClient("127.0.0.1", port, username="me", password="s3cret") as client:
            assert not [name for name in client.list_database_names() if name.startswith(PREFIX)]


def test_a_report_reads_back_and_knows_its_design(untouched):
    measurement = measure(CARDS, untouched, SMALL)
    assert read_measurement(write_measurement(measurement).encode("utf-16")) == measurement
    assert measurement.fingerprint == fingerprint(CARDS.replace(name="Other", description="x"))
    assert measurement.fingerprint != fingerprint(CARDS.replace(operations=CARDS.operations[:1]))
