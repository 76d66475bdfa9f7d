"""Makes one entry of each write, which a log shows twice: as statements, then as their command."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from designer.capture.mongodb.recordings.entries import Entry, as_document, number

_STATEMENTS = {"update": "updates", "delete": "deletes", "bulkWrite": "ops"}
_FEWEST_UNPAIRED = 5
_CLOCK_SKEW_MS = 50
_RETRY_MS = 1_000


class Statements(NamedTuple):
    """`look_sampled`: many statements lack their command, and many commands their statements."""

    entries: list[Entry]
    look_sampled: bool


def one_for_each(entries: list[Entry]) -> Statements:
    """A statement takes its session from its command. Undone transactions count as failed."""
    shown = {(one.place.source, one.verb) for one in entries if one.is_statement}
    waiting: dict[str, list[Entry]] = defaultdict(list)
    kept: list[Entry] = []
    paired = lone_statements = lone_commands = 0
    for entry in entries:
        if entry.is_statement:
            waiting[entry.connection].append(entry)
            kept.append(entry)
            continue
        own = waiting.pop(entry.connection, []) if entry.connection else []
        if entry.verb not in _STATEMENTS:
            lone_statements += bool(own)
            kept.append(entry)
        elif own:
            paired += 1
            _pass_on(entry, own)
        elif (entry.place.source, entry.verb) in shown:
            lone_commands += not entry.has_failed
        else:
            kept += list(statements_of(entry)) or [entry]
    undone = {
        one.transaction for one in entries if one.has_failed or one.verb == "abortTransaction"
    } - {""}
    undone |= _tried_again(entries, undone)
    for entry in kept:
        entry.has_failed |= entry.transaction in undone
    return Statements(kept, min(lone_statements, lone_commands) >= _FEWEST_UNPAIRED + paired / 5)


def _tried_again(entries: list[Entry], undone: set[str]) -> set[str]:
    """A profile does not say in which transaction an update met a conflict. It is one that was
    last heard of just before, and whose session then began another in the same way."""
    conflicts = [one for one in entries if one.met_conflict and not one.session]
    sessions: dict[str, dict[str, list[Entry]]] = defaultdict(lambda: defaultdict(list))
    for one in entries if conflicts else ():
        if one.transaction:
            sessions[one.session][one.transaction].append(one)
    # The last call of an attempt, and the first of the next.
    repeats = [
        (first[-1], then[0])
        for attempts in sessions.values()
        for first, then in pairwise(attempts.values())
        if (first[0].verb, first[0].collection) == (then[0].verb, then[0].collection)
        and then[0].start - first[-1].end <= _RETRY_MS
        and first[0].transaction not in undone
    ]
    found: set[str] = set()
    for conflict in conflicts:
        around = [
            (again.end - last.end, last.transaction)
            for last, again in repeats
            if last.host == conflict.host and last.end <= conflict.end <= again.end
            if last.transaction not in found
        ]
        if around:
            found.add(min(around)[1])
    return found


def complete_from_shards(routed: Iterable[Entry], on_shards: Iterable[Entry]) -> None:
    """A mongos logs most drivers' updates and deletes without their statements. A shard has them.

    In a sample the very call may be missing. Then the shards' others to that collection take turns.
    """
    listed: dict[tuple[str, str, str], list[Entry]] = defaultdict(list)
    for one in sorted(on_shards, key=_end):
        if _STATEMENTS.get(one.verb) in one.command:
            listed[one.verb, one.database, one.collection].append(one)
    for turn, entry in enumerate(one for one in routed if one.verb in _STATEMENTS):
        alike, key = listed[entry.verb, entry.database, entry.collection], _STATEMENTS[entry.verb]
        if alike and key not in entry.command:
            first = bisect_left(alike, entry.start - _CLOCK_SKEW_MS, key=_end)
            last = bisect_left(alike, entry.end + _CLOCK_SKEW_MS, key=_end)
            own = [one for one in alike[first:last] if one.session == entry.session]
            other = alike[turn % len(alike)]
            found = min(own, key=lambda one: abs(one.end - entry.end), default=other)
            entry.command = entry.command | {key: found.command[key]}


def _end(entry: Entry) -> float:
    return entry.end


def _pass_on(command: Entry, statements: Iterable[Entry]) -> None:
    for one in statements:
        one.session, one.transaction = command.session, command.transaction
        one.host = command.host or one.host
        one.has_failed |= command.has_failed


def statements_of(command: Entry) -> Iterator[Entry]:
    """Those that a command lists itself, as on a mongos."""
    listed = command.command.get(_STATEMENTS.get(command.verb, ""))
    if not isinstance(listed, list):
        return
    for statement in map(as_document, listed):
        one = replace(command, command=statement, is_statement=True)
        if command.verb == "bulkWrite":
            one.verb = next(iter(statement), "")
            spaces, place = command.command.get("nsInfo"), int(number(statement.get(one.verb)) or 0)
            if not (isinstance(spaces, list) and 0 <= place < len(spaces)):
                continue
            namespace = str(as_document(spaces[place]).get("ns"))
            one.database, _, one.collection = namespace.partition(".")
        one.returned = command.returned if len(listed) == 1 else 1
        yield one
