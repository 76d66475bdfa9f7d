"""Measures the advice on a real MongoDB, and fits the cost model's rates.

    python -m benchmarks.advice_accuracy [--fit] [--uri URI] [--seconds N] [--save FILE]

The designs in suite/fitted are the only ones that --fit sees; those in suite/unfitted are the
test. Their rates and sizes are invented (model-labelled). Without --uri it starts `mongod`.
"""

import argparse
import json
import tempfile
from contextlib import ExitStack
from math import exp, log
from operator import mul
from pathlib import Path
from statistics import correlation, geometric_mean

from designer.design.file import load_design
from designer.measure.contenders import contenders, without_twins
from designer.measure.prediction import as_loaded
from designer.measure.run import Budget, measure
from designer.targets.mongodb.costs import RATES, Work, work
from tests.support.mongodb import replica_set

SUITE = Path(__file__).with_name("suite")
SEED = 1
# Loopback hides what bytes and index entries cost a network, an oplog and a disk, and the fit would
# make them free. They are held at no less than this.
LEAST_RATES = {
    "documents_read": 0.002,
    "kb_loaded": 0.001,
    "kb_returned": 0.002,
    "kb_written": 0.002,
    "keys_written": 0.02,
}
# In the newer engine, a debug build of mongod spills every $group to disk. A release does not.
NO_SPILLING = ("--setParameter", "internalQueryFrameworkControl=forceClassicEngine")
# These need data larger than memory, so no run here can fit them.
UNFITTED = ("cache_misses", "kb_from_disk")


def run(path, uri, budget):
    """Every default rival, and every allowed alternative of each relationship."""
    design = load_design(path)
    names = [None, *(link.name for link in design.relationships)]
    rivals = without_twins(one for name in names for one in contenders(design, name))
    result = measure(design, uri, budget, rivals=rivals, seed=SEED).model_dump(mode="json")
    data = budget.data(rivals[0].advice, SEED)
    for rival, layout in zip(rivals, result["layouts"], strict=True):
        loaded = as_loaded(rival.advice, data).layout
        for operation in layout["operations"]:
            works = (work(step, loaded.documents) for step in loaded.steps[operation["name"]])
            operation["work"] = [sum(column) for column in zip(*works, strict=True)]
    return result


def fit(results):
    """Non-negative rates with the least squared relative error, by coordinate descent.

    Each design gets a speed of its own, since the machine's varies from one run to the next.
    """
    designs = [
        [
            (one["work"], one["median_ms"])
            for layout in result["layouts"]
            for one in layout["operations"]
        ]
        for result in results
    ]
    rates = list(RATES)
    for _ in range(300):
        rows = []
        for samples in designs:
            speed = exp(sum(log(ms / sum(map(mul, rates, w))) for w, ms in samples) / len(samples))
            rows += [
                [amount * speed / ms / len(samples) ** 0.5 for amount in w] + [len(samples) ** -0.5]
                for w, ms in samples
            ]
        for position, name in enumerate(Work._fields):
            weight = sum(row[position] ** 2 for row in rows)
            if name not in UNFITTED and weight:
                miss = sum(row[position] * (row[-1] - sum(map(mul, rates, row))) for row in rows)
                rates[position] = max(LEAST_RATES.get(name, 0), rates[position] + miss / weight)
        rates = [
            rate if name in UNFITTED else rate / rates[0]
            for name, rate in zip(Work._fields, rates, strict=True)
        ]
    return Work(*(float(f"{rate:.2g}") for rate in rates))


def ranks(values):
    ordered = sorted(values)
    return [ordered.index(value) + (ordered.count(value) - 1) / 2 for value in values]


def rank_correlation(pairs):
    return correlation(*map(ranks, zip(*pairs, strict=True)))


def report(results):
    print(f"{'Design':14} Layouts  Recommended/best  Everything referenced/recommended")
    gains, pairs = [], []
    for result in results:
        layouts = result["layouts"]
        best = min(layouts, key=lambda layout: layout["measured"])
        referenced = next(
            (one for one in layouts if "Everything referenced" in one["name"]), layouts[0]
        )
        gains.append(referenced["measured"])
        pairs += [(one["predicted"], one["measured"]) for one in layouts[1:]]
        better = "" if best is layouts[0] else f"   best: {best['name']}"
        print(
            f"{result['design']:14} {len(layouts):7}  {1 / best['measured']:16.2f}  "
            f"{gains[-1]:33.2f}{better}"
        )
    print(
        f"Rank correlation of predicted and measured cost, {len(pairs)} rivals: "
        f"{rank_correlation(pairs):.2f}"
    )
    print(f"Gain over everything referenced, geometric mean: {geometric_mean(gains):.2f}×")


def main(argv=()):
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--fit", action="store_true", help="run suite/fitted and print new rates")
    parser.add_argument("--uri")
    parser.add_argument("--seconds", type=float, default=20)
    parser.add_argument("--save", type=Path, help="keep the raw measurements in this file")
    arguments = parser.parse_args(argv)
    paths = sorted((SUITE / ("fitted" if arguments.fit else "unfitted")).glob("*.design.json"))
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        uri = arguments.uri or stack.enter_context(replica_set(folder, "rs0", *NO_SPILLING))
        results = [run(path, uri, Budget(seconds=arguments.seconds)) for path in paths]
    if arguments.save:
        arguments.save.write_text(json.dumps(results))
    report(results)
    if arguments.fit:
        print(f"RATES = {fit(results)}")


if __name__ == "__main__":
    main(None)
