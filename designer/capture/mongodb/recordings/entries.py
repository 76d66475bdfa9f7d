"""One call as a log line or a profile's document records it. Its values are still in it."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from math import inf
from typing import Any

from designer.design.fields import parse_date
from designer.importers.report import SourcePlace
from designer.importers.stored import SYSTEM_DATABASES, SYSTEM_PREFIXES

Document = dict[str, Any]

QUERY_LINE = 51803
VERBS = frozenset({
    "find", "getMore", "aggregate", "count", "distinct", "insert", "update", "delete",
    "findAndModify", "mapReduce",
})  # fmt: skip
_WRITE_CONFLICT = 112
_NUMBERS = ("$numberInt", "$numberLong", "$numberDouble", "$numberDecimal")
_MONITORING = frozenset({"$collStats", "$indexStats", "$planCacheStats", "$listSearchIndexes"})
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_PROFILED = {"query": "find", "getmore": "getMore", "remove": "delete"}


@dataclass(slots=True)
class Entry:
    """Times are in milliseconds. `verb` is the command's name.

    `is_statement`: one update or delete out of a command, which the log shows apart from it.
    `returned`: the documents found, matched or inserted; infinite if that is not known.
    `weight`: for how many calls of the recording it stands.
    """

    place: SourcePlace
    database: str
    collection: str
    verb: str
    command: Document
    start: float = 0
    end: float = 0
    host: str = ""
    connection: str = ""
    session: str = ""
    transaction: str = ""
    returned: float = inf
    is_statement: bool = False
    has_failed: bool = False
    met_conflict: bool = False
    is_internal: bool = False
    is_from_router: bool = False
    is_on_shard: bool = False
    weight: float = 1

    @property
    def whereabouts(self) -> str:
        """A profile has no lines, so its entries go by their `ts`."""
        with suppress(OverflowError):
            if not self.place.line:
                time = (_EPOCH + timedelta(milliseconds=self.end)).isoformat("T", "milliseconds")
                return f"{self.place}, at {time}"
        return str(self.place)

    @property
    def is_applications(self) -> bool:
        """As opposed to the server's own work, a driver's handshake or a monitor's look."""
        is_systems = self.database in SYSTEM_DATABASES or self.collection.startswith(
            SYSTEM_PREFIXES
        )
        stages = self.command.get("pipeline")
        first = as_document(stages[0]) if isinstance(stages, list) and stages else {}
        is_watching = not _MONITORING.isdisjoint(first)
        return self.verb in VERBS and not (is_systems or is_watching or self.is_internal)


def number(value: object) -> float | None:
    """Also of Extended JSON."""
    if isinstance(value, dict) and len(value) == 1:
        with suppress(TypeError, ValueError, OverflowError):
            return next((float(value[key]) for key in _NUMBERS if key in value), None)
    return value if isinstance(value, int | float) and not isinstance(value, bool) else None


def milliseconds(value: object) -> float | None:
    moment = value.get("$date") if isinstance(value, dict) else value
    if isinstance(moment, str):
        with suppress(ValueError, OverflowError):
            return round(parse_date(moment).timestamp() * 1000)
    found = number(moment)
    return found if found is not None and abs(found) < 1e15 else None


def as_document(value: object) -> Document:
    return value if isinstance(value, dict) else {}


def verb_of(command: Document) -> str:
    """Its first key, unless a log shipper has put the keys into another order."""
    named = (key for key in command if key in VERBS and not isinstance(command[key], dict | list))
    return next(named, "q" if "q" in command else next(iter(command), ""))


def is_log_line(document: Document) -> bool:
    return "t" in document and "msg" in document


def is_profiled(document: Document) -> bool:
    return "op" in document and "ns" in document and "ts" in document


def entry_of(document: Document, place: SourcePlace) -> Entry | None:
    """None if it records no call."""
    if is_profiled(document):
        facts, end, took = document, milliseconds(document["ts"]), document.get("millis")
        host, connection, kind = str(facts.get("client", "")), "", str(facts["op"])
    else:
        facts = as_document(document.get("attr"))
        end, took = milliseconds(document.get("t")), facts.get("durationMillis")
        host, kind = str(facts.get("remote", "")).rpartition(":")[0], str(facts.get("type"))
        connection = f"{place.source} {document.get('ctx')}"
    command = as_document(facts.get("command"))
    if end is None or "ns" not in facts:
        return None
    _restore(command, as_document(as_document(facts.get("truncated")).get("command")))
    database, _, collection = str(facts["ns"]).partition(".")
    verb = verb_of(command)
    is_statement = verb == "q" or (
        verb in ("insert", "update", "delete") and number(command[verb]) is not None
    )
    if verb == "q":
        verb = "update" if "u" in command or kind == "update" else "delete"
    elif verb in ("$truncated", ""):
        verb = _PROFILED.get(kind, kind if kind in ("insert", "update") else "aggregate")
    elif collection == "$cmd" and isinstance(command[verb], str):
        collection = command[verb]
    session = str(as_document(command.get("lsid")).get("id", ""))
    is_in_transaction = command.get("autocommit") is False
    return Entry(
        place,
        database,
        collection,
        "findAndModify" if verb == "findandmodify" else verb,
        as_document(facts.get("originatingCommand")) if verb == "getMore" else command,
        start=end - max(0, number(took) or 0),
        end=end,
        host=host,
        connection=connection,
        session=session,
        transaction=f"{session} {command.get('txnNumber')}" if is_in_transaction else "",
        returned=_returned(facts),
        is_statement=is_statement,
        has_failed="errCode" in facts or (verb == "insert" and _returned(facts) == 0),
        met_conflict=number(facts.get("errCode")) == _WRITE_CONFLICT,
        is_internal=facts.get("isFromUserConnection") is False or "mirrored" in command,
        is_from_router="nShards" in facts,
        is_on_shard="shardVersion" in command or "mongos" in as_document(command.get("$client")),
    )


def _returned(facts: Document) -> float:
    if "cursorid" in facts and not facts.get("cursorExhausted"):
        return inf
    counts = (number(facts.get(key)) for key in ("nreturned", "nMatched", "ndeleted", "ninserted"))
    return next((count for count in counts if count is not None and 0 <= count < inf), inf)


def _restore(part: Document, cut: Document) -> None:
    """A long command is logged up to a field, whose name stands in the note about the cut."""
    for name, inner in as_document(cut.get("truncated", cut)).items():
        if name not in part and "size" in as_document(inner):
            part[name] = ""
        elif isinstance(part.get(name), dict):
            _restore(part[name], as_document(inner))
