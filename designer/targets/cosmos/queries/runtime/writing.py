"""Writes, gathered so that those to one partition go as one transactional batch."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import wraps
from random import uniform
from time import sleep
from typing import Any

from azure.core import MatchConditions
from azure.cosmos import DatabaseProxy
from azure.cosmos.exceptions import (
    CosmosBatchOperationError,
    CosmosHttpResponseError,
    CosmosResourceExistsError,
)

from designer.targets.cosmos.queries.runtime.pending import (
    PARTITION_KEYS,
    ConflictError,
    _partition_key,
    _Pending,
    _put,
)
from designer.targets.cosmos.queries.runtime.reading import _item, _Record
from designer.targets.cosmos.queries.runtime.values import _NULL, _listed, _new_id

# How often a write is tried while other writers keep getting in first.
ATTEMPTS = 30


def _attempts() -> Iterator[int]:
    for attempt in range(ATTEMPTS):
        yield attempt
        sleep(uniform(0, min(0.005 * 2**attempt, 0.5)))
    raise ConflictError(f"Gave up after {ATTEMPTS} attempts.")


class _Overtaken(Exception):
    """What was read has changed, and nothing is written yet."""


def _retried(operation: Callable[..., Any]) -> Callable[..., Any]:
    """Starts an operation afresh when another writer overtakes it."""

    @wraps(operation)
    def run(*arguments: Any, **named: Any) -> Any:
        for _ in _attempts():
            try:
                return operation(*arguments, **named)
            except _Overtaken:
                continue
        raise AssertionError

    return run


class _Writes:
    """The writes of one operation. Nothing is sent until `commit`. Those to None are skipped."""

    def __init__(self, db: DatabaseProxy) -> None:
        self.db = db
        self.pending: dict[object, _Pending] = {}
        self.deleted: set[str] = set()
        self.buckets: dict[str, tuple[_Record, int]] = {}
        self.orphans: list[tuple[list[_Record], str]] = []
        self.repairs: dict[tuple[Callable[..., None], Any], None] = {}

    def _address(self, record: _Record) -> str:
        if record.owner is not None:
            return repr((self._address(record.owner), record.name, record.position))
        return repr((record.container, _partition_key(record.container, record), record["id"]))

    def _pending(self, record: _Record) -> _Pending:
        while record.owner is not None:
            record = record.owner
        pending = self.pending.setdefault(self._address(record), _Pending(record))
        if "_etag" in record and "_etag" not in pending.item:
            pending.item = record
        return pending

    def _edit(
        self, record: _Record | None, edit: Callable[[Any], object], patch: list[Any] | None = None
    ) -> None:
        if record is not None and record.is_new:
            edit(record)
        elif record is not None:
            pending = self._pending(record)
            pending.edits.append((record, edit))
            if patch is None or pending.patch is None or record.owner is not None:
                pending.patch = None
            else:
                pending.patch += patch

    def _step(self, kind: str, name: str, value: Any) -> dict[str, Any]:
        pointer = name.replace("~", "~0").replace("/", "~1")
        return {"op": kind, "path": f"/{pointer}", "value": None if value is _NULL else value}

    def create(self, container: str, properties: Mapping[str, Any], pair: bool = False) -> _Record:
        """`pair`: a clash means that another writer has just made the link."""
        item = _item(container, properties)
        item.is_new = True
        self.pending[len(self.pending)] = pending = _Pending(item)
        pending.is_pair = pair
        return item

    def update(self, record: _Record | None, values: Mapping[Any, Any]) -> None:
        """Sets properties, each given by its name or its path. None removes one."""

        def edit(target: Any) -> None:
            for path, value in values.items():
                _put(target, [path] if isinstance(path, str) else path, value)

        if record is None or not values:
            return
        key = [path[0] for path in PARTITION_KEYS.get(record.container, ())]
        plain = all(
            isinstance(name, str) and name not in key and name[0] != "_" and value is not None
            for name, value in values.items()
        )
        patch = [self._step("set", *pair) for pair in values.items()] if plain else None
        self._edit(record, edit, patch)

    def increment(self, record: _Record | None, name: str, by: int = 1) -> None:
        def edit(target: Any) -> None:
            target[name] = target.get(name, 0) + by

        self._edit(record, edit, [self._step("incr", name, by)])

    def add(
        self, record: Any, name: str, value: Any, key: str | None = None, most: int | None = None
    ) -> None:
        """Adds to an array, unless it is there."""

        def edit(target: Any) -> None:
            array = target[name] = target.get(name) or []
            if all(one[key] != value[key] if key else one != value for one in array):
                array.append(value)
            if most is not None and len(array) > most:
                raise ValueError(f"{name} holds {most} at most.")

        self._edit(record, edit)

    def discard(self, record: Any, name: str, value: Any, key: str | None = None) -> None:
        def edit(target: Any) -> None:
            array = target.get(name) or []
            array[:] = [one for one in array if (one[key] if key else one) != value]

        self._edit(record, edit)

    def embed(
        self,
        owner: _Record,
        name: str,
        properties: Mapping[str, Any],
        key: str | None = None,
        most: int | None = None,
        many: bool = True,
    ) -> _Record:
        """Puts a new object under `name`."""
        record = _Record(properties)
        record.is_new = True

        def edit(target: Any) -> None:
            others = _listed(target.get(name))
            if key and any(other[key] == record[key] for other in others):
                raise ValueError(f"{name} already holds {record[key]!r}.")
            if most is not None and len(others) >= most:
                raise ValueError(f"{name} holds {most} at most.")
            target[name] = [*others, record] if many else record

        self._edit(owner, edit)
        return record

    def keep_first(
        self, record: Any, name: str, value: Any, size: int, order: Callable[[Any], None] | None
    ) -> None:
        """Adds to a subset, has `order` sort it, and trims it."""

        def edit(target: Any) -> None:
            array = [*(target.get(name) or []), value]
            if order is not None:
                order(array)
            target[name] = array[:size]

        self._edit(record, edit)

    def bucket(
        self, container: str, parent: dict[str, Any], name: str, size: int, found: Any = None
    ) -> _Record:
        """A bucket with room for one more: the one last given, the one `found`, or a new one."""
        where = repr((container, parent))
        bucket, used = self.buckets.get(where) or (found, len(found[name]) if found else size)
        if used >= size:
            bucket, used = self.create(container, {"id": _new_id(), **parent}), 0
        self.buckets[where] = bucket, used + 1
        return bucket

    def sum_up(self, bucket: Any, name: str, count: str, times: Sequence[str] = ()) -> None:
        """Sets a bucket's count and its first and last time, or deletes it if it is empty."""

        def edit(target: Any) -> None:
            if not target.get(name):
                target.clear()
                return
            target[count] = len(target[name])
            if times:
                moments = [record[times[0]] for record in target[name]]
                target.update({times[1]: min(moments), times[2]: max(moments)})

        if not bucket.is_new:
            # It has the last word, whatever else is done to the bucket.
            pending = self._pending(bucket)
            pending.patch = None
            pending.last = edit
        else:
            edit(bucket)

    def delete(self, record: _Record) -> bool:
        """False if it is being deleted already."""
        if self._address(record) in self.deleted:
            return False
        self.deleted.add(self._address(record))
        if record.owner is None:
            self._pending(record).is_deleted = True
        else:
            pending = self._pending(record)
            pending.patch = None
            pending.removals.append(record)
        return True

    def keep_at_least(self, record: _Record | None, name: str, least: int) -> None:
        """Refuses the writes if they leave the record with fewer under `name`."""
        if record is not None:
            pending = self._pending(record)
            pending.patch = None
            pending.minimums.append((record, name, least))

    def refuse_if_left(self, records: list[_Record], why: str) -> None:
        """Raises at `commit`, before any write, unless these are deleted too."""
        self.orphans.append((records, why))

    def afterwards(self, repair: Callable[..., None], record_id: Any) -> None:
        """Runs `repair(db, writes, record_id)` after the writes, until it finds nothing to do."""
        if record_id is not None:
            self.repairs[repair, record_id] = None

    def commit(self) -> None:
        """Only the first batch is conditional on what was read: after it there is no going back."""
        for records, why in self.orphans:
            if not self.deleted.issuperset(map(self._address, records)):
                raise NotImplementedError(why)
        for number, batch in enumerate(self._batches()):
            self._send(batch, guarded=number == 0)
        for repair, record_id in self.repairs:
            for _ in _attempts():
                writes = _Writes(self.db)
                repair(self.db, writes, record_id)
                if not (batches := writes._batches()):
                    break
                for batch in batches:
                    # What another writer has touched is looked at again in the next round.
                    with suppress(_Overtaken):
                        self._send(batch, guarded=True)

    def _batches(self) -> list[list[_Pending]]:
        """A batch takes 100 operations on one partition, and 2 MB. Half leaves room for edits."""
        batches: list[list[_Pending]] = []
        filling: dict[str, tuple[list[_Pending], int]] = {}
        for pending in self.pending.values():
            # An edit that refuses does so now, while nothing is written.
            if operation := pending.operation(self.db, guarded=False):
                item = pending.item
                where = repr((item.container, _partition_key(item.container, item)))
                batch, room = filling.get(where, ([], 0))
                size = len(json.dumps(operation))
                if size > room or len(batch) == 100:
                    batch, room = [], 1_000_000
                    batches.append(batch)
                batch.append(pending)
                filling[where] = batch, room - size
        return batches

    def _send(self, batch: list[_Pending], guarded: bool) -> None:
        for _ in _attempts():
            try:
                return self._request(batch, guarded)
            except (CosmosHttpResponseError, CosmosBatchOperationError) as error:
                if error.status_code == 409 and guarded and any(one.is_pair for one in batch):
                    raise _Overtaken from error
                if error.status_code == 409 and isinstance(error, CosmosBatchOperationError):
                    exists: Any = CosmosResourceExistsError
                    raise exists(409, error.http_error_message) from error
                if error.status_code not in (404, 412) or error.sub_status:
                    raise
                etags = [pending.item.get("_etag") for pending in batch]
                for pending, etag in zip(batch, etags, strict=True):
                    pending.reread(self.db)
                    if guarded and etag and (pending.is_gone or pending.item["_etag"] != etag):
                        raise _Overtaken from error
        return None

    def _request(self, batch: list[_Pending], guarded: bool) -> None:
        name = batch[0].item.container
        container, key = self.db.get_container_client(name), _partition_key(name, batch[0].item)
        operations = [op for pending in batch if (op := pending.operation(self.db, guarded))]
        moved = []
        try:
            # A partition key cannot change, so the item is made anew and then deleted here.
            for at, (kind, arguments, guard) in enumerate(operations):
                if kind == "replace" and _partition_key(name, arguments[1]) != key:
                    system = ("_rid", "_self", "_etag", "_ts", "_attachments")
                    body = {n: value for n, value in arguments[1].items() if n not in system}
                    moved.append(container.create_item(body))
                    operations[at] = "delete", arguments[:1], guard
            if len(operations) > 1:
                container.execute_item_batch(operations, key)
            elif operations:
                self._single(container, key, *operations[0])
        except (CosmosHttpResponseError, CosmosBatchOperationError) as error:
            # After any other failure the old item may be gone, so the new one has to stay.
            for item in moved if error.status_code in (404, 409, 412) else ():
                container.delete_item(item["id"], _partition_key(name, item))
            raise

    def _single(self, container: Any, key: Any, kind: str, arguments: Any, guard: Any) -> None:
        etag = guard.get("if_match_etag")
        options = {"etag": etag, "match_condition": MatchConditions.IfNotModified} if etag else {}
        if kind == "create":
            container.create_item(*arguments)
        elif kind == "replace":
            container.replace_item(*arguments, **options)
        elif kind == "patch":
            container.patch_item(arguments[0], key, arguments[1], **options)
        else:
            container.delete_item(arguments[0], key, **options)
