"""Figures and names as Nestwise writes them in sentences."""

import codecs
from collections.abc import Iterable
from difflib import get_close_matches
from functools import lru_cache

import inflection
import regex

from designer.errors import InputError

_WORD = regex.compile(r"\p{Lu}{2,}s(?!\p{Ll})|\p{Lu}+(?!\p{Ll})\d*|\p{Lu}?[^\W_\p{Lu}]+")
_UNCOUNTABLE = frozenset({
    "advice", "aircraft", "baggage", "equipment", "evidence", "feedback", "furniture", "hardware",
    "info", "information", "luggage", "mail", "music", "personnel", "research", "software", "staff",
    "telemetry", "traffic", "weather",
})  # fmt: skip
_NOISE = 0.003  # the confidence that chardet has in bytes that fit no language


def encodings_of(data: bytes, stated: str | None = None) -> list[str]:
    """How a user's file was saved, then any other way that is nearly as likely.

    `stated` is what it says itself, which an editor that saves it again as UTF-8 does not put
    right.
    """
    import chardet

    found = chardet.detect_all(
        data,
        ignore_threshold=True,
        encoding_era=chardet.EncodingEra.ALL if stated else chardet.EncodingEra.MODERN_WEB,
        max_bytes=len(data) + 1,
        prefer_superset=True,
        include_encodings=[stated, "utf-8"] if stated else None,
        no_match_encoding=stated,
    )
    least = found[0]["confidence"] / 1.5 - _NOISE
    likely = (one for one in found if one["confidence"] >= least)
    return [codecs.lookup(one["encoding"] or "utf-8").name for one in likely]


def decode(data: bytes) -> str:
    """The text of a user's file, whichever way it was saved."""
    try:
        return data.decode(encodings_of(data)[0]).removeprefix("\ufeff")
    except UnicodeDecodeError:
        raise InputError("This is not a text file. Save it as UTF-8 and try again.") from None


def words(name: str) -> list[str]:
    """ "ShipVia_ID2" → ["ship", "via", "id2"].

    For guessing what a name means. Stored names use `layout.names.words`, which must not change.
    """
    return [word.lower() for word in _WORD.findall(name)]


def quoted(name: str) -> str:
    return f"“{name}”"


def listed(items: Iterable[str], conjunction: str = "and") -> str:
    """["a", "b", "c"] → "a, b and c"."""
    *rest, last = list(items) or [""]
    return f"{', '.join(rest)} {conjunction} {last}" if rest else last


def suggestion(word: str, known: Iterable[str]) -> str:
    """ " Did you mean “name”?", or nothing when no known word is close."""
    by_folded = {name.casefold(): name for name in known}
    nearest = get_close_matches(word.casefold(), by_folded, n=1, cutoff=0.5)
    return f" Did you mean {quoted(by_folded[nearest[0]])}?" if nearest else ""


@lru_cache(maxsize=8192)
def plural_in_names(name: str) -> str:
    """For stored names and parameters, so it must not change, even where it is poor English."""
    return inflection.pluralize(name) if name[-1:].isascii() and name[-1:].isalpha() else name


@lru_cache(maxsize=8192)
def plural(name: str) -> str:
    """ "Order line" → "Order lines". Names that do not end in a Latin letter stay as they are."""
    return name if _UNCOUNTABLE.intersection(words(name)[-1:]) else plural_in_names(name)


def indefinite(name: str) -> str:
    """ "Order" → "an Order"; "User" → "a User"."""
    folded = name.casefold()
    vowel_sound = folded.startswith(tuple("aeiou")) and not folded.startswith(("us", "uni", "ur"))
    return f"{'an' if vowel_sound else 'a'} {name}"


def figure(value: float) -> str:
    """1234.5 → "1,234"; 0.0123 → "0.012"; 2.0 → "2"."""
    if abs(value) >= 100:
        return f"{value:,.0f}"
    if abs(value) >= 1:
        return f"{value:.3g}"
    return f"{float(f'{value:.2g}'):.12f}".rstrip("0").rstrip(".")


def counted(number: float, noun: str) -> str:
    """(1, "index") → "1 index"; (2, "index") → "2 indexes"."""
    many = "indexes" if noun == "index" else plural(noun)
    return f"{figure(number)} {noun if figure(number) == '1' else many}"


def about(average: float, noun: str) -> str:
    """2.5 → "about 2.5 Tags"; 0.003 → "fewer than one Tag on average"."""
    if average and figure(average).startswith("0"):
        return f"fewer than one {noun} on average"
    return f"about {counted(average, noun)}"


def _scaled(value: float, units: tuple[str, ...]) -> str:
    for unit in units:
        if value < 999.5 or unit == units[-1]:
            break
        value /= 1000
    digits = f"{value:.1f}" if value < 9.95 and unit != units[0] else f"{value:,.0f}"
    return f"{digits} {unit}".rstrip()


def compact(count: float) -> str:
    """2_000_000 → "2.0 M"."""
    return _scaled(count, ("", "k", "M", "G", "T"))


def byte_size(size: float) -> str:
    """6100 → "6.1 kB"."""
    return _scaled(size, ("B", "kB", "MB", "GB", "TB", "PB"))
