"""Names for what an import finds."""

import re
from collections.abc import Iterable

import inflection

from designer import limits
from designer.text import words

_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")
_NOT_PLURAL = ("ss", "us", "sis", "gas", "sms", "dns", "gps", "lens", "canvas")
_IRREGULAR = {"people": "person", "children": "child", "taxa": "taxon", "criteria": "criterion"}
# Leaves room for the number that tells twins apart.
_LONGEST = limits.NAME_LENGTH - 10


def singular(word: str) -> str:
    if word in _IRREGULAR:
        return _IRREGULAR[word]
    if not word.endswith("s") or word.endswith(_NOT_PLURAL) or len(word) < 3:
        return word
    return inflection.singularize(word)


def singular_words(name: str) -> list[str]:
    found = words(name)
    return found[:-1] + [singular(word) for word in found[-1:]]


def entity_name(name: str) -> str:
    """ "order_details" → "OrderDetail". A name in another script stays as it is."""
    if not name.isascii() and "_" not in name:
        return printable(name[:1].upper() + name[1:]) or "Item"
    return "".join(word.capitalize() for word in singular_words(name))[:_LONGEST] or "Item"


def plain(name: str) -> str:
    """ "Profile link" is "ProfileLink", and "post_id" is "postId"."""
    return "".join(words(name)) or name


def link_name(*parts: str) -> str:
    """("Film", "original_language") → "filmOriginalLanguage"."""
    first, *rest = [word for part in parts for word in words(part)] or ["link"]
    return (first + "".join(word.capitalize() for word in rest))[:_LONGEST]


def role(field: str) -> list[str]:
    """What a reference is called without its suffix: "billing_address_id" → [billing, address]."""
    found = words(field)
    return found[:-1] if found[-1:] in (["id"], ["ids"], ["uuid"], ["fk"], ["ref"]) else found


def is_usable(name: str) -> bool:
    """Whether a design can hold this name unchanged."""
    return bool(name.strip()) and len(name) <= limits.NAME_LENGTH and not _UNPRINTABLE.search(name)


def printable(name: str) -> str:
    return _UNPRINTABLE.sub(" ", name).strip()[:_LONGEST]


def description(text: object) -> str:
    if not isinstance(text, str):
        return ""
    whole = text.encode(errors="replace").decode()
    return whole.replace("\r\n", "\n").replace("\0", "").strip()[: limits.TEXT_LENGTH]


class UniqueNames:
    """Hands out names, each once, whatever its case."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = {name.casefold() for name in taken}
        self._last_number: dict[str, int] = {}

    def claim(self, *wishes: str) -> str:
        """The first wish that is free, else the first with a number."""
        name = next((wish for wish in wishes if wish.casefold() not in self._taken), wishes[0])
        while name.casefold() in self._taken:
            number = self._last_number[wishes[0]] = self._last_number.get(wishes[0], 1) + 1
            name = f"{wishes[0][:_LONGEST]}{number}"
        self._taken.add(name.casefold())
        return name
