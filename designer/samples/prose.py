"""Phrases and sentences of any exact length, so that text is never cut in the middle."""

from collections import defaultdict
from functools import cache
from random import Random

from designer.samples.vocabulary import WORDS, pick

SHORTEST_SENTENCE = 30
LONGEST_PHRASE = 70
_PHRASES = (
    "quality",
    "thing",
    "quality thing",
    "the thing",
    "the quality thing",
    "one more quality thing",
    "quality things joint the thing",
    "notes on the quality thing",
    "how the thing verb our things",
    "why every thing verb a thing",
    "ten quality ideas for your thing",
    "how the quality thing verb our things",
    "how the quality thing verb our quality things",
    "what the quality thing verb joint the quality thing",
    "why the quality thing verb the thing joint our quality things",
)
_SENTENCES = (
    "we visited the quality thing",
    "the thing verb our things",
    "this quality thing verb the thing",
    "we visited the quality thing joint the thing",
    "that quality thing verb our quality things",
    "every thing verb the thing joint our quality things",
    "our quality thing verb the thing joint the quality thing",
)
_JOINED_ABOVE = 62


@cache
def _by_length(templates: tuple[str, ...]) -> dict[int, list[str]]:
    random = Random(0)
    words = {name: WORDS[name] for name in ("quality", "thing", "verb", "joint")}
    words["things"] = [f"{thing}s" for thing in WORDS["thing"] if not thing.endswith("y")]
    found = defaultdict(list)
    for template in templates:
        slots = [words.get(word, [word]) for word in template.split()]
        for _ in range(250):
            text = " ".join([pick(random, options) for options in slots])
            found[len(text)].append(text)
    return {length: list(dict.fromkeys(texts)) for length, texts in found.items()}


def _exactly(templates: tuple[str, ...], random: Random, length: int) -> str:
    table = _by_length(templates)
    if length in table:
        return pick(random, table[length])
    nearest = min(table, key=lambda other: abs(other - length))
    return pick(random, table[nearest])[:length].rstrip().ljust(length, "s")


def phrase(random: Random, length: int) -> str:
    """In lower case, with no full stop."""
    return _exactly(_PHRASES, random, length)


@cache
def _whole_sentences() -> list[str]:
    table = _by_length(_SENTENCES)
    usable = (text for length in table if length < _JOINED_ABOVE for text in table[length])
    return [f"{text.capitalize()}." for text in usable]


def sentences(random: Random, length: int) -> str:
    parts: list[str] = []
    while (batch := length // (_JOINED_ABOVE + 1) - 1) > 0:
        added = random.choices(_whole_sentences(), k=batch)
        parts += added
        length -= sum(map(len, added)) + batch
    for last in (length // 2, length - length // 2 - 1) if length > _JOINED_ABOVE else (length,):
        parts.append(f"{_exactly(_SENTENCES, random, last - 1).capitalize()}.")
    return " ".join(parts)
