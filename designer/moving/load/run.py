"""One load, from the source's rows to the count of what is stored."""

import errno
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from designer.errors import InputError
from designer.layout.model import Layout
from designer.moving.load.destinations.base import Destination, State
from designer.moving.load.progress import Progress, silent
from designer.moving.load.reconciling import Balance, balances
from designer.moving.load.rejects import check_rejects_file, write_rejects
from designer.moving.load.spool import Spool
from designer.records.staging import Staging
from designer.records.staging.misfits import MisfitKind
from designer.text import counted, listed

# Hands a source's records to the staging, and returns notes for the user.
Feed = Callable[[Staging, Progress], list[str]]
# "differs": the destination does not hold what was read.
Status = Literal["loaded", "resumed", "unchanged", "checked", "stopped", "differs"]
_STATUSES: dict[State, Status] = {"empty": "loaded", "begun": "resumed", "finished": "unchanged"}
_NO_ROOM = (errno.ENOSPC, errno.EFBIG, errno.EDQUOT)


@dataclass
class LoadReport:
    """`state`: how the destination was found. `documents`: how many each collection is to hold."""

    status: Status
    balances: list[Balance]
    misfits: list[MisfitKind]
    documents: dict[str, int]
    notes: list[str] = field(default_factory=list)
    state: State = "empty"


def load(
    layout: Layout,
    feed: Feed,
    destination: Destination,
    *,
    rejects: Path | None = None,
    dry_run: bool = False,
    progress: Progress = silent,
) -> LoadReport:
    """With misfits and no file for `rejects`, it stops before the destination is touched."""
    if rejects:
        check_rejects_file(rejects)
    destination.check()
    with (
        _scratch_space(),
        Staging(layout, as_json=destination.encode is None) as staging,
        closing(Spool(layout, destination.encode)) as spool,
    ):
        notes = feed(staging, progress)
        progress("Checking", "")
        data = staging.finish()
        if not (staging.misfits.count or any(one.read for one in staging.settler.records.values())):
            raise InputError(
                "The source has no rows for this design. Give the data, not only its schema."
            )
        spool.fill(staging, data, progress)
        report = LoadReport(
            "stopped" if staging.misfits.count and not rejects else "checked",
            list(balances(layout, staging, data)),
            staging.misfits.kinds(),
            {name: spooled.count for name, spooled in spool.collections.items()},
            notes + _shortened(layout, staging),
        )
        is_writing = report.status == "checked" and not dry_run
        if is_writing:
            report.state = destination.claim(spool.digest)
        if rejects:
            write_rejects(rejects, staging.misfits)
        if is_writing:
            _store(layout, spool, destination, report, progress)
    return report


def _store(
    layout: Layout, spool: Spool, destination: Destination, report: LoadReport, progress: Progress
) -> None:
    total, done = max(1, sum(report.documents.values())), 0
    for collection in layout.collections:

        def advance(count: int, name: str = collection.name) -> None:
            nonlocal done
            done += count
            progress("Writing", f"{name}, {100 * done // total}% of all")

        destination.fill(collection, spool, advance)
    for collection in layout.collections:
        progress("Counting what is stored", collection.name)
        own = [at for at, one in enumerate(report.balances) if one.collection is collection]
        counts = destination.count(collection, [report.balances[at].spot for at in own])
        for at, stored in zip(own, counts, strict=True):
            report.balances[at] = report.balances[at]._replace(stored=stored)
    if any(one.stored != one.expected for one in report.balances):
        report.status = "differs"
        return
    if report.state != "finished":
        progress("Finishing", "")
        report.notes += destination.finish()
    report.status = _STATUSES[report.state]


def _shortened(layout: Layout, staging: Staging) -> list[str]:
    if not staging.shortened:
        return []
    fields = listed(f"{name} ({counted(n, 'value')})" for name, n in staging.shortened.items())
    return [
        f"{layout.target.label} keeps times to the millisecond, so finer digits are cut: {fields}."
    ]


@contextmanager
def _scratch_space() -> Iterator[None]:
    """Sources and destinations word their own errors, so what is left is about scratch files."""
    try:
        yield
    except (sqlite3.OperationalError, OSError) as error:
        if "too many columns" in str(error):
            raise InputError(
                "An entity has too many fields and parents to be loaded: about 2,000 is the most."
            ) from None
        is_full = getattr(error, "sqlite_errorname", "").startswith(("SQLITE_FULL", "SQLITE_IOERR"))
        if not is_full and getattr(error, "errno", 0) not in _NO_ROOM:
            raise
        raise InputError(
            "There is no room for the scratch files, which take a few times the size of the "
            "data. Set TMPDIR to a folder with more room."
        ) from None
