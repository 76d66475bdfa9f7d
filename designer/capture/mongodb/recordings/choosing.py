"""Picks the application's calls out of a recording, and says whether they are a fair sample."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import pairwise

from designer.capture.mongodb.recordings.entries import Entry
from designer.capture.mongodb.recordings.recording import Recording, Stretch
from designer.capture.mongodb.recordings.statements import complete_from_shards, one_for_each
from designer.errors import InputError
from designer.text import counted, figure, listed

_HOW_TO_LOG = (
    "For a fair one, run db.setProfilingLevel(0, {slowms: 0, sampleRate: 1}) for some minutes of "
    "usual load, and then set slowms back."
)
_HOW_TO_PROFILE = "For a fair one, record some minutes of usual load with db.setProfilingLevel(2)."
# Any real workload has calls that are quicker than this.
_QUICK_MS = 10
_USUAL_SLOW_MS = 100


@dataclass
class Chosen:
    """`entries` are in the order of the files. `seconds`: None if they took no time."""

    source: str
    entries: list[Entry]
    seconds: float | None
    bias: str
    notes: list[str]


def choose(recording: Recording, is_known: Callable[[str], bool], database: str | None) -> Chosen:
    """`is_known`: whether the design has a collection. `database` may have wildcards.

    No message names a database or a collection, since those may be made from data.
    """
    source = listed(dict.fromkeys(stretch.source for stretch in recording.stretches))
    notes = list(recording.notes)
    if recording.overlaps and recording.overlaps.dropped:
        notes.append(f"{counted(recording.overlaps.dropped, 'line')} stood in two files.")
    _hand_on_settings(recording.stretches)
    sample = list(recording.entries())
    calls = [one for _, one in sample if one and one.is_applications]
    if not calls:
        raise InputError(f"There is no query of an application in {source}. {_HOW_TO_LOG}")
    databases = _databases(calls, is_known, database, source, notes)
    stretches = {
        place: stretch
        for place, stretch in enumerate(recording.stretches)
        if stretch.durations and not databases.isdisjoint(stretch.spans)
    } or dict(enumerate(recording.stretches))
    bias = _without_repeats(stretches, calls, databases, notes)
    biases = {place: _bias(stretch) for place, stretch in stretches.items()}
    if any(biases.values()) and not all(biases.values()):
        stretches = {place: one for place, one in stretches.items() if not biases[place]}
        notes.append("Only the time in which every call was recorded counts.")
    entries, weights = [], recording.sampler.weights(stretches)
    if damaged := round(sum(w for (_, one), w in zip(sample, weights, strict=True) if not one)):
        notes.append(f"Left out {counted(damaged, 'damaged line')}.")
    for (place, entry), weight in zip(sample, weights, strict=True):
        if entry and (weight or place in stretches):
            setting = recording.stretches[place].setting
            entry.weight = weight / (setting.sample_rate if setting and biases.get(place) else 1)
            entries.append(entry)
    routed = (one for one in entries if one.is_from_router)
    complete_from_shards(routed, (one for one in calls if one.is_on_shard))
    entries, look_sampled = one_for_each(entries)
    bias = bias or next(filter(None, map(biases.get, stretches)), "")
    if look_sampled and not bias:
        bias = f"{source} seems to hold only a sample of the calls. {_HOW_TO_LOG}"
    if not recording.sampler.is_whole:
        notes.append("Every call was counted. Which calls belong together was read from a sample.")
    own = [one for one in entries if one.database in databases and one.is_applications]
    if not bias:
        notes += _doubts(list(stretches.values()), own, databases)
    return Chosen(source, own, _seconds(stretches.values(), databases), bias, notes)


def _doubts(stretches: list[Stretch], calls: list[Entry], databases: set[str]) -> Iterator[str]:
    """What the recording cannot show, though the rates depend on it."""
    if any(len(one.times(databases)) > len(one.spans) for one in stretches):
        yield "The profiler seems to have been off in between. That time does not count."
    is_unsaid = all(one.setting is None and not one.is_profile for one in stretches)
    if is_unsaid and not any(one.is_statement for one in calls):
        yield (
            "The log does not say how it was recorded, and is taken to hold every call. If "
            "sampleRate was below 1, the rates are too low: include the line that set it."
        )
    if conflicts := round(sum(one.weight for one in calls if one.met_conflict and not one.session)):
        yield (
            f"{counted(conflicts, 'write')} met a conflict. A profile does not say in which "
            "transaction, so updates and deletes before it there may count twice. A log does say."
        )


def _hand_on_settings(stretches: list[Stretch]) -> None:
    """A rotated file goes on under the setting with which the one before it ended."""
    spans = [
        (min(first for first, _ in one.spans.values()), max(last for _, last in one.spans.values()))
        if one.spans and not one.is_profile
        else None
        for one in stretches
    ]
    last_of = {one.source: place for place, one in enumerate(stretches)}
    order = sorted((span, place) for place, span in enumerate(spans) if span)
    for (earlier, before), (later, after) in pairwise(order):
        is_last = last_of[stretches[before].source] == before
        if stretches[after].setting is None and is_last and earlier[1] <= later[0]:
            stretches[after].setting = stretches[before].setting


def _databases(
    calls: list[Entry],
    is_known: Callable[[str], bool],
    wanted: str | None,
    source: str,
    notes: list[str],
) -> set[str]:
    """Those that were asked for, or else the one that has most of the design's collections."""
    by_database: dict[str, list[Entry]] = defaultdict(list)
    for entry in calls:
        by_database[entry.database].append(entry)
    named = [name for name in by_database if wanted is None or fnmatchcase(name, wanted)]
    if not named:
        raise InputError(f"There is no call to a database of that name in {source}.")
    known = {
        name: [one for one in own if is_known(one.collection)] for name, own in by_database.items()
    }
    if not (fitting := [name for name in named if known[name]]):
        raise InputError(
            f"No call in {source} is to a collection of this design, so it seems to be another "
            f"database's traffic (see {by_database[named[0]][0].place}). If only the names differ, "
            "give each entity its collection's name."
        )
    best = max(fitting, key=lambda n: (len({one.collection for one in known[n]}), len(known[n])))
    chosen = set(fitting) if wanted else {best}
    if others := [name for name in by_database if name not in chosen]:
        notes.append(f"Calls to {counted(len(others), 'other database')} were left out.")
    if rival := next((name for name in fitting if name not in chosen), None):
        notes.append(
            f"The database in {known[best][0].place} was read. The one in {known[rival][0].place} "
            "has collections of this design too: name the database to choose, with * for several."
        )
    return chosen


def _without_repeats(
    stretches: dict[int, Stretch], calls: list[Entry], databases: set[str], notes: list[str]
) -> str:
    """Takes out the stretches that show another's calls once more. Gives a bias that remains."""

    def leave_out(is_repeat: Callable[[Stretch], bool], why: str) -> None:
        repeats = [place for place, stretch in stretches.items() if is_repeat(stretch)]
        if repeats and len(repeats) < len(stretches):
            names = dict.fromkeys(stretches.pop(place).source for place in repeats)
            notes.append(f"The calls in {listed(names)} were not counted: {why}.")

    routers = {one.place.source for one in calls if one.is_from_router}
    shards = {one.place.source for one in calls if one.is_on_shard} - routers
    if routers:
        leave_out(lambda one: one.source in shards, "the log of the mongos has the same calls")
    twice = "a log and a profile of the same time hold the same calls"
    logs = [one for one in stretches.values() if not one.is_profile and not _bias(one)]
    leave_out(lambda one: one.is_profile and _overlaps(one, logs, databases), twice)
    profiles = [one for one in stretches.values() if one.is_profile]
    leave_out(lambda one: not one.is_profile and _overlaps(one, profiles, databases), twice)
    if shards and not routers:
        return (
            "A shard sees only its part of the calls, and each shard counts one that goes to "
            "several. Capture the logs of the mongos routers too."
        )
    return ""


def _overlaps(one: Stretch, others: list[Stretch], databases: set[str]) -> bool:
    theirs = [span for other in others for span in other.times(databases)]
    return any(a[0] <= b[1] and b[0] <= a[1] for a in one.times(databases) for b in theirs)


def _seconds(stretches: Iterable[Stretch], databases: set[str]) -> float | None:
    """Time that several files cover counts once, and the gaps between files not at all."""
    total, reached = 0.0, float("-inf")
    for first, last in sorted(span for one in stretches for span in one.times(databases)):
        total += max(0, last - max(first, reached))
        reached = max(reached, last)
    return total / 1000 or None


def _bias(stretch: Stretch) -> str:
    """The calls' own durations count for more than the setting, which verbosity overrules."""
    setting, durations = stretch.setting, sorted(stretch.durations) or [0]
    how = _HOW_TO_PROFILE if stretch.is_profile else _HOW_TO_LOG
    quickest, quick = durations[len(durations) // 50], durations[len(durations) // 10]
    if setting is None:
        is_slow_only = quickest >= _QUICK_MS or quick >= _USUAL_SLOW_MS
    elif setting.is_filtered:
        return f"{stretch.source} holds only the calls that passed a filter. {how}"
    elif setting.slow_ms > 0 and quick < setting.slow_ms:
        return ""
    else:
        is_slow_only = setting.slow_ms > 0
    if is_slow_only:
        least = setting.slow_ms if setting else quickest
        return f"{stretch.source} holds only slow calls, of {figure(least)} ms or more. {how}"
    if setting and setting.sample_rate < 1:
        return f"{stretch.source} holds only a sample of the calls. {how}"
    return ""
