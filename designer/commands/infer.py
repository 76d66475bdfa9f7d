"""`nestwise infer`: a design from models, SQL, documents, JSON Schema or a running MongoDB."""

import argparse
from pathlib import Path

from designer.commands.arguments import add_json, print_json
from designer.commands.sources import files_and_uris, printable, progress, save_with_backup, say
from designer.design.file import load_design
from designer.design.model import Design
from designer.errors import InputError
from designer.importers.folders import NOT_READ
from designer.importers.reading import ImportOptions, PendingImport
from designer.importers.recognising import KINDS
from designer.importers.report import Imported
from designer.importers.sql.dialects import DIALECTS
from designer.text import counted

_NOTES_SHOWN = {"skipped": 50, "guessed": 5, "ignored": 0}


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "sources",
        nargs="+",
        metavar="SOURCE",
        help="a file, a folder, a zip, - or a mongodb:// URI",
    )
    add("--out", required=True, type=Path, metavar="DESIGN", help="the design file to write")
    exists = parser.add_mutually_exclusive_group().add_argument
    exists("--add", action="store_true", help="add to DESIGN, removing nothing from it")
    exists("--force", action="store_true", help="replace DESIGN whatever it holds")
    add("--name", help="the design's name (default: the first source's)")
    add("--kind", choices=KINDS, help="what the files are (default: told from their content)")
    add("--dialect", choices=list(DIALECTS), help="the SQL dialect (default: told likewise)")
    values = parser.add_mutually_exclusive_group().add_argument
    values("--enums", action="store_true", help="take the enums and subtypes seen in documents")
    values("--no-enums", dest="enums", action="store_false", help="take none (the default)")
    add("--vectors", action="store_true", help="take long arrays of one length as vectors")
    add("--sample", type=int, default=5_000, metavar="N", help="documents per live collection")
    add("--verbose", action="store_true", help="list every note")
    add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    out: Path = arguments.out
    if arguments.sample < 1:
        raise InputError("--sample must be at least 1.")
    files, uris = files_and_uris(arguments.sources, out)
    existing = load_design(out) if arguments.add else None
    if not (arguments.add or arguments.force):
        _protect(out)
    reading = PendingImport(
        ImportOptions(
            arguments.kind,
            arguments.dialect,
            arguments.name,
            arguments.enums,
            vectors=arguments.vectors,
        )
    )
    with progress(files) as advance:
        reading.read(files, advance)
    for uri in uris:
        from designer.importers.live import read_mongodb

        read_mongodb(uri, reading, arguments.sample, lambda name: say(f"Sampling {name}…"))
    imported = reading.finish()
    design = _added(existing, imported) if existing else imported.design
    save_with_backup(design, out)
    if arguments.json:
        print_json(_report_data(imported))
        return 0
    _print_report(imported, arguments.verbose)
    entities, links = len(design.entities), len(design.relationships)
    print(f"\nWrote {out}: {counted(entities, 'entity')}, {counted(links, 'relationship')}.")
    return 0


def _added(existing: Design, imported: Imported) -> Design:
    # Slow to load, and a new design needs neither.
    from designer.adding import add_to
    from designer.advice import advise

    return add_to(existing, imported, lambda design: advise(design).layout).design


def _protect(out: Path) -> None:
    """An earlier import's design may be replaced; somebody's work, or a source, may not."""
    if not out.is_file() or not out.stat().st_size:
        return
    try:
        design = load_design(out)
    except InputError:
        raise InputError(f"{out} exists and is not a design. Use --force to replace it.") from None
    if (
        design.operations
        or design.decisions
        or any(link.strategy for link in design.relationships)
        or any(entity.id for entity in design.entities)
    ):
        raise InputError(
            f"{out} holds a design that has been worked on. "
            "Use --add to add to it, or --force to replace it."
        )


def _print_report(imported: Imported, verbose: bool) -> None:
    report = imported.report
    lines = [f"{note.place}: {note.text}" for note in report.understood]
    for topic in report.topics():
        most = _NOTES_SHOWN["skipped" if topic.title == NOT_READ else topic.verdict]
        shown = topic.notes if verbose else topic.notes[:most]
        lines += [""] if shown else []
        lines.append(f"{topic.verdict.capitalize()}: {topic.title} ({topic.total:,})")
        lines += [f"  {note.place}: {note.text}" for note in shown]
        if shown and topic.total > len(shown):
            hint = "" if verbose else " (--verbose lists them)"
            lines.append(f"  and {topic.total - len(shown):,} more{hint}")
    if taken := [guess for guess in report.enums if guess.taken and not guess.is_subtypes]:
        lines += ["", "Guessed: Enums"]
        lines += [f"  {guess.label}: {', '.join(guess.values)}" for guess in taken]
    if offered := [guess for guess in report.enums if not guess.taken]:
        lines += ["", "Fields with few values, left open (--enums limits them to those seen)"]
        lines += [
            f"  {e.label}: {counted(len(e.values), 'subtype' if e.is_subtypes else 'value')}"
            for e in offered
        ]
    for is_taken, title in (
        (True, "Guessed: Vectors"),
        (False, "Arrays that may be vectors, left as arrays (--vectors takes them)"),
    ):
        if found := {k: v for k, v in report.vectors.items() if v.taken == is_taken}:
            lines += ["", title, *(f"  {k}: {v.dimensions:,} numbers" for k, v in found.items())]
    print("\n".join(map(printable, lines)))


def _report_data(imported: Imported) -> dict[str, object]:
    design, report = imported
    return {
        "entities": len(design.entities),
        "relationships": len(design.relationships),
        "sources": [{"source": note.place.source, "read": note.text} for note in report.understood],
        "notes": [
            {
                "verdict": topic.verdict,
                "topic": topic.title,
                **note.place._asdict(),
                "text": note.text,
            }
            for topic in report.topics()
            for note in topic.notes
        ],
        "enums": [
            {"entity": e.entity, "path": e.path, "values": e.values, "subtypes": e.is_subtypes}
            for e in report.enums
            if e.taken
        ],
        "vectors": [guess._asdict() for guess in report.vectors.values()],
        "enums_offered": [
            {"entity": e.entity, "path": e.path, "count": len(e.values), "subtypes": e.is_subtypes}
            for e in report.enums
            if not e.taken
        ],
    }
