"""The arguments that several commands share."""

import json
from argparse import ArgumentParser
from pathlib import Path

from designer.targets import EXPORT_TARGET_LABELS


def add_design(parser: ArgumentParser) -> None:
    parser.add_argument("design", type=Path, metavar="DESIGN", help="a *.design.json file")
    parser.add_argument("--target", choices=EXPORT_TARGET_LABELS, help="default: the design's own")


def add_json(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON value and nothing else")


def print_json(value: object) -> None:
    print(json.dumps(value, indent=1, ensure_ascii=False))
