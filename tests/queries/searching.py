"""What `text`, `near` and `similar` mean, for the reference and for the stand-ins."""

import re
from math import acos, cos, dist, hypot, radians, sin

EARTH_METRES = 6_378_100


def words(text):
    return set(re.findall(r"\w+", text.lower()))


def metres(one, other):
    (east, north), (to_east, to_north) = (map(radians, p["coordinates"]) for p in (one, other))
    cosine = sin(north) * sin(to_north) + cos(north) * cos(to_north) * cos(to_east - east)
    return 0 if one == other else EARTH_METRES * acos(min(cosine, 1))


def unlikeness(one, other, similarity):
    if similarity == "euclidean":
        return dist(one, other)
    product = sum(a * b for a, b in zip(one, other, strict=True))
    return -product / (hypot(*one) * hypot(*other) if similarity == "cosine" else 1)


def is_found(value, op, arguments):
    if op == "text":
        return bool(words(arguments[0])) and words(arguments[0]) <= words(value)
    return op == "similar" or arguments[1] is None or metres(value, arguments[0]) <= arguments[1]


def closest_first(reference, signature, rows, ranked):
    """`ranked` has the answers of these rows, in their order if the read has a ranking."""
    test = next((test for test in signature.tests if test.op in ("near", "similar")), None)
    if test is None:
        return ranked
    sought, field = (
        reference.given[test.parameters[0]],
        reference.graph.field_at(test.entity, test.path),
    )

    def rank(row):
        value = reference.record(test.entity, row).fields
        for name in test.path:
            value = value[name]
        if test.op == "near":
            return round(metres(value, sought), 2)
        return round(unlikeness(value, sought, field.similarity), 9)

    answers = [(rank(row), answer) for row, (_, answer) in zip(rows, ranked.answers, strict=True)]
    return ranked._replace(answers=sorted(answers, key=lambda entry: entry[0]))
