"""Point reads and queries."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any

from azure.cosmos import DatabaseProxy
from azure.cosmos.exceptions import CosmosHttpResponseError, CosmosResourceNotFoundError

from designer.targets.cosmos.queries.runtime.retrying import _patiently, _waits
from designer.targets.cosmos.queries.runtime.values import _double, _get, _listed, _number


class _Record(dict[str, Any]):
    """An item of `container`, or an object under `name` in its `owner`, known there by `key`."""

    container = ""
    owner: "_Record | None" = None
    name = ""
    key: str | None = None
    position = 0
    is_new = False
    # "ahead" or "after", if what is written to it only repeats what another item says.
    upkeep = ""


def _item(container: str, properties: Mapping[str, Any]) -> _Record:
    """An item. Its id and partition key are enough to write to it without reading it."""
    item = _Record(properties)
    item.container = container
    return item


def _is_id(text: Any) -> bool:
    """An id becomes part of a URL, in which anything else fails or names another resource."""
    is_unfit = text in (None, "", ".", "..") or re.search(r"[/\\?#%\x00-\x1f\x7f]| \Z", text)
    return not is_unfit and len(text.encode()) <= 1023


def _is_key(levels: Any) -> bool:
    return all(len(one.encode()) <= 2048 for one in _listed(levels) if isinstance(one, str))


def _read(db: DatabaseProxy, container: str, item_id: Any, partition_key: Any) -> Any:
    if not (_is_id(item_id) and _is_key(partition_key)):
        return None
    items = db.get_container_client(container)
    try:
        found = _patiently(lambda: items.read_item(item_id, partition_key))
    except CosmosResourceNotFoundError as error:
        # A sub-status says that something else is missing, such as the container.
        if error.sub_status:
            raise
        return None
    return _item(container, found)


class _Several(list[str]):
    """A parameter that stands for a function's last arguments, after a property."""


def _rows(
    db: DatabaseProxy,
    container: str,
    sql: str,
    parameters: Mapping[str, Any] | None,
    partition_key: Any,
    page: int | None = None,
) -> Iterator[Any]:
    """Without a key, the query may ask every partition."""
    # Nothing is among no values, or under a key that is too long.
    if [] in (parameters or {}).values() or not _is_key(partition_key):
        return iter(())
    named = dict(parameters or {})
    for name in [name for name, value in named.items() if isinstance(value, _Several)]:
        each = {f"{name}__{at}": one for at, one in enumerate(named.pop(name))}
        sql, named = sql.replace(f'"], {name})', f'"], {", ".join(each)})'), named | each
    rows = db.get_container_client(container).query_items(
        sql,
        parameters=[{"name": name, "value": value} for name, value in named.items()],
        partition_key=partition_key,
        enable_cross_partition_query=partition_key is None,
        max_item_count=page,
    )
    return (_item(container, row) if isinstance(row, dict) else row for row in rows)


def _stream(
    db: DatabaseProxy,
    container: str,
    sql: str,
    parameters: Mapping[str, Any] | None = None,
    partition_key: Any = None,
    page: int | None = None,
) -> Iterator[Any]:
    """Whole items. Fetches each page as it is reached."""
    # The SDK cannot take every query up where it failed, so it starts again and skips these.
    given, wait = set[str](), _waits()
    while True:
        try:
            for item in _rows(db, container, sql, parameters, partition_key, page):
                if item["_rid"] not in given:
                    given.add(item["_rid"])
                    yield item
                    wait = _waits()
            return
        except CosmosHttpResponseError as error:
            wait(error)


def _query(
    db: DatabaseProxy,
    container: str,
    sql: str,
    parameters: Mapping[str, Any] | None = None,
    partition_key: Any = None,
) -> list[Any]:
    rows: list[Any] = _patiently(lambda: list(_rows(db, container, sql, parameters, partition_key)))
    return rows


def _first(records: Iterable[Any]) -> Any:
    return next(iter(records), None)


def _first_few(records: Iterable[Any], limit: int) -> list[Any]:
    return list(islice(records, limit))


# The computed properties that were seen to exist, so that each is looked for once.
_DEPLOYED = set[tuple[str, ...]]()


def _require_computed(db: DatabaseProxy, container: str, *names: str) -> None:
    """A query that names a computed property which its container lacks would just find nothing."""
    wanted = (db.client_connection.url_connection, db.id, container, *names)
    if wanted not in _DEPLOYED:
        computed = _patiently(db.get_container_client(container).read).get("computedProperties")
        if missing := set(names).difference(one["name"] for one in computed or ()):
            lack = f"The container {container} lacks the computed property {min(missing)}."
            raise RuntimeError(f"{lack} Deploy the templates that came with these functions.")
        _DEPLOYED.add(wanted)


def _tied_at(rows: list[Any], limit: int, *path: str, whole: bool = False) -> Any:
    """The number of the last row within the limit, if the next row's is the same as a double."""
    if len(rows) <= limit:
        return None
    last, following = (_get(row, *path) for row in rows[limit - 1 : limit + 1])
    if last is None or _double(last) != _double(following):
        return None
    return None if whole and abs(_double(last)) < 2**53 else last


def _any_other(texts: Iterable[str], number: str) -> bool:
    return any(_number(text) != _number(number) for text in texts)


def _with_ties(rows: list[Any], ties: list[Any], *path: str) -> list[Any]:
    doubles = {_double(_get(tie, *path)) for tie in ties}
    return [row for row in rows if _double(_get(row, *path)) not in doubles] + ties


def _existing(record: Any, entity: str, record_id: Any) -> Any:
    if record is None and record_id is not None:
        raise LookupError(f"No {entity} has the id {record_id!r}.")
    return record


def _inside(owners: Any, name: str, key: str | None = None) -> list[Any]:
    """The objects under `name` in one record or in several."""
    records = []
    for owner in _listed(owners):
        for position, properties in enumerate(_listed(owner.get(name))):
            record = _Record(properties)
            record.owner, record.name, record.key, record.position = owner, name, key, position
            records.append(record)
    return records


def _owners(records: Any) -> list[Any]:
    return [record.owner for record in _listed(records)]


def _entry(owner: _Record, name: str, key: str, value: Any) -> Any:
    """The object under `name` that has this value as its `key`."""
    return _first(entry for entry in _inside(owner, name, key) if entry[key] == value)


def _grouped(records: Iterable[_Record], name: str) -> dict[Any, list[Any]]:
    groups: dict[Any, list[_Record]] = {}
    for record in records:
        groups.setdefault(record[name], []).append(record)
    return groups


def _picked(groups: Mapping[Any, list[_Record]], keys: Any) -> list[Any]:
    return [record for key in _listed(keys) for record in groups.get(key, ())]


def _newest(buckets: Iterable[_Record], name: str, time: str, last: str, limit: int) -> list[Any]:
    """The newest in buckets that come newest first, reading no more buckets than it must."""
    records: list[_Record] = []
    for bucket in buckets:
        if len(records) == limit and records[-1][time] >= bucket[last]:
            break
        records += _inside(bucket, name)
        records = sorted(records, key=lambda record: record[time], reverse=True)[:limit]
    return records
