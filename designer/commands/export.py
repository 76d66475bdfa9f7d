"""`nestwise export`: schemas, samples, scripts and application code from a design file."""

import argparse
import sys
from pathlib import Path

from designer.advice import advise
from designer.commands.arguments import add_design
from designer.design.file import load_design
from designer.design.pins import keep_current_storage
from designer.exports.folder import write_folder
from designer.exports.literals import plain_line
from designer.exports.registry import DEFAULT_SAMPLES, DEFAULT_SEED, Export
from designer.text import counted


def configure(parser: argparse.ArgumentParser) -> None:
    add_design(parser)
    add = parser.add_argument
    add("--out", required=True, type=Path, metavar="DIR", help="the folder to write into")
    add(
        "--samples",
        type=int,
        default=DEFAULT_SAMPLES,
        metavar="N",
        help="documents per collection, more where relationships need them (default: %(default)s)",
    )
    add("--seed", type=int, default=DEFAULT_SEED, metavar="S", help="another gives other samples")
    add("--as-stored", action="store_true", help="keep relationships as they are stored today")
    add(
        "--naming",
        choices=["camelCase", "snake_case"],
        help="the style of derived names (default: the design's own)",
    )
    add(
        "--allow-unknown-fields",
        action=argparse.BooleanOptionalAction,
        help="whether schemas accept fields that the design lacks (default: the design's own)",
    )


def run(arguments: argparse.Namespace) -> int:
    design = load_design(arguments.design)
    options = {"naming": arguments.naming, "allow_unknown_fields": arguments.allow_unknown_fields}
    design = design.model_copy(update={k: v for k, v in options.items() if v is not None})
    if arguments.as_stored:
        design = keep_current_storage(design)
    advice = advise(design, arguments.target)
    export = Export(advice, arguments.samples, arguments.seed)
    for kept in write_folder(export, arguments.out):
        _warn(f"A file that was edited, or not exported by Nestwise, is kept as {kept}.")
    for warning in export.warnings:
        _warn(warning)
    for finding in advice.findings:
        if finding.severity == "error":
            _warn(f"error: {finding.place}: {finding.message} {finding.fix}")
    written = counted(len(export.files), "file")
    print(f"Wrote {written} for {advice.target.label} to {arguments.out}.")
    if export.data.notes:
        print("Large cardinalities are scaled down in the samples; the README says which.")
    return 0


def _warn(text: str) -> None:
    print(plain_line(text), file=sys.stderr)
