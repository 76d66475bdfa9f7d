"""Point reads and queries."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from azure.cosmos import DatabaseProxy
from azure.cosmos.exceptions import CosmosResourceNotFoundError

from designer.targets.cosmos.queries.runtime.values import _listed


class _Record(dict[str, Any]):
    """An item of `container`, or an object under `name` in its `owner`, known there by `key`."""

    container = ""
    owner: "_Record | None" = None
    name = ""
    key: str | None = None
    position = 0
    is_new = False


def _item(container: str, properties: Mapping[str, Any]) -> _Record:
    """An item. Its id and partition key are enough to write to it without reading it."""
    item = _Record(properties)
    item.container = container
    return item


def _is_id(text: Any) -> bool:
    """An id becomes part of a URL, in which anything else could name another resource."""
    return text not in (None, "", ".", "..") and not any(sign in text for sign in "/\\?#")


def _read(db: DatabaseProxy, container: str, item_id: Any, partition_key: Any) -> _Record | None:
    if not _is_id(item_id):
        return None
    try:
        found = db.get_container_client(container).read_item(item_id, partition_key)
    except CosmosResourceNotFoundError as error:
        # A sub-status says that something else is missing, such as the container.
        if error.sub_status:
            raise
        return None
    return _item(container, found)


def _stream(
    db: DatabaseProxy,
    container: str,
    sql: str,
    parameters: Mapping[str, Any] | None = None,
    partition_key: Any = None,
) -> Iterator[Any]:
    """Fetches each page as it is reached. Without a key, the query may ask every partition."""
    # Nothing is among no values.
    if [] in (parameters or {}).values():
        return iter(())
    rows = db.get_container_client(container).query_items(
        sql,
        parameters=[{"name": name, "value": value} for name, value in (parameters or {}).items()],
        partition_key=partition_key,
        enable_cross_partition_query=partition_key is None,
    )
    return (_item(container, row) if isinstance(row, dict) else row for row in rows)


def _query(
    db: DatabaseProxy,
    container: str,
    sql: str,
    parameters: Mapping[str, Any] | None = None,
    partition_key: Any = None,
) -> list[Any]:
    return list(_stream(db, container, sql, parameters, partition_key))


def _first(records: Iterable[Any]) -> Any:
    return next(iter(records), None)


def _existing(record: Any, entity: str, record_id: Any) -> Any:
    if record is None and record_id is not None:
        raise LookupError(f"No {entity} has the id {record_id!r}.")
    return record


def _inside(owners: Any, name: str, key: str | None = None) -> list[_Record]:
    """The objects under `name` in one record or in several."""
    records = []
    for owner in _listed(owners):
        for position, properties in enumerate(_listed(owner.get(name))):
            record = _Record(properties)
            record.owner, record.name, record.key, record.position = owner, name, key, position
            records.append(record)
    return records


def _owners(records: Any) -> list[_Record]:
    return [record.owner for record in _listed(records)]


def _entry(owner: _Record, name: str, key: str, value: Any) -> Any:
    """The object under `name` that has this value as its `key`."""
    return _first(entry for entry in _inside(owner, name, key) if entry[key] == value)


def _grouped(records: Iterable[_Record], name: str) -> dict[Any, list[_Record]]:
    groups: dict[Any, list[_Record]] = {}
    for record in records:
        groups.setdefault(record[name], []).append(record)
    return groups


def _picked(groups: Mapping[Any, list[_Record]], keys: Any) -> list[_Record]:
    return [record for key in _listed(keys) for record in groups.get(key, ())]


def _newest(
    buckets: Iterable[_Record], name: str, time: str, last: str, limit: int
) -> list[_Record]:
    """The newest in buckets that come newest first, reading no more buckets than it must."""
    records: list[_Record] = []
    for bucket in buckets:
        if len(records) == limit and records[-1][time] >= bucket[last]:
            break
        records += _inside(bucket, name)
        records = sorted(records, key=lambda record: record[time], reverse=True)[:limit]
    return records
