"""What keys are called in a sentence, and how long texts are shown in one."""

import re
from difflib import SequenceMatcher

_CONTEXT = 30
_SHORT = 80
# Texts are matched word by word or, where that would be slow, sentence by sentence.
_PIECES = (re.compile(r"\w{1,20}\s*|.", re.DOTALL), re.compile(r"[^.\n]+[.\n]*|[.\n]+"))
_MOST_PAIRS_WEIGHED = 1_000_000
_CALLED = {
    "min": "minimum",
    "max": "maximum",
    "min_length": "least length",
    "max_length": "greatest length",
    "min_items": "least number of items",
    "max_items": "greatest number of items",
    "avg_items": "typical number of items",
    "avg_size": "typical size",
    "avg": "typical number",
    "seen": "largest number seen",
    "expected": "largest number expected",
    "basis": "grounds for what is expected",
    "optional": "“may be missing”",
    "answered": "answered questions",
    "enum": "allowed values",
    "unique": "unique combinations",
    "area": "subject area",
    "field": "stored name",
    "per_second": "rate per second",
    "on_delete": "delete rule",
    "stored_as": "existing storage",
    "size": "pinned size",
    "naming": "naming style",
    "collection": "collection name",
    "indexes": "extra indexes",
    "ttl": "time to live",
}


def called(key: str) -> str:
    return _CALLED.get(key, key.replace("_", " "))


def shortened(text: str, most: int = _SHORT) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def _shared_length(one: str, other: str) -> int:
    unequal = (at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(unequal, min(len(one), len(other)))


def _elided(shared: str, after_change: bool, before_change: bool) -> str:
    """What both texts say, cut down to the words that touch a change."""
    if len(shared) <= _CONTEXT * (1 + after_change + before_change):
        return shared
    start = shared[:_CONTEXT].rsplit(" ", 1)[0] if after_change else ""
    end = shared[-_CONTEXT:].split(" ", 1)[-1] if before_change else ""
    return f"{start} … {end}" if start and end else f"{start}…{end}"


def _matched(old: str, new: str) -> list[tuple[str, str]]:
    for piece in _PIECES:
        before, after = piece.findall(old), piece.findall(new)
        if len(before) * len(after) <= _MOST_PAIRS_WEIGHED:
            spans = SequenceMatcher(None, before, after).get_opcodes()
            return [("".join(before[i:j]), "".join(after[k:n])) for _, i, j, k, n in spans]
    return [(old, new)]


def _runs(old: str, new: str) -> list[tuple[str, str]]:
    """Both texts side by side, in runs that are by turns the same and different."""
    start = _shared_length(old, new)
    end = _shared_length(old[start:][::-1], new[start:][::-1])
    middle = _matched(*(text[start : len(text) - end] for text in (old, new)))
    return [(old[:start],) * 2, *middle, (old[len(old) - end :],) * 2]


def contrasted(old: str, new: str) -> tuple[str, str]:
    """Both texts, with "…" for long stretches that they share. What differs is always whole.

    ("<500 words> ships in 3 days.", "<500 words> ships in 5 days.")
    → ("…the order ships in 3 days.", "…the order ships in 5 days.")
    """
    if max(len(old), len(new)) <= _SHORT or old == new:
        return shortened(old), shortened(new)
    runs = _runs(old, new)
    shown = [
        (_elided(was, at > 0, at < len(runs) - 1),) * 2 if was == now else (was, now)
        for at, (was, now) in enumerate(runs)
    ]
    return "".join(was for was, _ in shown), "".join(now for _, now in shown)
