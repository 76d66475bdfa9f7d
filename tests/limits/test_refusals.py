"""Past each limit comes one clear message, within the caps of `capped`."""

import json

import pytest

from designer import limits
from tests.limits.capped import capped, nestwise
from tests.support import extremes
from tests.support.sketch import entity, field, link, operation


def design(*entities, **keys):
    return json.dumps({"format": 1, "name": "Limits", "entities": entities, **keys})


def holding(*fields):
    return design({"name": "Thing", "fields": fields})


def nested(depth, innermost, wrap):
    return wrap(nested(depth - 1, innermost, wrap)) if depth else innermost


def numbered(make, past):
    return [make(f"n{number}") for number in range(past + 1)]


def deep_read():
    step = {"relationship": "a"}
    along = nested(limits.OPERATION_NESTING, step, lambda inner: step | {"with": [inner]})
    reads = [operation("read", "A", 1, along=[along])]
    return design(entity("A"), relationships=[link("A", "A")], operations=reads)


DESIGNS = {
    "at most 20 MB": lambda: " " * (limits.DESIGN_FILE_BYTES + 1),
    "at most 2,000": lambda: design(*numbered(entity, limits.ENTITIES)),
    "at most 6,000": lambda: design(
        entity("A"), relationships=numbered(lambda n: link("A", "A", name=n), limits.RELATIONSHIPS)
    ),
    "at most 10,000": lambda: json.dumps(extremes.busy(limits.OPERATIONS + 1)),
    "at most 2,000 fields": lambda: holding(*numbered(field, limits.FIELDS_PER_LEVEL)),
    "at most 24 deep": lambda: holding(
        nested(limits.FIELD_NESTING, field("a"), lambda one: field("a", "object", fields=[one]))
    ),
    "at most 8 deep": deep_read,
    "more than 100 levels": lambda: "[" * 1_000_000,
    "at most 200": lambda: design(entity("x" * (limits.NAME_LENGTH + 1))),
    "at most 20,000": lambda: design(entity("A", description="x" * (limits.TEXT_LENGTH + 1))),
    "at most 2,000 characters": lambda: holding(field("a", pattern="x" * 2_001)),
    "too many times": lambda: holding(field("a", pattern="((a{999}){999}){999}")),
    "at most 50 kinds of child": lambda: json.dumps(extremes.required_chain(limits.ENTITIES)),
    "50 kinds of child": lambda: json.dumps(extremes.required_cycles(12)),
}
SOURCES = {
    "at most 2,000 entities": lambda: "".join(
        numbered(lambda name: f"create table {name} (x int);", limits.ENTITIES)
    ),
    "more than 100 levels": lambda: '{"a":' * 1_000_000,
    "64 MB": lambda: '{"a":"' + "x" * limits.IMPORT_PIECE_CHARACTERS,
    "more than 100,000 fields": lambda: json.dumps(
        {f"a{n}": {f"b{n}x{m}": 1 for m in range(400)} for n in range(400)}
    ),
}


def refusal(done):
    assert done.returncode == 2
    return done.stderr


def saved(folder, text, name="input.json"):
    (folder / name).write_text(text)
    return folder / name


@pytest.mark.parametrize("message", DESIGNS)
def test_a_design_past_a_limit(tmp_path, message):
    assert message in refusal(nestwise("lint", saved(tmp_path, DESIGNS[message]())))


@pytest.mark.parametrize("message", SOURCES)
def test_an_import_past_a_limit(tmp_path, message):
    source = saved(tmp_path, SOURCES[message](), "source.txt")
    assert message in refusal(nestwise("infer", source, "--out", tmp_path / "out.json"))


@pytest.mark.parametrize(
    ("text", "samples", "message"),
    [
        (holding(), limits.SAMPLES + 1, "10,000,000"),
        (holding(field("a", min_length=10**12)), 1, "20 MB"),
        (holding(field("a", "array", items={"type": "int"}, min_items=10**12)), 1, "20 MB"),
    ],
    ids=["count", "text", "array"],
)
def test_samples_past_a_limit(tmp_path, text, samples, message):
    options = ("--out", tmp_path / "out", "--samples", samples)
    assert message in refusal(nestwise("export", saved(tmp_path, text), *options))


def test_the_app_refuses_what_is_past_its_limits():
    done = capped("-m", "tests.limits.asking", seconds=30)
    answers = json.loads(done.stdout)
    expected = {
        "design": "at most 20 MB",
        "import": "up to 100 MB",
        "files": "500 files",
        "measurement": "at most 5.0 MB",
        "comment": "20,000",
        "form": "too large",
        "samples": "from 0 to 200,000",
        "sample bytes": "500 MB",
        "comments": "60 comments",
        "requests": "Too many requests",
    }
    assert [name for name in expected if expected[name] not in answers[name]] == []


PATTERNS = {
    "backtracking": r"^(a|aa)+\1(?=b)c$",
    "nested": r"^(([a-z]*)*)*(?<!a)(?<=a)$",
    "unrolled": r"(a{999}){999}",
    "doubling": "(" * 40 + "a" + ")+" * 40,
    "nearly too long": r"(a{130}){130}",
    "deep": "(" * 900 + "a" + ")" * 900,
    "empty": "((((a*)*)*)*)*" * 100,
}


@pytest.mark.parametrize("name", PATTERNS)
@pytest.mark.slow
def test_a_pathological_pattern_hangs_nothing(tmp_path, name):
    """In many fields, so that a short delay for each cannot add up either."""
    texts = ["a" * 60 + "!", "a" * 70]

    def fields(**keys):
        return [
            field(f"f{n}", pattern=f"{PATTERNS[name]}|^x{n}$(?<!\\d)", **keys) for n in range(20)
        ]

    old = saved(tmp_path, holding(*(field(f"f{n}", enum=texts) for n in range(20))), "old.json")
    new = saved(tmp_path, holding(*fields()), "new.json")
    strings = {one["name"]: one | {"default": texts[0], "required": []} for one in fields()}
    schema = saved(tmp_path, json.dumps({"type": "object", "properties": strings}), "schema.json")
    for command in (
        ("diff", old, new),
        ("export", new, "--out", tmp_path / "out"),
        ("infer", schema, "--out", tmp_path / "inferred.json"),
    ):
        done = nestwise(*command, seconds=20)
        assert done.returncode < 2 or "pattern" in done.stderr
