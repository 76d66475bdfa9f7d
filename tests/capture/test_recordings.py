"""Logs and profiles as they really come: rotated, cut, mixed, slow-only, from several servers."""

import gzip
import json
from collections import Counter

import pytest

from designer.capture.mongodb.recordings import files, overlaps, sampling
from designer.errors import InputError
from tests.capture.forum import assert_close, capture, event, line, oid, rates, simulate


def users(times, **facts):
    """One call at each of those seconds."""
    find = {"find": "users", "filter": {"_id": oid("a", 1)}, "limit": 1}
    return [line(1000 * second, find, **facts) for second in times]


def rate(*texts, **options):
    [found] = capture(*map("".join, texts), **options).found
    return found.operation.per_second


def setting(second, before, after):
    return event(1000 * second, 48742, "Profiler settings changed", {"from": before, "to": after})


def as_profile(lines):
    for entry in map(json.loads, lines):
        facts = entry["attr"]
        yield {"op": "query", "ts": entry["t"], "millis": facts.pop("durationMillis"), **facts}


LOG = users(range(101))  # 1.01 a second


def test_the_rate_is_the_calls_over_the_time_unless_that_is_given():
    assert (rate(LOG), rate(LOG, seconds=10)) == (1.01, 10.1)
    with pytest.raises(InputError, match="how much time"):
        rate(LOG[:1])


@pytest.mark.parametrize(
    "spelt",
    [
        lambda: gzip.compress("".join(LOG).encode()),
        lambda: "".join(LOG).replace("\n", "\r\n").encode("utf-16"),
        lambda: "".join(f"mongo-1  | {one}" for one in LOG),
        lambda: "\n".join(json.dumps(json.loads(one)) for one in LOG),
        lambda: "\n".join(json.dumps(json.loads(one), indent=2) for one in LOG),
        lambda: json.dumps([json.loads(one) for one in LOG]),
        lambda: "[\n" + ",\n".join(one.strip() for one in LOG) + "\n]\n",
        lambda: "\n".join(map(json.dumps, as_profile(LOG))),
        lambda: json.dumps(list(as_profile(LOG)), indent=2),
    ],
    ids=[
        "gzip",
        "PowerShell",
        "Docker",
        "spaced",
        "jq",
        "list",
        "listed lines",
        "mongoexport",
        "Compass",
    ],
)
def test_however_it_was_saved(spelt):
    captured = capture(spelt())
    assert (rates(captured), captured.biases) == ({"showUser": 1.01}, ())
    assert [note for note in captured.notes if "sampleRate" not in note] == [
        "The rates are over 100 seconds, from the first call to the last."
    ]


def test_a_profile_as_mongosh_prints_it():
    printed = "rs0 [direct: primary] forum> db.system.profile.find()\n[\n" + ",\n".join(
        f"{{ op: 'query', ns: 'forum.users', command: {{ find: 'users', filter: {{ _id: "
        f"ObjectId('{n:024}') }}, limit: 1 }}, millis: 0, ts: ISODate('2026-03-01T00:00:0{n}Z') }}"
        for n in range(5)
    )
    assert rates(capture(f'{printed}\n]\nType "it" for more\n')) == {"showUser": 1.25}


def test_files_that_overlap_count_each_call_once(monkeypatch):
    assert rate(LOG[:60], LOG[40:], LOG, []) == 1.01
    monkeypatch.setattr(overlaps, "_MOST_MARKS", 70)
    assert rate(LOG[:80], LOG[20:]) == 1.01


def test_members_add_up_and_gaps_between_files_do_not_count():
    assert rate(LOG, users(range(101), connection=2)) == 2.02
    assert rate(LOG, users(range(5000, 5101))) == 1.01


def test_a_router_goes_before_its_shards_and_a_log_before_its_profile():
    def shard(number):
        lines = users(range(101), connection=number)
        return [one.replace('"$db"', '"shardVersion":{},"$db"') for one in lines]

    assert rate(shard(2), users(range(101), nShards=2), shard(3)) == 1.01
    assert "mongos" in capture("".join(shard(2))).biases[0]
    assert rate(LOG, [f"{json.dumps(one)}\n" for one in as_profile(LOG)]) == 1.01


def test_the_shards_tell_what_a_routers_update_changes_and_a_broadcast_counts_once():
    def on_shard(number, field, session):
        change = {"q": {"_id": 1}, "u": {"$set": {field: "x"}}}
        command = {"update": "users", "updates": [change], "shardVersion": {}}
        keys = {"connection": number}
        return line(1, change, "users", session=None, **keys) + line(
            2, command, "$cmd", session=session, **keys
        )

    router = "".join(line(3, {"update": "users"}, session=n, nShards=2) for n in (1, 2, 2))
    shards = [on_shard(n, "name", 1) + on_shard(n, "email", 2) for n in (7, 8)]
    found = capture(router, *shards, seconds=1).design.operations
    assert {one.fields: one.per_second for one in found} == {("email",): 2, ("name",): 1}
    assert "give the shards'" in capture(router, seconds=1).uncovered[0].reason


def test_an_update_counts_once_whichever_of_its_lines_are_there():
    change = {"q": {"_id": oid("a", 1)}, "u": {"$set": {"name": "x"}}}
    statement = line(1, change, "users", session=None)
    bare, whole = (
        line(2, {"update": "users"} | more, "$cmd") for more in ({}, {"updates": [change]})
    )
    for lines in ([statement, bare], [statement, whole], [whole], [statement]):
        assert rate(lines * 3, seconds=1) == 3


def test_a_transaction_that_was_tried_again_counts_once():
    def attempt(number, ending):
        within = {"txnNumber": number, "autocommit": False}
        yield line(number, {"insert": "comments"} | within)
        yield line(number, {ending: 1} | within, "$cmd", database="admin")

    assert rate([*attempt(1, "abortTransaction"), *attempt(2, "commitTransaction")], seconds=1) == 1


def test_a_command_that_the_log_cut_keeps_the_field_at_the_cut():
    cut = {
        "u": {"truncated": {"$set": {"truncated": {"title": {"type": "string", "size": 30_000}}}}}
    }
    change = {"q": {"_id": 1}, "u": {"$set": {}}}
    text = line(0, change, "posts", session=None, truncated={"command": {"truncated": cut}})
    assert capture(text, seconds=1).found[0].operation.fields == ("title",)


@pytest.mark.parametrize(
    ("lines", "says", "expected"),
    [
        (users(range(101), durationMillis=140), "only slow calls, of 140 ms", 1.01),
        ([setting(0, {}, {"slowms": 3}), *users(range(101), durationMillis=4)], "of 3 ms", 1.01),
        ([setting(0, {}, {"slowms": 0, "sampleRate": 0.1}), *LOG], "only a sample", 10.1),
        ([*LOG, setting(101, {"slowms": 0, "filter": {"op": "query"}}, {})], "a filter", 1.01),
    ],
)
def test_an_unfair_log_gives_assumed_rates_and_says_what_to_do(lines, says, expected):
    captured = capture("".join(lines))
    [bias], [found] = captured.biases, captured.found
    assert says in bias
    assert "slowms: 0" in bias
    assert (found.operation.assumed, found.operation.per_second) == (True, expected)


def test_a_rotated_file_goes_on_under_the_setting_of_the_one_before():
    sampled = setting(0, {}, {"slowms": 0, "sampleRate": 0.5})
    captured = capture("".join(LOG[50:]), "".join([sampled, *LOG[:50]]))
    assert (rates(captured), len(captured.biases)) == ({"showUser": 2.04}, 1)


def test_the_servers_own_quick_lines_do_not_make_a_slow_log_fair():
    own = [line(n, {"hello": 1}, "$cmd", database="admin") for n in range(50)]
    assert capture("".join(own + users(range(9), durationMillis=140))).biases


def test_sampling_shows_in_writes_that_lack_their_other_line():
    lines, _ = simulate(400, 2)
    assert "sample" in capture("".join(lines[::3])).biases[0]


def test_only_the_fair_minutes_of_a_long_log_count():
    slow, fair = {"slowms": 100}, {"slowms": 0}
    lines = [
        *users(range(-9000, 0, 500), durationMillis=300),
        *(setting(0, slow, fair), *LOG, setting(101, fair, slow)),
        *users(range(500, 9000, 500), durationMillis=300),
    ]
    captured = capture("".join(lines))
    assert (rates(captured), captured.biases) == ({"showUser": 1.01}, ())


def test_a_cut_or_mixed_log_is_read_and_says_so():
    text = "".join(LOG)
    for cut in (text + LOG[0][:-30], text + LOG[0][:-2]):
        assert capture(cut).notes[0] == "file1.log is cut short. Its last line was left out."
    assert capture(LOG[0][:-50] + text).notes[0] == "Left out 1 damaged line."
    mixed = capture("Starting up\n" + "".join(LOG[:50]) + '{"level":"info"}\n' + "".join(LOG[50:]))
    assert "2 lines of 103" in mixed.notes[0]
    assert rates(mixed) == {"showUser": 1.01}


def test_of_several_databases_the_fitting_one_is_read_unless_others_are_named():
    other = [one.replace("users", "jobs") for one in users(range(300), database="queue")]
    staging = users(range(0, 101, 10), database="forum_staging")
    captured = capture("".join(other + staging + LOG))
    assert (rates(captured), captured.coverage) == ({"showUser": 1.01}, 1)
    assert "line 301 has collections of this design too" in captured.notes[1]
    assert rate(other + staging + LOG, database="forum*") == 1.12


@pytest.mark.parametrize(
    ("content", "says"),
    [
        ("".join(LOG).replace("users", "jobs"), "another database's traffic"),
        (event(0, 23016, "Waiting for connections", {}), "no query of an application"),
        (gzip.compress("".join(LOG).encode())[:-200], "cut short"),
        ("2019-03-01T10:00:00.000+0000 I COMMAND  [conn1] command a.b", "before 4.4"),
        ("2026-03-01 10:00:00.000 UTC [71] LOG:  statement: SELECT 1", "PostgreSQL log"),
        ("# Time: 1\n# Query_time: 0.1  Lock_time: 0\nSELECT 1;", "MySQL log"),
        ("op,ns,command.find,millis\nquery,a.b,b,1\n", "as JSON"),
        ('{"_id": 1}', "nestwise infer"),
        ("[]", "profiler switched on"),
        ("mongodb://ann:s3cret@host/db", "is an address"),
        ("", "is empty"),
        ("Dear team,", "is no MongoDB log"),
    ],
    ids=lambda value: value if len(value) < 30 and isinstance(value, str) else "",
)
def test_what_cannot_be_read_says_why(content, says):
    with pytest.raises(InputError, match=says):
        capture(content)


def test_a_long_log_is_counted_whole_and_loses_no_rare_call(monkeypatch):
    monkeypatch.setattr(files, "BLOCK_CHARACTERS", 100_000)
    monkeypatch.setattr(sampling, "MOST_CHARACTERS", 1_600_000)
    lines, counts = simulate(3_000, 2)
    lines.insert(7_777, line(9_000, {"find": "tags", "filter": {"label": "x"}}))
    captured = capture("".join(lines), seconds=1)
    found = rates(captured)
    assert "from a sample" in captured.notes[0]
    assert Counter(found.values())[1] == 1
    assert found["showPost"] == pytest.approx(counts["showPost"], rel=0.005)
    assert_close(found, counts)


def profile(lines):
    return "\n".join(map(json.dumps, as_profile(lines)))


def test_the_time_between_two_runs_of_the_profiler_does_not_count():
    assert rate(profile([*LOG, *users(range(90_000, 90_101))])) == 1.01
    assert rate(profile(users(range(0, 10_001, 100)))) == 0.0101


def test_in_a_profile_the_insert_before_a_conflict_counts_once():
    def insert(ms, attempt):
        return line(ms, {"insert": "tags", "txnNumber": attempt, "autocommit": False})

    change = {"q": {"_id": oid("a", 1)}, "u": {"$set": {"name": "x"}}}
    refused = line(5, change, "users", session=None, errCode=112)
    text = profile([insert(0, 1), refused, insert(10, 2), insert(20, 3)])
    assert rate(text, seconds=1) == 2
    assert "may count twice" in capture(text).notes[0]


def test_a_log_without_its_setting_says_that_it_may_be_a_sample():
    assert "sampleRate" in capture("".join(LOG)).notes[0]
    assert not capture(setting(0, {}, {"slowms": 0}) + "".join(LOG), seconds=1).notes
