"""What an import understood, guessed and left out."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from designer.design.model import Design

# "skipped" lost something that belongs in a design; "ignored" has no place in one (a view).
Verdict = Literal["skipped", "guessed", "ignored"]
VERDICTS: tuple[Verdict, ...] = ("skipped", "guessed", "ignored")
NOTES_PER_TOPIC = 1_000


class SourcePlace(NamedTuple):
    source: str
    line: int | None = None

    def __str__(self) -> str:
        return f"{self.source}, line {self.line}" if self.line else self.source


class ImportNote(NamedTuple):
    place: SourcePlace
    text: str


class Topic(NamedTuple):
    verdict: Verdict
    title: str
    total: int
    notes: list[ImportNote]


class EnumGuess(NamedTuple):
    """Values that a field seems limited to: the only values of documents that may enter a design,
    and only if `taken`. `is_subtypes`: they tell kinds of document apart."""

    entity: str
    path: tuple[str, ...]
    values: tuple[str, ...]
    is_subtypes: bool = False
    taken: bool = False

    @property
    def label(self) -> str:
        return ".".join((self.entity, *self.path))


class VectorGuess(NamedTuple):
    """An array that had this many numbers in every document. It is a vector only if `taken`."""

    entity: str
    path: tuple[str, ...]
    dimensions: int
    taken: bool = False


@dataclass
class Report:
    """`understood` has a line for each source; `origins` says where each entity and
    relationship came from, by ("entity" or "relationship", name). `values` counts those seen in
    documents, by entity and path, to hold them to another source's rules. It is never shown."""

    understood: list[ImportNote] = field(default_factory=list)
    origins: dict[tuple[str, str], ImportNote] = field(default_factory=dict)
    enums: list[EnumGuess] = field(default_factory=list)
    vectors: dict[str, VectorGuess] = field(default_factory=dict)  # by label
    values: dict[str, Counter[object]] = field(default_factory=dict, repr=False)
    longest_texts: dict[str, int] = field(default_factory=dict, repr=False)  # as `values`
    _notes: dict[tuple[Verdict, str], dict[ImportNote, None]] = field(default_factory=dict)
    _unlisted: Counter[tuple[Verdict, str]] = field(default_factory=Counter)

    def note(self, verdict: Verdict, topic: str, place: SourcePlace, text: str) -> None:
        notes = self._notes.setdefault((verdict, topic), {})
        if len(notes) < NOTES_PER_TOPIC:
            notes[ImportNote(place, text)] = None
        else:
            self._unlisted[verdict, topic] += 1

    def withdraw(self, verdict: Verdict, topic: str, start: str) -> None:
        """The notes that begin so, once another source has settled the matter."""
        notes = self._notes.get((verdict, topic), {})
        for note in [note for note in notes if note.text.startswith(start)]:
            del notes[note]

    def topics(self) -> list[Topic]:
        """The notes by topic, the losses first."""
        topics = [
            Topic(*key, len(notes) + self._unlisted[key], list(notes))
            for key, notes in self._notes.items()
            if notes
        ]
        return sorted(topics, key=lambda topic: VERDICTS.index(topic.verdict))


class Imported(NamedTuple):
    design: Design
    report: Report
