"""An audit: one pass over every document, then further looks at those that seemed damaged.

The first pass sees each document at another moment, so it only raises suspicions. Damage is what
two looks, some seconds apart, find just the same: a write that is under way has moved on by then.
For a document that never holds still, see `watching.py`.
"""

import pickle
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from copy import deepcopy
from functools import partial

from designer import stopping
from designer.advice import Advice
from designer.errors import InputError
from designer.exports import Export
from designer.layout.model import Collection
from designer.layout.slots import Node, Role
from designer.moving.audit.damage import Damage
from designer.moving.audit.database import Database, Refused
from designer.moving.audit.drift import Figures, changes_of_advice
from designer.moving.audit.examining import Examiner
from designer.moving.audit.looking import Seen, Suspect, address_of, look_again, schema_damage
from designer.moving.audit.mismatch import Mismatch, Sign
from designer.moving.audit.originals import Originals, scratch_file
from designer.moving.audit.report import EXAMPLES, Example, Report
from designer.moving.audit.schemas import Schemas
from designer.moving.audit.watching import Watch
from designer.moving.audit.wording import DERIVED, KINDS
from designer.records.reading import Reader, Stored
from designer.text import counted, listed

WAIT = 5.0
# After the first pass. A repair takes two more: it may be overtaken, and is itself looked at.
_LOOKS, _LOOKS_WITH_REPAIR = 3, 5
_BATCH, _BATCH_BYTES = 200, 4_000_000
_TABLES = """
CREATE TABLE outlines (collection, address, size, passes, outline);
CREATE TABLE suspects (look, collection, address, suspect);
CREATE INDEX by_look ON suspects (look, collection);
"""
_OTHER_SHAPE = "Some of these documents have the shape of another layout, so repair leaves them."
_BY_HAND = "Repair leaves some of these, since what they hold may be nowhere else. Check by hand."
_OVERTAKEN = "Other writers kept changing these. Run again with --repair."

Progress = Callable[[str], None]


def audit(
    advice: Advice,
    database: Database,
    *,
    repair: bool = False,
    force: bool = False,
    wait: float = WAIT,
    progress: Progress = lambda _: None,
) -> Report:
    """`force`: repair although the database seems to be stored under another layout."""
    run = _Audit(advice, database, progress)
    with closing(run):
        signs = run.first_pass()
        if repair and signs and not force:
            kind, reasons = KINDS[signs[0].code], " ".join(sign.text for sign in signs[:3])
            raise InputError(
                f"Nothing was repaired. {kind.title}: {reasons} {kind.fix} "
                "If the design is right all the same, add --force."
            )
        for code, place, text in () if repair else signs:
            run.report.at(code, place).add(Example(None, text))
        looks = _LOOKS_WITH_REPAIR if repair else _LOOKS
        for look in range(1, looks + 1):
            if not (waiting := run.suspects_for(look)):
                break
            progress(f"Looking again at {counted(waiting, 'document')}")
            run.look(look, wait, repair=repair, is_last=look == looks)
    return run.report


class _Audit:
    def __init__(self, advice: Advice, database: Database, progress: Progress) -> None:
        self._advice, self._layout, self._database = advice, advice.layout, database
        self._progress, self._reader = progress, Reader(advice.layout)
        self._mismatch, self._schemas = Mismatch(self._reader), Schemas(Export(advice))
        self._file, self._watch = scratch_file(_TABLES), Watch()
        self.report = Report()

    def close(self) -> None:
        self._file.close()

    def first_pass(self) -> list[Sign]:
        report, figures = self.report, Figures(self._layout.graph)
        existing, begun = self._database.collection_names(), self._database.unfinished()
        signs = [Sign("unfinished", "", f"A {what} has begun, and not ended.") for what in begun]
        with closing(Originals(self._layout)) as originals:
            for collection in self._layout.collections:
                if collection.name not in existing:
                    problem = f"There is no such {self._layout.target.collection_noun}."
                    report.at("missing-collection", collection.name).add(Example(None, problem))
                    continue
                for index in self._database.missing_indexes(collection, report.notes):
                    report.at("missing-index", collection.name).add(Example(None, index))
                self._read(collection, originals, figures)
            self._examine(originals)
            figures.finish(originals)
        ours = [*self._layout.collections, *(i.container for i in self._layout.secondary_indexes)]
        if others := sorted(existing - {one.name for one in ours}):
            report.notes.append(f"Not in the design, and not read: {listed(others[:20])}.")
        signs += self._mismatch.reasons(figures, existing)
        # Under another layout, the figures are not the real ones.
        for place, change in () if signs else changes_of_advice(self._advice, figures):
            report.at("drift", place).add(Example(None, change))
        return signs

    def _read(self, collection: Collection, originals: Originals, figures: Figures) -> None:
        self._progress(f"Reading {collection.name}")
        count, unchecked = 0, {root: self._unchecked(root) for root in collection.roots}
        for document, passes in self._database.judged(collection, None):
            if not originals.is_new(address := address_of(self._layout, collection, document)):
                continue
            contents = self._reader.read(collection, document)
            originals.add(contents)
            figures.add(contents)
            self._mismatch.note(collection, contents)
            left_out = unchecked[contents.root] if contents.root else ()
            outline = {name: value for name, value in document.items() if name not in left_out}
            size = len(pickle.dumps(document))
            row = collection.name, address, size, passes, pickle.dumps(outline)
            self._file.execute("INSERT INTO outlines VALUES (?, ?, ?, ?, ?)", row)
            if (count := count + 1) % 10_000 == 0:
                stopping.check()
                self._progress(f"Reading {collection.name}: {count:,}")
        self.report.documents[collection.name] = count

    def _unchecked(self, root: Node) -> set[str]:
        """The fields that no check reads in their own document."""
        needed = {self._layout.target.id_field, *(p.name for s in root.slots for p in s.parts)}
        return {slot.name for slot in root.slots if slot.role is Role.FIELD} - needed

    def _examine(self, originals: Originals) -> None:
        self._progress("Comparing")
        examiner = Examiner(self._reader, originals)
        collections = {one.name: one for one in self._layout.collections}
        for name, address, size, passes, outline in self._file.execute("SELECT * FROM outlines"):
            collection, document = collections[name], pickle.loads(outline)
            damages = examiner.examine(document, self._reader.read(collection, document))
            if damages := damages + schema_damage(collection, passes=passes):
                for damage in damages:
                    self._mismatch.note_damage(damage)
                checks = {(one.check.code, one.check.place) for one in damages}
                suspect = Suspect(self._id(document), set(checks), set(), size)
                self._suspect(1, collection, address, suspect, damages)

    def _id(self, document: Stored) -> object:
        return document.get(self._layout.target.id_field)

    def _suspect(
        self, look: int, collection: Collection, address: str, suspect: Suspect, found: list[Damage]
    ) -> None:
        suspect = suspect._replace(marks={damage.mark for damage in found})
        row = look, collection.name, address, pickle.dumps(suspect)
        self._file.execute("INSERT INTO suspects VALUES (?, ?, ?, ?)", row)

    def suspects_for(self, look: int) -> int:
        query = "SELECT count(*) FROM suspects WHERE look = ?"
        return int(self._file.execute(query, (look,)).fetchone()[0])

    def _batches(self, look: int, collection: Collection) -> Iterator[dict[str, Suspect]]:
        query = "SELECT address, suspect FROM suspects WHERE look = ? AND collection = ?"
        batch: dict[str, Suspect] = {}
        size = 0
        for address, suspect in self._file.execute(query, (look, collection.name)):
            batch[address] = pickle.loads(suspect)
            size += batch[address].size
            if len(batch) == _BATCH or size >= _BATCH_BYTES:
                yield batch
                batch, size = {}, 0
        if batch:
            yield batch

    def _seen(self, collection: Collection, suspects: Mapping[str, Suspect]) -> list[Seen]:
        stopping.check()
        read = partial(look_again, self._reader, self._database, collection, suspects)
        return self._database.at_one_moment(read)

    def look(self, look: int, wait: float, *, repair: bool, is_last: bool) -> None:
        watched = self._watch.keep(wait, self._seen)
        for collection in self._layout.collections:
            for batch in self._batches(look, collection):
                for seen in self._seen(collection, batch):
                    suspect, glanced = batch[seen.address], watched.get(seen.address)
                    moved = [one for one in seen.damages if one.mark not in suspect.marks]
                    unsure = {one for one in moved if not (glanced and one.traits & glanced.steady)}
                    lasting = [one for one in seen.damages if one not in unsure]
                    will_repair = repair and any(one.mend for one in lasting)
                    if moved and (unsure or will_repair):
                        self._watch.add(collection, seen.address, suspect, moved)
                    obstacle = ""
                    if will_repair:
                        obstacle = (
                            _OVERTAKEN if is_last else self._repair(collection, seen, lasting)
                        )
                    if not is_last and (unsure or (will_repair and not obstacle)):
                        self._suspect(look + 1, collection, seen.address, suspect, seen.damages)
                        continue
                    self._blame(collection, seen.document, lasting, obstacle)
                    if not (glanced and glanced.is_often_right):
                        self._note_busy(seen.document, [one for one in moved if one in unsure])

    def _note_busy(self, document: Stored, damages: list[Damage]) -> None:
        for place, problem in {one.check.place: one.problem for one in damages}.items():
            example = Example(self._id(document), problem or "fails the schema")
            self.report.at("busy", place).add(example)

    def _repair(self, collection: Collection, seen: Seen, damages: list[Damage]) -> str:
        """Gives what stands in the way, unless that is only another writer."""
        if self._mismatch.sign(seen.contents):
            return _OTHER_SHAPE
        before = deepcopy(seen.document)
        # A parent's side of a link comes last, since it may take another child, with its copies.
        for damage in sorted(damages, key=lambda one: one.check.code == "wrong-list"):
            if damage.mend:
                damage.mend.apply()
        try:
            fault = self._schemas.fault(collection, seen.document)
            if fault and not self._schemas.fault(collection, before):
                raise Refused(f"It would fail the schema ({fault}). Correct the original first.")
            is_written = self._database.replace(collection, before, seen.document)
        except Refused as refusal:
            seen.document.clear()
            seen.document.update(before)
            return str(refusal)
        for code, place, _ in {one.check for one in damages if one.mend and is_written}:
            self.report.at(code, place).repaired += 1
        return ""

    def _blame(
        self, collection: Collection, document: Stored, damages: list[Damage], obstacle: str
    ) -> None:
        for damage in {one.check[:2]: one for one in reversed(damages)}.values():
            code, problem = damage.check.code, damage.problem
            difference = self.report.at(code, damage.check.place)
            if code == "schema" and len(difference.examples) < EXAMPLES:
                problem = self._schemas.fault(collection, document) or "a value has the wrong type"
            difference.add(Example(self._id(document), problem))
            if damage.mend and obstacle:
                difference.obstacle = obstacle
            elif code in DERIVED and not damage.mend:
                difference.obstacle = _BY_HAND
