"""One entity as two sources have it, and which of them knows what."""

from typing import TYPE_CHECKING

from designer.importers.draft import Data
from designer.importers.report import SourcePlace

if TYPE_CHECKING:
    from designer.importers.merging.entities import Merger

DISAGREEMENTS = "Where the sources disagree"
IDS = ("_id", "id")


def is_measured(entity: Data) -> bool:
    return bool(entity.get("count")) and not entity.get("assumed")


class Pair:
    """`is_seen`: the one that does not lead on rules was observed in documents."""

    def __init__(self, merger: "Merger", mine: Data, other: Data, place: SourcePlace) -> None:
        self.merger, self.mine, self.other, self.place = merger, mine, other, place
        self.ours, self.theirs = merger.ours, merger.theirs
        self.takes_rules = bool(mine.get("observed")) and not other.get("observed")
        self.takes_figures = is_measured(other) and not is_measured(mine)
        self.is_seen = bool(other.get("observed")) or self.takes_rules

    def label(self, name: str) -> str:
        return f"{self.other['name']}.{name}"

    def note(self, text: str) -> None:
        self.theirs.report.note("skipped", DISAGREEMENTS, self.place, text)

    def is_shared(self, field: Data) -> bool:
        """As opposed to a subtype's."""
        return any(field is one for e in (self.mine, self.other) for one in e.get("fields", ()))
