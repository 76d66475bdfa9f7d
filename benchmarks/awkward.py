"""`nestwise advise` on designs that keep to the limits, but whose shape multiplies the work."""

import json
import sys
import tempfile
from pathlib import Path

from benchmarks.app import TARGETS
from benchmarks.importing import ROOT, run
from tests.support import extremes

SHAPES = {
    "One parent of 1,000 entities": (extremes.hub, 1_000),
    "One child of 1,000 entities": (extremes.star, 1_000),
    "A chain of 2,000 entities": (extremes.chain, 2_000),
    "30 entities that all cascade to each other": (extremes.cascades, 30),
    "2,000 fields": (extremes.wide, 2_000),
    "10,000 operations on 6 entities": (extremes.busy, 10_000),
}


def main() -> None:
    print("Advice with every explanation, whole process, in processor time")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "awkward.design.json")
        for label, (shape, size) in SHAPES.items():
            path.write_text(json.dumps(shape(size)))
            for target in TARGETS:
                words = ["advise", str(path), "--json", "--target", target]
                cost = run([sys.executable, str(ROOT / "manage.py"), *words])
                print(f"  {label:43} {target:8} {cost.processor:5.1f} s, {cost.megabytes:.0f} MB")
