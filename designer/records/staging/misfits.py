"""The rows that do not fit the design, each with its reason, and the counts of what was read."""

import json
import sqlite3
from base64 import b64encode
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from designer.records.data import ABSENT

# What becomes of it if the load goes on.
Outcome = Literal["left out", "loaded without it"]
_EXAMPLES = 3
_LONGEST_SHOWN = 60


@dataclass
class Tally:
    """Of one entity's records, or one relationship's links. `repeated`: the same one again."""

    read: int = 0
    repeated: int = 0
    left_out: int = 0

    @property
    def kept(self) -> int:
        return self.read - self.repeated - self.left_out


class MisfitKind(NamedTuple):
    subject: str
    reason: str
    outcome: Outcome
    rows: int
    examples: list[str]


def _plain(value: Any) -> str:
    return b64encode(value).decode() if isinstance(value, bytes) else str(value)


def shown(values: Mapping[str, Any]) -> str:
    """{"id": 7, "name": "Ann"} → 'id = 7, name = "Ann"'."""

    def one(value: Any) -> str:
        text = "nothing" if value is ABSENT else "null" if value is None else _plain(value)
        text = text if len(text) <= _LONGEST_SHOWN else f"{text[:_LONGEST_SHOWN]}…"
        text = json.dumps(text, ensure_ascii=False) if isinstance(value, str) else text
        return text.encode(errors="backslashreplace").decode()

    return ", ".join(f"{name} = {one(value)}" for name, value in values.items())


class Misfits:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self.count = 0
        database.execute("CREATE TABLE misfits (subject, reason, outcome, example, line)")

    def add(
        self,
        subject: str,
        reason: str,
        row: Mapping[str, Any],
        *,
        place: str = "",
        example: str = "",
        outcome: Outcome = "left out",
    ) -> None:
        """`reason` names no value, so that rows can be counted by it; `example` may."""
        content = {name: value for name, value in row.items() if value is not ABSENT}
        entry = {"of": subject, "reason": reason, "outcome": outcome, "source": place}
        try:
            line = json.dumps(entry | {"row": content}, default=_plain, allow_nan=False)
        except (ValueError, RecursionError):
            line = json.dumps(entry | {"row": {name: _plain(one) for name, one in content.items()}})
        example = ": ".join(filter(None, [place, example]))
        texts = (subject, reason, outcome, example)
        given = (*(text.encode(errors="backslashreplace").decode() for text in texts), line)
        self._database.execute("INSERT INTO misfits VALUES (?, ?, ?, ?, ?)", given)
        self.count += 1

    def kinds(self) -> list[MisfitKind]:
        """In the order found, so that a cause comes before what follows from it."""
        every = "SELECT subject, reason, outcome, count(*) FROM misfits GROUP BY 1, 2, 3"
        some = "SELECT example FROM misfits WHERE (subject, reason, outcome) = (?, ?, ?) LIMIT ?"
        kinds = []
        for subject, reason, outcome, rows in self._database.execute(
            f"{every} ORDER BY min(rowid)"
        ):
            found = self._database.execute(some, (subject, reason, outcome, _EXAMPLES))
            kinds.append(MisfitKind(subject, reason, outcome, rows, [text for (text,) in found]))
        return kinds

    def lines(self) -> Iterator[str]:
        """One JSON object each, without a line end."""
        return (line for (line,) in self._database.execute("SELECT line FROM misfits"))
