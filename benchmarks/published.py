"""Sets the advice and the request-unit model beside published answers. Nothing here is timed."""

import json
from pathlib import Path
from typing import NamedTuple

from designer.advice import advise
from designer.advice.rivals import with_choices
from designer.design.file import design_from_data
from designer.design.storage import Choice, Override
from designer.examples import load_example
from designer.targets.cosmos.costs import physical_partitions, request_units

CASES = Path(__file__).resolve().parents[2] / "shared" / "cases" / "relationships.json"

# Request units that Microsoft measured, from "How to model and partition data on Azure Cosmos DB
# using a real-world example": V1, V2.
MEASURED = {
    "C1": (5.71, 5.71), "Q1": (1, 1), "C2": (8.76, 8.76), "Q2": (19.54, 1), "Q3": (619.41, 201.54),
    "C3": (8.57, 15.27), "Q4": (27.72, 7.72), "C4": (7.05, 14.67), "Q5": (58.92, 8.92),
    "Q6": (2063.54, 532.33),
}  # fmt: skip
# The article does not say how many physical partitions it had. This is the second guess shown.
MANY_PARTITIONS = 50


class Row(NamedTuple):
    version: str
    request: str
    measured: float
    estimated: float
    partitions: int
    with_many_partitions: float
    fans_out: bool


def case_answers(cases):
    for case in cases:
        [choice] = advise(design_from_data(case["design"])).choices.values()
        answer = (
            "extended_ref" if choice.copies and choice.strategy != "subset" else choice.strategy
        )
        yield case["id"], answer, case["accept"]


def _version(design, denormalised):
    copies = (("User", "username"),) if denormalised else ()
    choices = {
        link.name: Choice(strategy="parent_ref", copies=copies)
        if link.parent == "User"
        else Choice(strategy="parent_ref", counted=denormalised)
        for link in design.relationships
    }
    # Neither version has a second copy of the posts.
    as_published = Override(partition_key=("/postId",), secondary_indexes=())
    by_post = dict.fromkeys(("Post", "Comment", "Like"), as_published)
    return advise(with_choices(design, choices).replace(overrides={"cosmos": by_post}))


def blog_platform_figures():
    design = load_example("blog-platform")
    # The measured post had 20 comments: V1 and V2 differ by 20 look-ups of a username.
    links = (
        r.replace(children={"avg": 20}) if r.name == "comments" else r for r in design.relationships
    )
    design = design.replace(relationships=tuple(links))
    for position, version in enumerate(("V1", "V2")):
        advice = _version(design, denormalised=bool(position))
        partitions = physical_partitions("Post", advice.layout.documents)
        for name, cost in advice.operations.items():
            if measured := MEASURED.get(name[:2]):
                steps = advice.layout.steps[name]
                many = sum(request_units(s, 1 if s.routed else MANY_PARTITIONS) for s in steps)
                fans_out = not all(step.routed for step in steps)
                yield Row(version, name, measured[position], cost.cost, partitions, many, fans_out)


def main():
    answers = list(case_answers(json.loads(CASES.read_text())))
    misses = [answer for answer in answers if answer[1] not in answer[2]]
    print(f"Published cases: {len(answers) - len(misses)} of {len(answers)} agree")
    for case, answer, accepted in misses:
        print(f"  {case}: {answer}, published {' or '.join(accepted)}")
    print("Blog platform, RU: measured, estimated (ratio)")
    for row in blog_platform_figures():
        line = f"  {row.version} {row.request:22} {row.measured:8.2f} {row.estimated:8.2f}"
        line += f" ({row.estimated / row.measured:.2f})"
        if row.fans_out:
            many = row.with_many_partitions
            line += (
                f" on {row.partitions} partitions; on {MANY_PARTITIONS}: {many:.0f} "
                f"({many / row.measured:.2f})"
            )
        print(line)


if __name__ == "__main__":
    main()
