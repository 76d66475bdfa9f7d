"""An imported and exported schema accepts what the original does, unless a note says why not."""

import json
from collections import Counter
from random import Random

from jsonschema import Draft202012Validator

from tests.importers.verdicts import round_trip
from tests.support.programs import shared


def explains(notes, is_valid):
    """Taking a schema for an object's explains the refusal of other values, and nothing else."""
    return any(is_valid or "taken to be" not in note for note in notes)


def test_the_json_schema_test_suite():
    tally, unexplained, needless = Counter(), [], []
    for path in sorted(shared("inputs/schema-suite").glob("*.json")):
        for group in json.loads(path.read_text(encoding="utf-8")):
            accepts, notes = round_trip(group["schema"])
            wrong = [case for case in group["tests"] if accepts(case["data"]) != case["valid"]]
            unexplained += [
                (path.stem, group["description"], case["description"])
                for case in wrong
                if not explains(notes, case["valid"])
            ]
            # Formats assert nothing, so any importer would agree on them.
            if path.stem != "format":
                tally.update(all=len(group["tests"]), wrong=len(wrong))
            if path.stem in EXACT and notes:
                needless.append((group["description"], notes))
    assert unexplained == []
    assert needless == []
    assert tally["wrong"] / tally["all"] <= 0.25


# The design holds these in full, so they earn no note.
EXACT = {
    "anchor", "content", "format", "maxItems", "maxLength", "maximum", "minItems", "minLength",
    "minimum", "pattern", "type",
}  # fmt: skip
NAMES = ["a", "b", "ab"]
PLAIN = [None, True, False, 0, 1, 2, 1.5, -3, "", "a", "ab", "b1"]
TYPES = ["string", "integer", "number", "boolean", "null", "array", "object"]


def random_value(random, depth=2):
    kind = random.choice("ppao" if depth else "p")
    if kind == "a":
        return [random_value(random, depth - 1) for _ in range(random.randrange(4))]
    if kind == "o":
        names = random.sample([*NAMES, "z"], random.randrange(4))
        return {name: random_value(random, depth - 1) for name in names}
    return random.choice(PLAIN)


def random_schema(random, depth=2, may_refer=True):
    def inner():
        return random_schema(random, depth - 1, may_refer)

    def some(values):
        return random.sample(values, random.randint(1, 2))

    def several():
        return [inner() for _ in range(random.randint(1, 2))]

    if random.random() < 0.1:
        return random.random() < 0.5
    makers = {
        "enum": lambda: [random_value(random, 1) for _ in range(3)],
        "const": lambda: random_value(random, 1),
        "minimum": lambda: random.choice([0, 1.5]),
        "exclusiveMaximum": lambda: random.choice([1, 2]),
        "multipleOf": lambda: random.choice([1, 2]),
        "pattern": lambda: random.choice(["^a", "b"]),
        "required": lambda: some(NAMES),
        "uniqueItems": lambda: True,
    }
    for key in ("Length", "Items", "Properties"):
        makers |= dict.fromkeys((f"min{key}", f"max{key}"), lambda: random.randrange(3))
    if may_refer:
        makers["$ref"] = lambda: "#/$defs/shared"
    if depth:
        makers |= dict.fromkeys(["allOf", "anyOf", "oneOf", "prefixItems"], several)
        single = "items additionalProperties unevaluatedItems unevaluatedProperties not contains"
        makers |= dict.fromkeys([*single.split(), "if", "then"], inner)
        makers["properties"] = lambda: {name: inner() for name in some(NAMES)}
        makers["patternProperties"] = lambda: {"^a": inner()}
    likely = [key for key in ("properties", "items", "anyOf", "allOf") if key in makers] * 3
    keys = random.sample([*makers, *likely], random.randrange(4))
    schema = {key: makers[key]() for key in keys}
    return schema | ({"type": some(TYPES)} if random.random() < 0.6 else {})


def differences(seed):
    random = Random(seed)
    schema = {
        "allOf": [random_schema(random)],
        "$defs": {"shared": random_schema(random, 1, False)},
    }
    accepts, notes = round_trip(schema)
    original = Draft202012Validator(schema)
    values = [*PLAIN, *(random_value(random) for _ in range(60))]
    verdicts = [(value, original.is_valid(value)) for value in values]
    wrong = [one for one, valid in verdicts if accepts(one) != valid and not explains(notes, valid)]
    return schema, notes, wrong


def test_random_schemas():
    results = [differences(seed) for seed in range(250)]
    assert [(schema, wrong[0]) for schema, _, wrong in results if wrong] == []
    assert sum(not notes for _, notes, _ in results) > 100
