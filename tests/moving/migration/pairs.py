"""Random pairs of designs, and what must hold of a migration from the one to the other."""

from random import Random

import pytest

from designer import edits
from designer.advice.rivals import with_choices, without_pins
from designer.design.graph import Graph
from designer.design.identifiers import with_ids
from designer.design.pins import ID_SIDES, obstacle
from designer.design.storage import Choice
from designer.design.sums import summable
from designer.errors import DesignError
from designer.targets.mongodb.queries import load, operation_text
from tests.moving.migration.databases import BOTH, Case
from tests.queries.layouts import check_stored, script_for, wire_of
from tests.queries.mongodb import stored
from tests.queries.reference import Refused, mismatch
from tests.support.designs import STRATEGIES


def repinned(design, random, like=None, *, snapshots=False):
    """With any choices that can be built. Each of those in `like` is kept half of the time."""
    design = without_pins(design)
    graph, chosen = Graph(design), {}
    for link in random.sample(design.relationships, len(design.relationships)):
        earlier = [like[link.name]] if like and random.random() < 0.3 else []
        choices = earlier + [_choice(graph, link, random, snapshots) for _ in range(20)]
        fitting = (one for one in choices if not obstacle(graph, chosen, link, one))
        chosen[link.name] = next(fitting, Choice(strategy="parent_ref"))
    return with_choices(design, chosen), chosen


def _choice(graph, link, random, snapshots):
    strategy = random.choice(STRATEGIES)
    copies = tuple(
        (link.entity(toward), field.name)
        for toward in ID_SIDES[strategy]
        for field in graph.fields(link.entity(toward))
        if random.random() < 0.3
    )
    summed = tuple(name for name in summable(graph, link.child) if random.random() < 0.3)
    return Choice(
        strategy=strategy,
        size=random.choice([2, 3]) if strategy in ("subset", "bucket") else None,
        copies=tuple(dict.fromkeys(copies)),
        snapshots=copies[:1] if snapshots and random.random() < 0.3 else (),
        counted=bool(summed) or random.random() < 0.4,
        summed=summed,
    )


def renamed(design, random):
    """Some of its entities, relationships and their fields."""
    owners = (*design.entities, *design.relationships)
    for element in [one for owner in owners for one in (owner, *owner.fields)]:
        is_key = any(element.name in (*e.key, "id", "_id") for e in design.entities)
        if random.random() < 0.2 and not is_key:
            try:
                design = edits.update(design, element.id, name=f"new {element.name}")
            except DesignError:
                continue
    return design


def random_case(design, seed, *, renames):
    random = Random(seed)
    old, choices = repinned(with_ids(design), random, snapshots=renames)
    new, _ = repinned(old, random, choices, snapshots=renames)
    return Case(old, renamed(new, random) if renames else new)


def killed_and_run_again(shell, database, case, name, random, **options):
    outcome = shell.attempt(
        database, case.migration, name, kill_at=random.randint(1, 120), **options
    )
    if outcome.error:
        assert outcome.error == "killed", outcome.printed + outcome.error
        shell.run(database, case.migration, name, **options)


def check_quiet(shell, database, case, seed, *, kills=False):
    """Nothing else writes, so the documents end just as arranging afresh has them."""
    data, random = case.data(seed, records=3), Random(seed)
    case.store(database, data)
    for name in BOTH:
        if kills:
            killed_and_run_again(shell, database, case, name, random, batch=4)
        else:
            shell.run(database, case.migration, name)
    case.check(database, data)


def check_busy(shell, database, case, seed):
    """The old functions write between two runs, and then the new ones. All give right answers."""
    advices = case.diff.old, case.diff.new
    skip = [
        one.name
        for one in case.old.design.operations
        for layout in (case.old, case.new)
        if "NotImplementedError" in operation_text(layout, one.name, "python")
    ]
    script = script_for(advices, seed, records=3, rounds=2, skip=skip)
    case.store(database, script.start)
    half = len(script.steps) // 2
    shell.run(database, case.migration, "migrate.js")
    _play(database, case.old, script.steps[:half])
    shell.run(database, case.migration, "migrate.js")
    is_waiting = case.migration.plan.contested or any(
        one.late_paths for one in case.migration.settings
    )
    if not is_waiting:
        _play(database, case.new, script.steps[half:])
        shell.run(database, case.migration, "migrate.js")
    shell.run(database, case.migration, "finish.js")
    if is_waiting:
        _play(database, case.new, script.steps[half:])
    check_stored(stored(database, case.new), case.new, script.end)
    case.check_settings(database)


def _play(database, layout, steps):
    wire, functions = wire_of(layout), load(layout)
    for call, expected in steps:
        name, arguments = call.signature.operation.name, wire(call.arguments)
        if expected is Refused:
            with pytest.raises(ValueError, match="Cannot delete"):
                functions[name](database, *arguments)
        else:
            fault = mismatch(expected, functions[name](database, *arguments), wire)
            assert fault is None, f"{name}{arguments}: {fault}"
