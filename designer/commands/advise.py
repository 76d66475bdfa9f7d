import shlex
import sys
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Iterator

from designer.advice import Advice, advise
from designer.advice.guide import answered, guide, open_question, outcomes
from designer.advice.key_ranking import index_reasons
from designer.advice.model import Flip, Recommendation
from designer.advice.redesign import Redesign
from designer.advice.source_indexes import IndexReview
from designer.advice.summary import advice_data, index_text
from designer.commands.arguments import add_design, add_json, print_json
from designer.design.file import load_design, save_design
from designer.errors import InputError
from designer.layout.model import key_paths
from designer.text import byte_size, counted, figure, listed, quoted


def configure(parser: ArgumentParser) -> None:
    add_design(parser)
    add_json(parser)
    parser.add_argument(
        "--flips",
        action=BooleanOptionalAction,
        help="find the rates at which each answer changes (default: where that is quick)",
    )
    parser.add_argument(
        "--lock", action="store_true", help="write today's decisions into the design file"
    )
    parser.add_argument(
        "--answer",
        action="append",
        default=[],
        metavar="QUESTION=NUMBER",
        help="write the answer to one of the listed questions into the design file",
    )


def run(arguments: Namespace) -> int:
    design = load_design(arguments.design)
    advice = advise(design, arguments.target)
    summaries = []
    for given in arguments.answer:
        design, summary = answered(advice, design, *_key_and_label(advice, given))
        advice = advise(design, arguments.target, earlier=advice)
        summaries.append(summary)
    if summaries:
        save_design(design, arguments.design)
        print(*summaries, sep="\n", file=sys.stderr)
    if arguments.lock:
        advice = advice.unlocked
        decisions = design.decisions | advice.locked().decisions
        save_design(design.replace(decisions=decisions), arguments.design)
        print(
            f"Locked the decisions for {advice.target.label} in {arguments.design}.",
            file=sys.stderr,
        )
    with_flips = advice.are_flips_quick if arguments.flips is None else arguments.flips
    if arguments.json:
        print_json(advice_data(advice, with_flips=with_flips))
    else:
        print("\n".join(_lines(advice, with_flips)))
    return 0


def _key_and_label(advice: Advice, given: str) -> tuple[str, str]:
    key, _, number = given.rpartition("=")
    answers = open_question(advice, key or given).answers
    labels = {str(place): answer.label for place, answer in enumerate(answers, 1)}
    if number not in labels:
        raise InputError(f"Answer {quoted(key or given)} with a number from 1 to {len(labels)}.")
    return key, labels[number]


def _questions(advice: Advice) -> Iterator[str]:
    if asked := guide(advice):
        yield "\nQuestions, the one that changes most first"
    for place, question in enumerate(asked, 1):
        yield f"  {place}. {question.text}"
        yield f"     {question.meanwhile}"
        for outcome in outcomes(advice, question):
            argument = shlex.quote(f"{question.key}={outcome.number}")
            yield f"     --answer {argument}  {outcome.answer.label}. {outcome.summary}"


def _redesign(redesign: Redesign) -> Iterator[str]:
    yield f"\n{redesign.headline}"
    for place, change in enumerate(redesign.changes, 1):
        yield f"  {place}. {change.effect.capitalize()}"
        for one in change.differences:
            yield f"     {one.link.name}: {one.advised} (today: {one.today})"
    if rest := redesign.rest:
        names = listed(one.link.name for one in rest.differences)
        effect = f", {rest.effect}" if redesign.cost_today else ""
        yield f"  {redesign.rest_title}{effect}: {names}"
    for one in redesign.risks:
        yield f"  Today’s way of storing {one.link.name} is ruled out. {one.ruled_out}"
    yield from (f"  {note}" for note in redesign.notes)


def _indexes_today(review: IndexReview) -> Iterator[str]:
    if review.missing:
        yield "\nIndexes that are missing today"
    for one in review.missing:
        effect = f": {one.effect}" if one.effect else ""
        yield f"  {one.collection} {one.text}{effect}. {one.reason}"
    if review.unused:
        yield "\nIndexes that no operation uses"
    for spare in review.unused:
        yield f"  {spare.collection} {spare.text}. {spare.reason}"
    if review.unknown:
        yield f"\n{review.unknown_note}"


def _lines(advice: Advice, with_flips: bool) -> Iterator[str]:
    yield f"{advice.design.name}, on {advice.target.label}"
    if advice.redesign:
        yield from _redesign(advice.redesign)
    if advice.index_review:
        yield from _indexes_today(advice.index_review)
    for recommendation in advice.recommendations:
        flips = advice.flips(recommendation.relationship) if with_flips else ()
        yield from _recommendation(recommendation, flips)
    yield f"\n{advice.target.collection_noun.capitalize()}s"
    for collection in advice.layout.collections:
        size = f"{counted(collection.count, 'document')}, {byte_size(collection.size)}"
        yield f"  {collection.name}: {listed(collection.entities) or 'pairs'} ({size})"
        if collection.key:
            paths = ", ".join(key_paths(collection))
            key = paths if advice.target.partitioned else collection.key_text
            recipe = advice.layout.documents.key(collection.stores[0]).recipe
            yield f"    {advice.target.key_noun} {key}" + (f": {recipe.text}" if recipe else "")
        for copy in advice.layout.secondary_indexes_of(collection):
            reasons = " ".join(index_reasons(advice.layout, copy))
            yield f"    global secondary index {copy.container.name} on {copy.key_path}. {reasons}"
        if series := collection.time_series:
            yield f"    time series by {series.time_field}, granularity {collection.granularity}"
        for index in collection.indexes:
            yield f"    index {index_text(index)}: {listed(index.operations) or index.reason}"
    if advice.operations:
        yield f"\nWorkload, estimated in {advice.target.cost_unit}"
    for name, cost in advice.operations.items():
        yield f"  {name}: {figure(cost.cost)} each, {cost.share:.0%} of the total"
        for step in cost.steps:
            yield f"    {figure(step.cost):>7}  {step.sentence} ({step.working})"
    if advice.estimate:
        yield ""
    for estimate in advice.estimate:
        yield f"{estimate.label}: {estimate.value}"
    for option in advice.capacities:
        yield f"  Throughput a month, {option.mode}: {option.verdict}"
    yield from _questions(advice)
    if advice.operations and not with_flips:
        yield "\nTo see the rates at which each answer changes, add --flips."
    if advice.findings:
        yield f"\n{counted(len(advice.findings), 'finding')}: see “nestwise lint”."


def _recommendation(recommendation: Recommendation, flips: tuple[Flip, ...]) -> Iterator[str]:
    yield f"\n{recommendation.relationship}: {recommendation.headline}"
    for reason in (*recommendation.reasons, *(flip.sentence for flip in flips)):
        yield f"  - {reason}"
    for write in recommendation.owes:
        yield f"  Owed: {write}"
    for offer in recommendation.offers:
        yield f"  {'Ruled out' if offer.ruled_out else 'Consider'}: {offer.label}. {offer.why_not}"
    for other in recommendation.alternatives:
        verdict = "ruled out" if other.ruled_out else f"{other.cost:.2f}×" if other.cost else "lost"
        yield f"  {verdict:>11}  {other.label}. {other.why_not}"
