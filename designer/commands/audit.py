"""`nestwise audit`: compares a database with its design."""

import json
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from typing import Any

from bson import json_util

from designer.advice import advise
from designer.commands.arguments import add_design, add_json, print_json
from designer.commands.sources import printable
from designer.design.file import load_design
from designer.design.pins import keep_current_storage
from designer.errors import InputError
from designer.moving.audit.connecting import opened
from designer.moving.audit.report import Difference, Report
from designer.moving.audit.run import WAIT, audit
from designer.moving.audit.schemas import AS_JSON
from designer.moving.audit.wording import KINDS, shown
from designer.text import counted

_LONGEST_WAIT = 3_600


def configure(parser: ArgumentParser) -> None:
    add_design(parser)
    add = parser.add_argument
    add("--uri", required=True, help="mongodb://HOST/DATABASE, or https://ACCOUNT/DATABASE")
    add("--as-stored", action="store_true", help="expect relationships as an import found them")
    add("--repair", action="store_true", help="recompute what is derived; otherwise only read")
    add("--force", action="store_true", help="repair though the data seems to have another layout")
    add(
        "--wait",
        type=float,
        default=WAIT,
        metavar="SECONDS",
        help="the longest that one of the application's writes takes (%(default)s)",
    )
    add_json(parser)


def run(arguments: Namespace) -> int:
    if not 0 <= arguments.wait <= _LONGEST_WAIT:
        raise InputError(f"--wait must be from 0 to {_LONGEST_WAIT:,} seconds.")
    if arguments.force and not arguments.repair:
        raise InputError("--force applies only with --repair.")
    design = load_design(arguments.design)
    advice = advise(
        keep_current_storage(design) if arguments.as_stored else design, arguments.target
    )
    with opened(arguments.uri, advice, writes=arguments.repair) as database:
        report = audit(
            advice,
            database,
            repair=arguments.repair,
            force=arguments.force,
            wait=arguments.wait,
            progress=_say,
        )
    _say("")
    if arguments.json:
        print_json(_data(report))
    else:
        print(*map(printable, _lines(report)), sep="\n")
    return 0 if report.is_clean else 1


def _say(stage: str) -> None:
    if sys.stderr.isatty():
        print(f"\r\x1b[K{stage}", end="", file=sys.stderr, flush=True)


def _data(report: Report) -> dict[str, Any]:
    return {
        "findings": [_difference_data(one) for one in report.differences if one.count],
        "repaired": [
            {"code": one.code, "place": one.place, "count": one.repaired}
            for one in report.differences
            if one.repaired
        ],
        "documents": report.documents,
        "notes": report.notes,
    }


def _difference_data(difference: Difference) -> dict[str, Any]:
    examples = [example._asdict() for example in difference.examples]
    return {
        "code": difference.code,
        "place": difference.place,
        "count": difference.count,
        "examples": json.loads(json_util.dumps(examples, json_options=AS_JSON)),
        "fix": difference.fix,
    }


def _lines(report: Report) -> Iterator[str]:
    for one in report.differences:
        heading = f"{KINDS[one.code].title}: {one.place}".removesuffix(": ")
        if one.repaired:
            yield f"{heading}: repaired in {counted(one.repaired, 'document')}"
        if not one.count:
            continue
        is_of_documents = any(example.id is not None for example in one.examples)
        amount = f", in {counted(one.count, 'document')}" if is_of_documents else ""
        yield f"{heading}{amount} [{one.code}]"
        for document, problem in one.examples:
            yield f"  {shown(document)}: {problem}" if is_of_documents else f"  {problem}"
        if (more := one.count - len(one.examples)) > 0:
            yield f"  … and {more:,} more"
        yield f"  Fix: {one.fix}"
    yield from report.notes
    left = sum(one.count > 0 for one in report.differences)
    verdict = f"{counted(left, 'kind')} of difference" if left else "no difference"
    is_repaired = any(one.repaired for one in report.differences)
    read = counted(sum(report.documents.values()), "document")
    yield f"Read {read}: {verdict} from the design{' left' if is_repaired else ''}."
