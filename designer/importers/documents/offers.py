"""Offers the values seen in documents, which enter a design only when the user asks.

They may be private, and those seen are seldom all that are allowed.
"""

import re

from designer.importers.documents.profile import PathProfile, are_data
from designer.importers.report import EnumGuess, Report
from designer.text import words

# All offers, none, or those with these labels.
Wanted = bool | frozenset[str]

MOST_ENUM_VALUES = 12
_ENUM_VALUE = re.compile(r"[^\W\d][\w +/&-]{0,29}")
# Few values today say nothing about tomorrow's, or the values are nobody's business.
_OPEN_ENDED = frozenset({
    "id", "ids", "name", "names", "username", "firstname", "lastname", "surname", "title", "user",
    "author", "owner", "by", "customer", "manager", "assignee", "company", "email", "phone", "city",
    "town", "country", "region", "province", "county", "street", "address", "location", "zip",
    "password", "pass", "pwd", "secret", "token", "key", "hash", "salt", "pin", "tag", "tags",
    "text", "description", "comment", "note", "notes", "message", "body", "label", "version",
    "host", "hostname", "sku", "brand", "language", "currency", "tenant", "login",
})  # fmt: skip


class Offers:
    """The offers of one import, each listed once in its report."""

    def __init__(self, report: Report, wanted: Wanted) -> None:
        self._report, self._wanted = report, wanted
        self._made: dict[tuple[str, tuple[str, ...]], EnumGuess] = {}

    def offer(self, guess: EnumGuess) -> bool:
        """Whether the user takes it."""
        wanted = self._wanted
        taken = wanted if isinstance(wanted, bool) else guess.label in wanted
        self._made[guess.entity, guess.path] = guess = guess._replace(taken=taken)
        self._report.enums.append(guess)
        return taken

    def offer_enum(self, entity: str, path: tuple[str, ...], node: PathProfile) -> None:
        if (entity, path) not in self._made and _looks_closed(node, path):
            self.offer(EnumGuess(entity, path, tuple(sorted(node.values))))

    def taken(self, entity: str, path: tuple[str, ...]) -> tuple[str, ...]:
        guess = self._made.get((entity, path))
        return guess.values if guess and guess.taken else ()


def _looks_closed(node: PathProfile, path: tuple[str, ...]) -> bool:
    """A few short words, each seen so often that another is unlikely to turn up."""
    values = node.values
    in_address = words(path[-1])[-1:] == ["state"] and (
        len(words(path[-1])) > 1 or any("address" in step.lower() for step in path)
    )
    return (
        node.has_all_values
        and 2 <= len(values) <= MOST_ENUM_VALUES
        and values.total() >= max(30, 8 * len(values))
        and min(values.values()) >= 3
        and _OPEN_ENDED.isdisjoint(words(path[-1])[-1:])
        and not in_address
        and all(_ENUM_VALUE.fullmatch(value) and not are_data([value]) for value in values)
    )
