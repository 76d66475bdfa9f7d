"""Source text for queries.py, which takes from it only the definitions that it uses.

Nestwise never imports this file. helpers.ts has the same helpers, helpers.js those that differ in
mongosh, and tests/queries/test_helpers.py holds them together.
A call that passes `db` or a collection
also passes `session`, which the helper must name in each of its requests.
"""

import re
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from decimal import Context, Decimal
from functools import partial, wraps
from typing import Any, NamedTuple, ParamSpec, TypeVar
from uuid import UUID

from bson import Decimal128, ObjectId, Regex, UuidRepresentation, json_util
from pymongo import ReadPreference, UpdateMany, UpdateOne, WriteConcern
from pymongo.client_session import ClientSession
from pymongo.errors import DuplicateKeyError, OperationFailure
from pymongo.read_concern import ReadConcern

# A write of several requests is one transaction, which takes a replica set or a sharded cluster.
# Set this to False to run on a standalone server. A write that fails can then stay half done, and
# two writes at once can leave counts, copies and links wrong.
USE_TRANSACTIONS = True

_Arguments = ParamSpec("_Arguments")

_Result = TypeVar("_Result")


def _in_transaction(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """All of its writes happen, or none. It joins the caller's transaction, if there is one."""

    @wraps(function)
    def run(*arguments: Any, **named: Any) -> _Result:
        def attempt(session: ClientSession | None) -> _Result:
            return function(*arguments, **{**named, "session": session})

        session = named.get("session")
        if not USE_TRANSACTIONS or (session is not None and session.in_transaction):
            return attempt(session)
        if session is not None:
            return _transact(session, attempt)
        db = arguments[0] if arguments else named["db"]
        with db.client.start_session() as own:
            return _transact(own, attempt)

    return run


def _transact(session: ClientSession, attempt: Callable[[ClientSession], _Result]) -> _Result:
    """After a conflict, the driver undoes the attempt and makes another."""
    try:
        return session.with_transaction(
            attempt, ReadConcern("snapshot"), WriteConcern("majority"), ReadPreference.PRIMARY
        )
    except OperationFailure as error:
        # A standalone server refuses the first request, so nothing is written.
        if error.code == 20 and re.search("Transaction numbers|retryable writes", str(error)):
            raise RuntimeError(
                "This write needs a transaction, and a standalone MongoDB has none. Nothing was "
                "written. Start mongod with --replSet rs0 and run rs.initiate() once in mongosh, "
                "or set USE_TRANSACTIONS = False in this module to write without that safety."
            ) from error
        raise


_Groups = dict[Any, list[Any]]


def _require(*values: Any) -> None:
    """A missing argument would match every document that lacks the field."""
    if any(value is None for value in values):
        raise ValueError("A value to search by is missing.")


def _equal(value: Any) -> dict[str, Any]:
    """Under $eq, no argument is taken for an operator."""
    _require(value)
    return {"$eq": value}


def _among(values: Any) -> dict[str, Any]:
    if not isinstance(values, list | tuple | set):
        raise TypeError("Expected a list of values.")
    _require(*values)
    if any(isinstance(value, re.Pattern | Regex) for value in values):
        raise TypeError("Expected values, not patterns.")
    return {"$in": list(values)}


def _between(start: Any, end: Any) -> dict[str, Any]:
    """From the start up to, but not including, the end. None leaves that side open."""
    bounds = {"$gte": start, "$lt": end}
    return {name: bound for name, bound in bounds.items() if bound is not None} or {"$ne": None}


# Spaces and punctuation, at which a text index parts words.
_BREAKS = (
    "\\x00-\\x2f\\x3a-\\x40\\x5b-\\x5e\\x60\\x7b-\\x7f"
    "\u00a0-\u00a7\u00ab\u00bb\u00bf\u2000-\u200a\u2010-\u2029\u3000-\u3003"
)


def _any_word(text: Any) -> dict[str, Any]:
    """Quotes and minus signs would be commands to the search."""
    if not isinstance(text, str):
        raise TypeError("Expected a text to search for.")
    return {"$search": re.sub('[-"\\x00]', " ", text)}


def _every_word(text: str) -> dict[str, Any]:
    """No word holds punctuation, so none has to be escaped."""
    words = dict.fromkeys(re.findall(f"[^{_BREAKS}]+", text))
    if len(words) > 32:
        raise ValueError("Expected at most 32 words.")
    each = (f"(?=.*?(?<![^{_BREAKS}]){word}(?![^{_BREAKS}]))" for word in words)
    return {"$regex": "^" + "".join(each), "$options": "is"}


def _numbers(values: Any, count: int) -> list[float] | None:
    """None unless they are that many numbers."""
    if not isinstance(values, list | tuple) or len(values) != count:
        return None
    are_finite = all(isinstance(one, int | float) and abs(one) < float("inf") for one in values)
    return [float(one) for one in values] if are_finite else None


def _near(point: Any, metres: Any) -> dict[str, Any]:
    place = _numbers(point.get("coordinates"), 2) if isinstance(point, dict) else None
    if not place or abs(place[0]) > 180 or abs(place[1]) > 90:
        raise ValueError("Expected a GeoJSON point, with its longitude first.")
    if metres is not None and not (_numbers([metres], 1) and metres >= 0):
        raise ValueError("Expected a distance in metres.")
    within = {} if metres is None else {"$maxDistance": metres}
    return {"$nearSphere": {"$geometry": {"type": "Point", "coordinates": place}, **within}}


def _vector(values: Any, dimensions: int) -> list[float]:
    if not (numbers := _numbers(values, dimensions)):
        raise ValueError(f"Expected a vector: a list of {dimensions} numbers.")
    return numbers


def _unequal(value: Any) -> dict[str, Any]:
    """A record without the field passes, and an array if no element is equal."""
    return {"$nin": _among([value])["$in"]}


def _starting(prefix: Any) -> dict[str, Any]:
    """A range up to the first text that starts otherwise, so nothing is read as a pattern."""
    if not isinstance(prefix, str):
        raise TypeError("Expected a text to start with.")
    stem = prefix.rstrip("\U0010ffff")
    if not stem:
        return {"$gte": prefix}
    # Texts sort by code point, and those from D800 to DFFF are no characters.
    following = 0xE000 if stem[-1] == "\ud7ff" else ord(stem[-1]) + 1
    return {"$gte": prefix, "$lt": stem[:-1] + chr(following)}


def _in_order(found: Any, path: list[str], names: list[str]) -> Any:
    """A copy in which the ids at that path have their fields in order, as equal ids must."""
    if isinstance(found, list | tuple):
        return [_in_order(item, path, names) for item in found]
    if not isinstance(found, dict) or (path and path[0] not in found):
        return found
    if path:
        return {**found, path[0]: _in_order(found[path[0]], path[1:], names)}
    return {**_only(found, names), **found}


def _passes(name: str, test: Mapping[str, Any]) -> dict[str, Any]:
    """A test of a field whose name has a dot or a dollar sign, which a path cannot reach."""
    value = {"$ifNull": [{"$getField": {"$literal": name}}, None]}
    checks = [{operator: ["$$this", {"$literal": operand}]} for operator, operand in test.items()]
    passing = {
        "input": {"$cond": [{"$isArray": [value]}, value, [value]]},
        "cond": {"$and": [{"$ne": ["$$this", None]}, *checks]},
    }
    return {"$gt": [{"$size": {"$filter": passing}}, 0]}


def _values(found: Any, *path: str) -> list[Any]:
    """All the values at a path, looking through lists and leaving out None."""
    if isinstance(found, list | tuple):
        return [value for item in found for value in _values(item, *path)]
    if not path:
        return [] if found is None else [found]
    return _values(found.get(path[0]), *path[1:]) if isinstance(found, dict) else []


def _key(value: Any) -> Any:
    """A stand-in for an id that a dict can be keyed by."""
    if isinstance(value, dict):
        return tuple(map(_key, value.values()))
    if isinstance(value, datetime):
        return value if value.tzinfo else value.replace(tzinfo=UTC)
    return value.to_decimal() if isinstance(value, Decimal128) else value


def _ids(found: Any, *path: str) -> list[Any]:
    """The different values at a path."""
    return list({_key(value): value for value in _values(found, *path)}.values())


def _includes(ids: Iterable[Any], value: Any) -> bool:
    return _key(value) in map(_key, ids)


def _distinct(ids: list[Any], name: str) -> None:
    if len(_ids(ids)) < len(_values(ids)):
        raise ValueError(f"{name!r} names one record twice.")


def _grouped(rows: Iterable[Any], *path: str) -> _Groups:
    """The rows, under each id that they hold at a path."""
    groups: _Groups = {}
    for row in rows:
        for value in _ids(row, *path):
            groups.setdefault(_key(value), []).append(row)
    return groups


def _each(ids: Iterable[Any], find: Callable[[Any], list[Any]]) -> _Groups:
    """One request for each id, since a limit applies to each alone."""
    return {_key(value): find(value) for value in ids}


def _all(groups: _Groups) -> list[Any]:
    return [row for rows in groups.values() for row in rows]


def _under(groups: _Groups, ids: Iterable[Any]) -> list[Any]:
    return [row for value in ids for row in groups.get(_key(value), [])]


def _first(rows: Sequence[Any]) -> Any:
    return rows[0] if rows else None


def _copy(groups: _Groups, value: Any, name: str) -> Any:
    """A field of the row with that id."""
    return (_first(_under(groups, [value])) or {}).get(name)


def _entry(links: Iterable[Any], id_name: str, value: Any, name: str) -> Any:
    """A field of the link to the record with that id."""
    return next(link for link in links if _key(link[id_name]) == _key(value)).get(name)


def _count(groups: _Groups, value: Any) -> int:
    return _copy(groups, value, "count") or 0


def _when(reference: Any, related: Any) -> Any:
    return None if reference is None else related


def _when_equal(value: Any, wanted: str, result: Any) -> Any:
    return result if value == wanted else None


def _rank(value: Any) -> tuple[int, Any]:
    """Orders values as MongoDB does: first by their type."""
    if isinstance(value, dict):
        return 3, [(_rank(item)[0], name, _rank(item)) for name, item in value.items()]
    if isinstance(value, list):
        return 4, [_rank(item) for item in value]
    if isinstance(value, bytes | UUID):
        data = value.bytes if isinstance(value, UUID) else bytes(value)
        return 5, (len(data), data)
    for rank, kind in ((7, bool), (2, str), (6, ObjectId), (8, datetime)):
        if isinstance(value, kind):
            return rank, _key(value)
    if value is None:
        return 0, 0
    # NaN alone differs from itself, and comes before every other number.
    return 1, [] if (number := _key(value)) != number else [number]


def _ordered(entries: list[Any], directions: list[int], limit: int | None = None) -> list[Any]:
    """The rows of [row, *keys], sorted as by the server: a list by its lowest or highest value."""
    for position, direction in reversed(list(enumerate(directions, 1))):
        pick = min if direction > 0 else max
        ranks = [pick(map(_rank, _values(entry[position]) or [None])) for entry in entries]
        order = sorted(range(len(entries)), key=ranks.__getitem__, reverse=direction < 0)
        entries = [entries[index] for index in order]
    return [entry[0] for entry in entries[:limit]]


def _sum(values: list[Any], kind: str) -> Any:
    """Of that type, also where there are no values. Decimals and longs stay exact."""
    if kind == "decimal":
        total, context = Decimal(0), Context(prec=34, traps=[])
        for value in values:
            total = context.add(total, Decimal(_key(value)))
        return Decimal128(total)
    if kind == "double":
        return float(sum(values))
    if not -(2**63) <= (whole := sum(map(int, values))) < 2**63 or float in map(type, values):
        raise OverflowError("A sum is too large for a long.")
    return whole


def _difference(new: Any, old: Any, kind: str) -> Any:
    """What a stored sum gains when a value changes. None counts as 0."""
    values = [_key(value or 0) for value in (new, old)]
    if not all(Decimal(value).is_finite() for value in values):
        raise ValueError("NaN or an infinity could never be taken out of a stored sum again.")
    taken = Decimal(values[1]).copy_negate() if kind == "decimal" else -values[1]
    return _sum([values[0], taken], kind)


def _mean(total: Any, count: int) -> Any:
    if count == 0:
        return None
    if isinstance(total, Decimal128):
        return Decimal128(Context(prec=34, traps=[]).divide(total.to_decimal(), count))
    return total / count


def _avg(values: list[Any], kind: str) -> Any:
    return _mean(_sum(values, kind), len(values))


def _extreme(values: list[Any], direction: int) -> Any:
    """The lowest or, in direction -1, the highest."""
    return _first(_ordered([[value, value] for value in values], [direction], 1))


def _from_buckets(
    cursor: Any, time: str, owner: str, edge: str, direction: int, limit: int
) -> list[Any]:
    """The first rows by time. Reading stops at the first bucket that can hold no better one."""
    rows: list[Any] = []
    with cursor:
        for row in cursor:
            if len(rows) == limit:
                best, worst = row[owner][edge], rows[-1][time]
                if best >= worst if direction > 0 else best <= worst:
                    break
            rows.append(row)
            rows.sort(key=lambda row: row[time], reverse=direction < 0)
            del rows[limit:]
    return rows


def _from_whole_buckets(
    collection: Any,
    where: Any,
    fields: Any,
    items: str,
    time: str,
    owner: str,
    edge: str,
    direction: int,
    limit: int,
    few: int,
    session: ClientSession | None,
) -> list[Any]:
    """The first rows by time: from a few buckets, or from more if one further might beat them."""
    while True:
        order = {edge: direction}
        buckets = list(collection.find(where, fields, sort=order, limit=few, session=session))
        rows = [{**item, owner: bucket} for bucket in buckets for item in bucket[items]]
        rows = sorted(rows, key=lambda row: row[time], reverse=direction < 0)[:limit]
        if len(buckets) < few:
            return rows
        best, worst = buckets[-1][edge], rows[-1][time]
        if len(rows) == limit and (best >= worst if direction > 0 else best <= worst):
            return rows
        few *= 4


def _check_keys(given: Iterable[str], known: Collection[str]) -> None:
    unknown = [name for name in given if name not in known]
    if unknown:
        raise ValueError(f"Unknown field {unknown[0]!r}. The fields are: {', '.join(known)}.")


def _new(
    given: Mapping[str, Any],
    known: list[str],
    generated: str | None = None,
    children: Mapping[str, Callable[[Any], Any]] | None = None,
) -> Any:
    """A checked copy of a record to insert, with an id where one is generated."""
    _check_keys(given, [*known, *(children or {})])
    record = dict(given)
    if generated and record.get(generated) is None:
        record[generated] = ObjectId()
    for name, check in (children or {}).items():
        record[name] = [check(child) for child in _values(given, name)]
    return record


def _with_defaults(record: Any, defaults: list[list[Any]]) -> Any:
    """Each is a path and a value, then perhaps the field and the value that mark its subtype."""
    for path, value, *subtype in defaults:
        if not subtype or record.get(subtype[0]) == subtype[1]:
            record = _defaulted(record, path, value)
    return record


def _defaulted(found: Any, path: list[str], value: Any) -> Any:
    """A copy with the value at that path, wherever the objects are there but the value is not."""
    if isinstance(found, list | tuple):
        return [_defaulted(item, path, value) for item in found]
    if not isinstance(found, dict) or (len(path) == 1) == (path[0] in found):
        return found
    inner = _defaulted(found[path[0]], path[1:], value) if len(path) > 1 else value
    return {**found, path[0]: inner}


def _from_json(text: str) -> Any:
    options = json_util.JSONOptions(tz_aware=True, uuid_representation=UuidRepresentation.STANDARD)
    return json_util.loads(text, json_options=options)


def _compact(document: Mapping[str, Any], nullable: Collection[str] = ()) -> dict[str, Any]:
    """Without the fields that are None, but for those that must be stored as null."""
    return {k: value for k, value in document.items() if value is not None or k in nullable}


def _has_any(changes: Mapping[str, Any], names: Iterable[str]) -> bool:
    return any(name in changes for name in names)


def _only(changes: Mapping[str, Any], names: Iterable[str]) -> dict[str, Any]:
    return {name: changes[name] for name in names if name in changes}


def _renamed(changes: Mapping[str, Any], paths: Mapping[str, str]) -> dict[str, Any]:
    return {path: changes[name] for name, path in paths.items() if name in changes}


def _assign(values: Mapping[str, Any], required: Collection[str] = ()) -> dict[str, Any]:
    """An update that sets these fields, and removes the optional ones that are None."""
    kept = _compact(values, required)
    removed = {path: "" for path in values if path not in kept}
    return {"$set": kept, "$unset": removed} if removed else {"$set": kept}


def _assign_by_name(values: Mapping[str, Any], required: Collection[str]) -> list[Any]:
    """The same as a pipeline, for names with a dot or a dollar sign, which a path cannot reach."""
    kept = _compact(values, required)
    document: Any = "$$ROOT"
    for name in values:
        value = {"$literal": kept[name]} if name in kept else "$$REMOVE"
        document = {"$setField": {"field": {"$literal": name}, "input": document, "value": value}}
    return [{"$replaceWith": document}]


def _tallies(values: list[Any]) -> list[Any]:
    """The ids that occur equally often, together."""
    times = Counter(map(_key, values))
    ids = _ids(values)
    return [
        {"times": each, "ids": [value for value in ids if times[_key(value)] == each]}
        for each in set(times.values())
    ]


def _unseen(seen: dict[str, set[Any]], relationship: str, ids: Iterable[Any]) -> list[Any]:
    """The ids that were not yet followed, which ends the walk where links form a ring."""
    followed = seen.setdefault(relationship, set())
    fresh = [value for value in ids if _key(value) not in followed]
    followed.update(map(_key, fresh))
    return fresh


class _Counted(NamedTuple):
    matched_count: int
    deleted_count: int = 0


def _lock(collection: Any, where: Any, session: ClientSession | None) -> _Counted:
    """Writes the documents, and leaves them as they were.

    Two transactions conflict only where both write a document, so one that merely read these
    could commit beside another that deletes or changes them.
    """
    changes: list[Any] = [{"$set": {"__lock": True}}, {"$unset": {"__lock": ""}}]
    done = collection.bulk_write([UpdateMany(where, one) for one in changes], session=session)
    return _Counted(done.matched_count // 2)


def _update_each(
    collection: Any, updates: list[Any], lacking: str | None, session: ClientSession | None
) -> None:
    """Several updates in one request. With `lacking`, each must find a document."""
    requests = [
        UpdateOne(one["filter"], one["update"], upsert=True)
        if one.get("upsert")
        else UpdateMany(one["filter"], one["update"], array_filters=one.get("arrayFilters"))
        for one in updates
    ]
    found = collection.bulk_write(requests, session=session).matched_count if requests else 0
    if lacking and found < len(requests):
        raise LookupError(lacking)


def _upsert(
    collection: Any, where: Any, update: Any, document: Any, session: ClientSession | None
) -> bool:
    """Whether it stored the document, having found none to change."""
    changed = {name for names in update.values() for name in names}
    rest = {name: value for name, value in document.items() if name not in changed}
    try:
        done = collection.update_one(
            where, {**update, "$setOnInsert": rest}, upsert=True, session=session
        )
    except DuplicateKeyError:
        # Another caller may just have created it. In a transaction, that is a conflict instead.
        is_open = session is not None and session.in_transaction
        if is_open or collection.update_one(where, update, session=session).matched_count == 0:
            raise
        return False
    return bool(done.matched_count == 0)


def _next_cursor(places: list[Any], size: int) -> str | None:
    """The sorted values of the page's last record; None unless there is one past the page."""
    if len(places) <= size:
        return None
    options = json_util.CANONICAL_JSON_OPTIONS.with_options(
        uuid_representation=UuidRepresentation.STANDARD
    )
    text = json_util.dumps(places[size - 1], json_options=options)
    return urlsafe_b64encode(text.encode()).decode().rstrip("=")


def _read_cursor(cursor: str | None, length: int) -> list[Any]:
    if cursor is None:
        return []
    with suppress(Exception):
        values = _from_json(urlsafe_b64decode(f"{cursor}==").decode())
        if isinstance(values, list) and len(values) == length:
            return values
    raise ValueError("That is not a cursor of this read.")


def _past(cursor: list[Any], position: int, sign: str) -> dict[str, Any]:
    """A comparison with one of the cursor's values, in the order of a sort: null comes first."""
    if not cursor:
        return {"$in": []} if sign == "$eq" or position else {"$nin": []}
    value = cursor[position]
    if value is None:
        others: dict[str, Any] = {"$gt": {"$ne": None}, "$gte": {"$nin": []}, "$lt": {"$in": []}}
        return dict(others.get(sign, {"$eq": None}))
    opposite = {"$lt": "$gte", "$lte": "$gt"}.get(sign)
    return {"$not": {opposite: value}} if opposite else {sign: value}


def _settle(read: Callable[[], Any], write: Callable[[Any], object]) -> None:
    """Writes what is read, and again if another caller changed it in the meantime."""
    written = None
    # Compared as text, because NaN never equals itself.
    while repr(found := read()) != written:
        write(found)
        written = repr(found)


class _ShardedWrites(NamedTuple):
    update_one: Callable[..., _Counted]
    update_many: Callable[..., _Counted]
    delete_one: Callable[..., _Counted]
    find_one_and_update: Callable[..., Any]
    find_one_and_delete: Callable[..., Any]


def _by_shard_key(collection: Any, key: list[str], session: ClientSession | None) -> _ShardedWrites:
    """The collection's writes, made one document at a time, each naming its whole shard key."""

    def each(method: str, limit: int, where: Any, *arguments: Any, **options: Any) -> list[Any]:
        fields, written = dict.fromkeys(key, 1), []
        for found in list(collection.find(where, fields, limit=limit, session=session)):
            mine, tried = {"$and": [where], "_id": {"$eq": found["_id"]}}, None
            # Another caller may change the key between the look and the write.
            while found is not None and found != tried:
                named = {path: {"$eq": _first(_values(found, *path.split(".")))} for path in key}
                write = getattr(collection, method)
                before = write(mine | named, *arguments, **options, session=session)
                if before is not None:
                    written.append(before)
                    break
                tried, found = found, collection.find_one(mine, fields, session=session)
        return written

    def counted(method: str, limit: int, *arguments: Any, **options: Any) -> _Counted:
        count = len(each(method, limit, *arguments, projection={"_id": 1}, **options))
        return _Counted(count, count)

    def given(method: str, *arguments: Any, **options: Any) -> Any:
        return _first(each(method, 1, *arguments, **options))

    return _ShardedWrites(
        update_one=partial(counted, "find_one_and_update", 1),
        update_many=partial(counted, "find_one_and_update", 0),
        delete_one=partial(counted, "find_one_and_delete", 1),
        find_one_and_update=partial(given, "find_one_and_update"),
        find_one_and_delete=partial(given, "find_one_and_delete"),
    )
