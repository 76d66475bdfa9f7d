"""`nestwise export` beside npm's json-schema-faker, and how it grows, as whole processes."""

import json
import statistics
import sys
import tempfile
from pathlib import Path

from benchmarks.importing import ROOT, Cost, run

SHARED = ROOT.parent / "shared"
SAMPLES = 50_000
ROUNDS = 3

# As many documents from each exported schema as its sample file has lines, written the same way.
FAKER = """
const fs = require("fs"), [folder, counts] = process.argv.slice(1);
import("json-schema-faker").then(({createGeneratorSync}) => {
  for (const [name, count] of Object.entries(JSON.parse(counts))) {
    const schema = JSON.parse(fs.readFileSync(`${folder}/schemas/${name}.schema.json`));
    const generator = createGeneratorSync({seed: 1}), lines = [];
    while (lines.length < count) lines.push(JSON.stringify(generator.generate(schema)));
    fs.writeFileSync(`${folder}.${name}.jsonl`, lines.join("\\n"));
  }
});
"""

# The hardest case: one small kind of document, so that starting up weighs most.
CONTACTS = {
    "format": 1,
    "name": "Contacts",
    "entities": [
        {
            "name": "Contact",
            "fields": [
                {"name": "name", "type": "string", "required": True},
                {"name": "email", "type": "string", "format": "email", "unique": True},
                {"name": "city", "type": "string", "required": True},
                {"name": "age", "type": "int", "min": 18, "max": 99},
                {"name": "createdAt", "type": "date", "required": True},
                {"name": "tags", "type": "array", "items": {"type": "string"}, "max_items": 5},
            ],
        }
    ],
}


def export(design: Path, samples: int, out: Path, target: str = "mongodb") -> list[str]:
    options = ["--out", str(out), "--samples", str(samples), "--target", target]
    return [sys.executable, str(ROOT / "manage.py"), "export", str(design), *options]


def in_turns(*commands: list[str]) -> list[Cost]:
    """Each command's median cost. They take turns, so that a busy moment slows all."""
    rounds = [[run(command) for command in commands] for _ in range(ROUNDS)]
    return [
        Cost(*map(statistics.median, zip(*costs, strict=True)))
        for costs in zip(*rounds, strict=True)
    ]


def compare(design: Path, target: str, out: Path) -> None:
    """About SAMPLES documents in all, shared among the design's collections."""
    run(export(design, 1, out, target))
    ours = export(design, SAMPLES // len(list(out.glob("samples/*.jsonl"))), out, target)
    run(ours)
    counts = {path.stem: path.read_bytes().count(b"\n") for path in out.glob("samples/*.jsonl")}
    we, they = in_turns(ours, ["node", "-e", FAKER, str(out), json.dumps(counts)])
    print(
        f"{design.name} on {target}, {sum(counts.values()):,} documents: "
        f"{they.wall / we.wall:.1f}× the speed ({we.wall:.2f} s against {they.wall:.2f} s); "
        f"by processor time {they.processor / we.processor:.1f}× "
        f"({we.processor:.2f} s against {they.processor:.2f} s)"
    )


def growth(label: str, small: Cost, large: Cost) -> None:
    print(
        f"{label}: {large.processor / small.processor:.1f}× the processor time "
        f"({large.processor:.1f} s against {small.processor:.1f} s), "
        f"{large.megabytes / small.megabytes:.2f}× the memory "
        f"({large.megabytes:.0f} MB against {small.megabytes:.0f} MB)"
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        contacts = folder / "contacts.design.json"
        contacts.write_text(json.dumps(CONTACTS))
        shop = ROOT / "designer" / "examples" / "shop.design.json"
        for design in (contacts, shop, SHARED / "designs" / "blog.design.json"):
            for target in ("mongodb", "cosmos"):
                compare(design, target, folder / f"{design.stem}.{target}")
        few, many = (
            run(export(contacts, count, folder / "many")) for count in (100_000, 1_000_000)
        )
        growth("1,000,000 samples against 100,000", few, many)


if __name__ == "__main__":
    main()
