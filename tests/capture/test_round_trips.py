"""Real programs on a real MongoDB, and the operations that its log or profile gives back."""

import json
import os
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from random import Random

import pytest
from pymongo import MongoClient

from designer.advice import advise
from designer.capture.merging import merge
from designer.capture.reading import read_traffic
from designer.design.file import load_design
from designer.errors import InputError
from designer.measure import scratch
from designer.measure.replay import Player
from designer.queries.arguments import Arguments
from designer.queries.signatures import signatures
from designer.samples import scaled_data
from tests.capture.forum import FORUM, REQUESTS, assert_close, capture, rates
from tests.support.mongodb import replica_set
from tests.support.programs import NODE_MODULES, ROOT, node_package

BLOG = load_design(ROOT / "designer/examples/blog.design.json")


def loaded(database, advice, counts):
    """Gives a function that makes so many calls of each operation, and counts those that worked."""
    data = scaled_data(advice.design, 1, records=400, layout=advice.layout)
    scratch.load(database, advice, data, lambda: None)
    arguments, known = Arguments(data, 1), signatures(data.graph)
    calls = [arguments.pick(known[name]) for name, count in counts.items() for _ in range(count)]
    calls = list(filter(None, calls))
    Random(1).shuffle(calls)
    player = Player(advice.layout, database)

    def run(clients):
        with ThreadPoolExecutor(clients) as pool:
            took = list(pool.map(player.play, calls))
        done = (call for call, seconds in zip(calls, took, strict=True) if seconds is not None)
        return Counter(call.signature.operation.name for call in done)

    return run


def operations_of(design):
    return {one.name: one for one in design.operations}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """Its own, since what the log takes is a setting of the whole server."""
    folder = tmp_path_factory.mktemp("logging")
    with replica_set(folder) as uri, MongoClient(uri, tz_aware=True) as client:

        @contextmanager
        def logging():
            client.admin.command("profile", 0, slowms=0)
            yield
            client.admin.command("profile", 0, slowms=100)

        yield uri, client, logging, folder / "mongod.log"


@pytest.mark.slow
def test_generated_functions_give_their_operations_and_their_advice_back(server):
    _, client, logging, log = server
    wanted = {one.name: max(2, round(one.per_second / 4)) for one in BLOG.operations}
    run = loaded(client.blog, advise(BLOG).everything_referenced, wanted)
    with logging():
        counts = run(clients=4)
    bare = BLOG.replace(operations=())
    captured = capture(log.read_bytes(), design=bare, seconds=1, database="blog")
    assert_close(rates(captured, operations_of(BLOG)), counts)
    assert (captured.coverage, captured.biases) == (1, ())
    played = [one.replace(per_second=counts[one.name]) for one in BLOG.operations]
    assert advise(captured.design).choices == advise(BLOG.replace(operations=played)).choices
    assert advise(captured.design).choices != advise(bare).choices


@pytest.mark.slow
def test_mongoose_with_populate_and_eight_clients(server):
    uri, _, logging, log = server
    node_package("mongoose")
    program = Path(__file__).with_name("forum_app.cjs")
    with subprocess.Popen(
        ["node", program, f"{uri}/forum", "8", "200", "7"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        env=os.environ | {"NODE_PATH": str(NODE_MODULES)},
    ) as app:
        assert app.stdout.readline() == "ready\n"
        with logging():
            counts = json.loads(app.communicate("go\n", timeout=300)[0])
    captured = capture(log.read_bytes(), seconds=1, database="forum")
    assert_close(rates(captured), counts)
    assert (captured.coverage, captured.biases) == (1, ())
    served = [one.replace(name=name, per_second=counts[name]) for name, one in REQUESTS.items()]
    assert advise(captured.design).choices == advise(FORUM.replace(operations=served)).choices
    assert advise(captured.design).choices != advise(FORUM).choices


@pytest.mark.slow
def test_the_profile_of_a_server_whose_documents_embed_and_copy(mongo_uri, mongo_database):
    advice = advise(BLOG)
    # After a delete some writes would be undone, which a profile does not show.
    wanted = {one.name: 3 for one in BLOG.operations if one.kind != "delete"}
    run = loaded(mongo_database, advice, wanted)
    mongo_database.command("profile", 2)
    counts = run(clients=1)
    today = advice.locked().replace(operations=())
    uris = [f"{mongo_uri}/{mongo_database.name}"]
    captured = merge(today, read_traffic(today, [], uris=uris, seconds=1))
    assert mongo_database.command("profile", 0)["was"] == 2
    assert rates(captured, operations_of(BLOG)) == counts
    assert captured.coverage == 1


def test_the_profiler_is_never_switched_on(mongo_uri, mongo_database):
    mongo_database.posts.insert_one({})
    with pytest.raises(InputError, match="never switches"):
        read_traffic(BLOG, [], uris=[f"{mongo_uri}/{mongo_database.name}"])
    assert mongo_database.command("profile", -1)["was"] == 0
    assert mongo_database.list_collection_names() == ["posts"]
