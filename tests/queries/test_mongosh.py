"""The same scripts, through the mongosh functions."""

import pytest
from bson import ObjectId, json_util
from bson.binary import UuidRepresentation

from designer.advice import advise
from designer.exports.literals import string
from designer.programs.javascript import camel_case
from designer.targets.mongodb.queries import module
from tests.queries.corners import CORNERS, relationship
from tests.queries.corners import design as corner_design
from tests.queries.layouts import check_stored, script_for, wire_of
from tests.queries.mongodb import fill, play, stored
from tests.queries.reference import Refused, mismatch
from tests.queries.workloads import awkward_design
from tests.support.exports import create_collections, named_design

CANONICAL = json_util.CANONICAL_JSON_OPTIONS.with_options(
    tz_aware=True, uuid_representation=UuidRepresentation.STANDARD
)
CALLER = """
function answer(operation, text) {
  let outcome;
  try {
    outcome = { value: operation(db, ...EJSON.parse(text, { relaxed: false })) ?? null };
  } catch (error) {
    outcome = { error: error.message };
  }
  print(EJSON.stringify(outcome, null, 0, { relaxed: false }));
}
"""


def run_in_mongosh(mongosh, database, folder, layout, calls):
    """What each (function's name, arguments) gave: {"value"} or {"error"}."""
    (folder / "queries.js").write_text(module(layout, "javascript"), encoding="utf-8")
    lines = [
        f"answer({camel_case(name)}, {string(json_util.dumps(given, json_options=CANONICAL))});"
        for name, given in calls
    ]
    (folder / "calls.js").write_text(CALLER + "\n".join(lines), encoding="utf-8")
    printed = mongosh(database, folder / "queries.js", folder / "calls.js").strip().split("\n")
    assert len(printed) == len(calls), printed
    return [json_util.loads(line, json_options=CANONICAL) for line in printed]


def play_in_mongosh(mongosh, database, folder, advice, script):
    layout, wire = advice.layout, wire_of(advice.layout)
    calls = [(call.signature.name, wire(call.arguments)) for call, _ in script.steps]
    outcomes = run_in_mongosh(mongosh, database, folder, layout, calls)
    for call, (_, expected), outcome in zip(calls, script.steps, outcomes, strict=True):
        if expected is Refused:
            assert "Cannot delete" in outcome["error"]
        else:
            assert "error" not in outcome, (call, outcome)
            assert mismatch(expected, outcome["value"], wire) is None, call
    check_stored(stored(database, layout), layout, script.end)


@pytest.mark.parametrize("design", [named_design("shop"), *CORNERS], ids=lambda design: design.name)
@pytest.mark.slow
def test_mongosh_gives_the_reference_answers(mongosh, mongo_database, tmp_path, design):
    advice = advise(design, "mongodb")
    script = script_for([advice], seed=2, rounds=2)
    fill(mongo_database, advice, script.start)
    play_in_mongosh(mongosh, mongo_database, tmp_path, advice, script)


@pytest.mark.parametrize("language", ["python", "javascript"])
def test_awkward_names_break_nothing_and_execute_nothing(
    mongosh, mongo_database, tmp_path, capsys, language
):
    advice = advise(awkward_design(), "mongodb")
    script = script_for([advice], rounds=1)
    assert len({step.call.signature.name for step in script.steps}) == len(advice.layout.steps)
    fill(mongo_database, advice, script.start)
    if language == "python":
        play(mongo_database, advice, script)
        assert capsys.readouterr().out == ""
    else:
        # It fails on any line that is printed besides the answers.
        play_in_mongosh(mongosh, mongo_database, tmp_path, advice, script)


def test_arguments_are_never_operators(mongosh, mongo_database, tmp_path):
    advice = advise(named_design("blog"), "mongodb")
    fill(mongo_database, advice, script_for([advice], rounds=0).start)
    before, anything = stored(mongo_database, advice.layout), {"$ne": None}
    calls = [("show_a_post", [anything]), ("delete_a_post", [anything]), ("delete_a_post", [])]
    outcomes = run_in_mongosh(mongosh, mongo_database, tmp_path, advice.layout, calls)
    assert outcomes == [
        {"value": None},
        {"value": None},
        {"error": "A value to search by is missing."},
    ]
    assert stored(mongo_database, advice.layout) == before


def test_an_atomic_write_that_fails_halfway_leaves_nothing(mongosh, mongo_database, tmp_path):
    only = relationship("notes", "Post", "Note", "two_way", atomic=True, children={"max": 1})
    advice = advise(corner_design("Posts", {"Post": [], "Note": []}, [only]), "mongodb")
    create_collections(mongo_database, advice)
    note = {"postId": (post := ObjectId())}
    calls = [("insert_post_0", [{"id": post}]), *[("insert_note_3", [note])] * 2]
    *_, first, second = run_in_mongosh(mongosh, mongo_database, tmp_path, advice.layout, calls)
    assert "validation" in second["error"]
    assert mongo_database.notes.distinct("_id") == [first["value"]]
