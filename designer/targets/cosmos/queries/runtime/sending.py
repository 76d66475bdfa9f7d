"""Sending changes, so that those to one partition go as one transactional batch."""

import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any
from uuid import UUID

from azure.core import MatchConditions
from azure.cosmos import DatabaseProxy
from azure.cosmos.exceptions import (
    CosmosBatchOperationError,
    CosmosHttpResponseError,
    CosmosResourceExistsError,
)

from designer.targets.cosmos.queries.runtime.pending import _BEGUN, _STAMP, _body, _Pending
from designer.targets.cosmos.queries.runtime.reading import _item
from designer.targets.cosmos.queries.runtime.retrying import _attempts, _Overtaken, _patiently


def _batches(db: DatabaseProxy, changes: Iterable[_Pending], in_order: bool) -> list[Any]:
    """A batch takes 100 operations on one partition, and 2 MB. Half leaves room for edits."""
    batches: list[list[_Pending]] = []
    filling: dict[str, tuple[list[_Pending], int]] = {}
    for pending in changes:
        # An edit that refuses does so now, while nothing is written.
        if operation := pending.operation(db):
            batch, room = filling.get(repr(pending.partition), ([], 0))
            size = len(json.dumps(operation))
            if size > room or len(batch) == 100 or (in_order and batch is not batches[-1]):
                batch, room = [], 1_000_000
                batches.append(batch)
            batch.append(pending)
            filling[repr(pending.partition)] = batch, room - size
    return batches


def _request(db: DatabaseProxy, partition: tuple[str, Any], operations: Sequence[Any]) -> list[Any]:
    """Gives each item as it is afterwards."""
    container, key = db.get_container_client(partition[0]), partition[1]
    if operations[1:]:
        batch = [(kind, given, {"if_match_etag": etag}) for kind, given, etag in operations]
        return [one.get("resourceBody") for one in container.execute_item_batch(batch, key)]
    kind, arguments, etag = operations[0]
    options: Any = {"etag": etag, "match_condition": MatchConditions.IfNotModified} if etag else {}
    if kind == "create":
        return [container.create_item(*arguments, no_response=False)]
    if kind == "replace":
        return [container.replace_item(*arguments, no_response=False, **options)]
    if kind == "patch":
        return [container.patch_item(arguments[0], key, arguments[1], no_response=False, **options)]
    container.delete_item(arguments[0], key, **options)
    return [None]


def _attempt(db: DatabaseProxy, partition: tuple[str, Any], operations: Sequence[Any]) -> Any:
    """The status with the items, or with the position of the operation that met another writer."""
    try:
        return 200, _patiently(lambda: _request(db, partition, operations))
    except (CosmosHttpResponseError, CosmosBatchOperationError) as error:
        # A sub-status says that something else is missing, such as the container.
        if error.status_code not in (404, 409, 412) or (
            error.status_code == 404 and error.sub_status
        ):
            raise
        return error.status_code, getattr(error, "error_index", 0)


def _taken(container: str, item_id: str) -> Any:
    error: Any = CosmosResourceExistsError
    return error(409, f"The id or a unique value of {item_id!r} is taken in {container}.")


def _is_same_record(record_id: Any, one: Mapping[str, Any], other: Mapping[str, Any]) -> bool:
    """Of two with one id. Two records in different partitions may have been given the same key."""
    with suppress(ValueError):
        return bool(UUID(str(record_id).rpartition(":")[2]))
    marks = dict.fromkeys((_BEGUN, _STAMP))
    return _body(one) | marks == _body(other) | marks


def _meet(db: DatabaseProxy, pending: _Pending, resumes: bool) -> None:
    """The item cannot be written for its id or a unique value. Raises, unless it is our own."""
    new = pending.item
    if pending.origin == "pair" and not resumes:
        raise _Overtaken
    may_be_ours = new.is_new and (resumes or pending.origin == "moved")
    found = pending.stored(db) if may_be_ours else None
    if found is None or not (resumes or _is_same_record(new["id"], new, found)):
        raise _taken(new.container, new["id"])
    pending.item = found
    if pending.origin == "moved":
        # Writing it tells whoever took it for the leftover of a move that it is to stay.
        pending.edits = [(found, dict.clear), (found, lambda item: item.update(new))]
        pending.patch, pending.is_touched = None, True


def _send(db: DatabaseProxy, batch: list[_Pending], resumes: bool = False) -> None:
    """`resumes`: an earlier call may have created these items."""
    for _ in _attempts():
        try:
            ready = [(pending, one) for pending in batch if (one := pending.operation(db))]
        except ValueError as error:
            # It passed before, so another writer has changed the item.
            raise _Overtaken from error
        if not ready:
            return
        status, outcome = _attempt(db, batch[0].partition, [one for _, one in ready])
        if status == 200:
            for (pending, one), item in zip(ready, outcome, strict=True):
                pending.is_sent = True
                pending.written = None if one[0] == "delete" else _item(batch[0].partition[0], item)
            return
        pending = ready[outcome][0]
        if status == 409:
            _meet(db, pending, resumes)
        elif pending.is_strict and "_etag" in pending.item:
            raise _Overtaken
        else:
            pending.reread(db)
        if resumes and status == 409 and batch[1:]:
            # A batch is stored whole, so the others are there too.
            for other in batch:
                _send(db, [other], resumes)
            return


def _take_back(db: DatabaseProxy, batches: list[list[_Pending]]) -> bool:
    """Undoes them, the last first, and drops them from the list.

    It stops where another writer has built on one, which leaves what a cut would have left.
    Tells whether nobody had.
    """
    is_first = is_clean = True
    while batches:
        if inverses := [one for p in batches[-1] if p.is_sent and (one := p.inverse())]:
            status, _ = _attempt(db, batches[-1][0].partition, inverses)
            if status != 200 and (is_first or status != 404):
                return False
            is_first, is_clean = False, is_clean and status == 200
        batches.pop()
    return is_clean
