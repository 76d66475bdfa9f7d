"""`nestwise infer` beside npm's mongodb-schema and @dbml/core, each as a whole process."""

import gzip
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import bson
from bson import json_util

ROOT = Path(__file__).resolve().parents[1]
INPUTS = ROOT.parent / "shared" / "inputs"
ROUNDS = 5

# Streaming, and without its store of sample values.
MONGODB_SCHEMA = """
const {parseSchema} = require("mongodb-schema"), {EJSON} = require("bson");
const input = require("fs").createReadStream(process.argv[1]);
async function* documents() {
  for await (const line of require("readline").createInterface({input})) yield EJSON.parse(line);
}
parseSchema(documents(), {storeValues: false}).then((found) => console.log(JSON.stringify(found)));
"""
DBML = """
const sql = require("fs").readFileSync(process.argv[1], "utf8");
console.log(require("@dbml/core").importer.import(sql, "mysql"));
"""


class Cost(NamedTuple):
    wall: float
    processor: float
    megabytes: float


# A child's peak memory starts from its parent's, so a process that holds nothing starts it.
_LAUNCHER = """
import os, sys, time
start = time.perf_counter()
quiet = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_WRONLY, 0) for stream in (1, 2)]
child = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet)
_, status, usage = os.wait4(child, 0)
print(status, time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
"""


def run(command: list[str]) -> Cost:
    launch = [sys.executable, "-S", "-c", _LAUNCHER, *command]
    printed = subprocess.check_output(launch, cwd=ROOT / "tests" / "node")
    status, wall, processor, peak = map(float, printed.split())
    if status:
        raise SystemExit(f"{command[0]} failed on {command[-1]}")
    return Cost(wall, processor, peak * (1 if sys.platform == "darwin" else 1024) / 1e6)


def infer(source: Path, folder: Path) -> list[str]:
    out = str(folder / f"{source.stem}.design.json")
    return [sys.executable, str(ROOT / "manage.py"), "infer", "--out", out, str(source)]


def compare(label: str, script: str, source: Path, folder: Path) -> None:
    """The runs take turns, so that a busy moment slows both."""
    commands = (infer(source, folder), ["node", "-e", script, str(source)])
    rounds = [[run(command) for command in commands] for _ in range(ROUNDS)]
    ours, theirs = (
        Cost(*map(statistics.median, zip(*costs, strict=True)))
        for costs in zip(*rounds, strict=True)
    )
    print(
        f"{label}: {theirs.wall / ours.wall:.1f}× the speed ({ours.wall:.2f} s against "
        f"{theirs.wall:.2f} s); by processor time {theirs.processor / ours.processor:.1f}× "
        f"({ours.processor:.2f} s against {theirs.processor:.2f} s)"
    )


def write_documents(name: str, count: int, folder: Path) -> Path:
    """A real export, repeated, with an id of its own in each document."""
    opening = len('{"_id":{"$oid":"') + 24
    lines = (INPUTS / "documents" / name).read_text(encoding="utf-8").splitlines()
    path = folder / f"{count}.{name}"
    with path.open("w", encoding="utf-8") as file:
        for number in range(count):
            file.write(f'{{"_id":{{"$oid":"{number:024x}{lines[number % len(lines)][opening:]}\n')
    return path


def as_one_object(source: Path) -> Path:
    path = source.with_suffix(".object.json")
    with source.open("rb") as lines, path.open("wb") as file:
        file.write(b'{"members": [' + next(lines))
        file.writelines(b"," + line for line in lines)
        file.write(b"]}")
    return path


def as_packed_bson(source: Path) -> Path:
    path = source.with_suffix(".bson.gz")
    with source.open("rb") as lines, gzip.open(path, "wb", compresslevel=1) as file:
        file.writelines(bson.encode(json_util.loads(line)) for line in lines)
    return path


FORMS: dict[str, Callable[[Path], Path]] = {
    "one a line": lambda source: source,
    "in one object": as_one_object,
    "as mongodump --gzip writes them": as_packed_bson,
}


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        compare("Fineract against @dbml/core", DBML, INPUTS / "sql" / "fineract.mysql.sql", folder)
        for export in ("mflix.theaters.json", "fanclub.members.json"):
            source = write_documents(export, 100_000, folder)
            compare(f"100,000 of {export} against mongodb-schema", MONGODB_SCHEMA, source, folder)
        many = write_documents(export, 1_000_000, folder)
        for form, rewrite in FORMS.items():
            low, high = (run(infer(rewrite(path), folder)).megabytes for path in (source, many))
            print(
                f"Memory for 1,000,000 documents against 100,000, {form}: {high / low:.2f}× "
                f"({high:.0f} MB against {low:.0f} MB)"
            )


if __name__ == "__main__":
    main()
