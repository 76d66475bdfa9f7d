"""Which files of an import are read, and in what order."""

import os
import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path, PurePath

from designer.errors import InputError
from designer.importers.report import Report, SourcePlace, Verdict
from designer.importers.sql.migrations import plan_files
from designer.importers.streams import Source

SQL_SUFFIXES = (".sql", ".ddl", ".psql", ".pgsql")
CODE_SUFFIXES = (".js", ".mjs", ".cjs", ".ts", ".mts", ".cts", ".prisma")
SUFFIXES = (
    *SQL_SUFFIXES, *CODE_SUFFIXES, ".json", ".jsonl", ".ndjson", ".yaml", ".yml", ".bson",
    ".archive", ".agz", ".gz",
)  # fmt: skip
NOT_READ = "Files that were not read"

HIDDEN = re.compile(r"\.|(?:node_modules|__pycache__|__MACOSX)$")
_PROSE = re.compile(r".*\.(?:md|rst)|(?:README|LICEN[SC]E)(?:\.txt)?", re.I)
_SETTINGS = re.compile(
    r"(?:package(?:-lock)?|composer|[tj]sconfig(?:\.\w+)*|manifest-(?:files|summary))\.json"
)


def suffix(name: str) -> str:
    """ "shop.SQL.gz" → ".sql"."""
    return PurePath(name.lower().removesuffix(".gz")).suffix


def in_reading_order(name: str) -> str:
    """A key to sort files by: migrations are numbered, and V10 comes after V9."""
    return re.sub(r"\d+", lambda number: number[0].zfill(20), name)


def files_in(folder: Path) -> Iterator[Source]:
    """Every file at any depth. A hidden folder is listed, so that it is named, but not entered."""

    def refuse(error: OSError) -> None:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.")

    entered = {folder.resolve()}
    for parent, inner, files in os.walk(folder, onerror=refuse, followlinks=True):
        for name in sorted(inner):
            real = Path(parent, name).resolve()
            if HIDDEN.match(name):
                files.append(name)
            if HIDDEN.match(name) or real in entered or real in folder.resolve().parents:
                inner.remove(name)
            entered.add(real)
        for name in files:
            yield Source(str(Path(parent, name)), Path(parent, name), str(folder))


def files_to_read(sources: list[Source], dialect: str | None, report: Report) -> Iterator[Source]:
    """A folder's files in the order of its migrations, and chosen files in the order given."""
    for folder, group in groupby(sources, key=lambda source: source.folder):
        files = list(group)
        plan = plan_files([file.name for file in files], dialect)
        if folder:
            positions = {name: position for position, name in enumerate(plan.read)}
            files.sort(key=lambda file: (positions.get(file.name, -1), file.name))
        for file in files:
            if file.name in plan.left_out:
                leave_out(file.name, plan.left_out[file.name], report, "ignored")
            elif folder and (why := _why_not_opened(file)):
                leave_out(file.name, why[0], report, why[1])
            else:
                yield file


def leave_out(name: str, reason: str, report: Report, verdict: Verdict = "skipped") -> None:
    report.note(verdict, NOT_READ, SourcePlace(name), reason)


def is_opened(source: Source) -> bool:
    """Whether it may be read, if only as code that a model imports."""
    return not source.folder or source.name.lower().endswith(SUFFIXES)


def _why_not_opened(source: Source) -> tuple[str, Verdict] | None:
    path = PurePath(source.name)
    inside = path.parts[len(PurePath(source.folder).parts) :]
    if any(map(HIDDEN.match, inside)) or _SETTINGS.fullmatch(path.name):
        return "It belongs to a tool.", "ignored"
    if path.name.endswith((".design.json", ".design.json.bak")):
        return "It is a design file.", "ignored"
    if _PROSE.fullmatch(path.name):
        return "It is documentation.", "ignored"
    if not path.name.lower().endswith(SUFFIXES):
        return "Its name does not end in .sql, .json, .bson, .ts or the like.", "skipped"
    if suffix(path.name) in CODE_SUFFIXES[1:]:
        return "It declares no model.", "ignored"
    if isinstance(source.file, Path) and not source.file.is_file():
        return "It is a broken link, a pipe or a device.", "skipped"
    return None
