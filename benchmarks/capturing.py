"""`nestwise capture` on a long log, beside parsing its lines as JSON, each as a whole process.

`python -m benchmarks.capturing 100` makes a log of 100 MB instead of 1,000.
"""

import sys
import tempfile
from collections import Counter
from datetime import timedelta
from pathlib import Path

from benchmarks.importing import ROOT, Cost, run
from designer.design.file import load_design, save_design
from tests.capture.forum import FORUM, START, rates_in, simulate

PARSE = "import json, sys\nfor line in open(sys.argv[1], encoding='utf-8'): json.loads(line)"
# What MongoDB 8 adds to the line of a find, so that the lines are as long as real ones.
SIGNED = (
    '"$clusterTime":{"clusterTime":{"$timestamp":{"t":1772323200,"i":12}},"signature":{"hash":'
    '{"$binary":{"base64":"AAAAAAAAAAAAAAAAAAAAAAAAAAA=","subType":"0"}},"keyId":0}},"$db"'
)
EFFORT = (
    '"planningTimeMicros":278,"keysExamined":4,"docsExamined":2,"nBatches":1,'
    '"cursorExhausted":true,"planCacheShapeHash":"388DC392","queryHash":"388DC392",'
    '"planCacheKey":"565628F1","queryFramework":"classic","reslen":321,"locks":{"Global":'
    '{"acquireCount":{"r":2}}},"readConcern":{"level":"local","provenance":"implicitDefault"},'
    '"storage":{},"cpuNanos":296714,"protocol":"op_msg","queues":{"execution":{"admissions":3},'
    '"ingress":{"admissions":1}},"workingMillis":0,"numYields"'
)
REQUESTS_A_ROUND = 3_000


def write_log(path: Path, megabytes: int) -> Counter[str]:
    """Eight clients, in rounds a minute apart. Gives how often each request was made."""
    rounds = []
    for seed in range(3):
        lines, counts = simulate(REQUESTS_A_ROUND, 8, seed=seed)
        text = "".join(lines).replace('"$db"', SIGNED).replace('"numYields"', EFFORT)
        rounds.append((text, counts))
    made, minute = Counter[str](), "%Y-%m-%dT%H:%M:"
    with path.open("w", encoding="utf-8") as file:
        for number in range(round(megabytes * 1e6 / len(rounds[0][0])) or 1):
            text, counts = rounds[number % len(rounds)]
            now = START + timedelta(minutes=number)
            file.write(text.replace(START.strftime(minute), now.strftime(minute)))
            made += counts
    return made


def capture(log: Path, design: Path) -> Cost:
    save_design(FORUM, design)
    command = [sys.executable, str(ROOT / "manage.py"), "capture", str(design), str(log)]
    return run([*command, "--out", str(design), "--seconds", "1"])


def main(megabytes: int = 1_000) -> None:
    with tempfile.TemporaryDirectory() as name:
        log, design = Path(name, "mongod.log"), Path(name, "forum.design.json")
        write_log(log, megabytes // 10)
        small = capture(log, design)
        made = write_log(log, megabytes)
        ours, theirs = capture(log, design), run([sys.executable, "-c", PARSE, str(log)])
        found = rates_in(load_design(design))
    print(
        f"{megabytes:,} MB of log: {ours.wall / theirs.wall:.2f}× the time of parsing its lines "
        f"({ours.wall:.1f} s against {theirs.wall:.1f} s); by processor time "
        f"{ours.processor / theirs.processor:.2f}× ({ours.processor:.1f} s against "
        f"{theirs.processor:.1f} s)"
    )
    print(
        f"Memory against that for a tenth of it: {ours.megabytes / small.megabytes:.2f}× "
        f"({ours.megabytes:.0f} MB against {small.megabytes:.0f} MB)"
    )
    worst = max(abs(found.get(kind, 0) / count - 1) for kind, count in made.items())
    print(
        f"{len(found)} operations for {len(made)} kinds of request; worst rate off by {worst:.1%}"
    )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:2]))
