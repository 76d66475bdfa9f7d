"""Reads what mongodump writes: a .bson and a .metadata.json for each collection, or an archive."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from pathlib import PurePath
from urllib.parse import unquote_plus

from designer import limits
from designer.errors import InputError
from designer.importers.documents.collection import CollectionProfile
from designer.importers.documents.profile import PathBudget
from designer.importers.documents.reader import Document
from designer.importers.folders import leave_out, suffix
from designer.importers.names import printable
from designer.importers.report import ImportNote, Report, SourcePlace
from designer.importers.sources import CHUNK_BYTES
from designer.importers.stored import (
    BUCKETS,
    SYSTEM_DATABASES,
    SYSTEM_PREFIXES,
    ShardKeys,
    StoredCollection,
    shard_keys_in,
)
from designer.importers.streams import Stream
from designer.text import counted

_ARCHIVE = b"\x6d\xe2\x99\x81"
_END_OF_BLOCK = b"\xff\xff\xff\xff"
_LARGEST_DOCUMENT = 17 * 2**20
_METADATA = re.compile(r"\.metadata\.json(?:\.gz)?$", re.I)
_ENDING = re.compile(r"(?:\.metadata\.json|\.bson)?(?:\.gz)?$", re.I)
_METADATA_START = re.compile(rb'[^{]{0,8}\{\s*"(?:options|indexes|uuid|collectionName)"')
_PRELUDE_START = re.compile(rb'\{"ServerVersion":')
_BSON_START = re.compile(rb"(?s)...[\0\1][\1-\x13]_id\0")
_SHARD_KEYS = ("config", "collections")
_CLUSTER_COLLECTIONS = frozenset({
    "actionlog", "changelog", "chunks", "collections", "databases", "lockpings", "locks",
    "migrations", "mongos", "settings", "shards", "tags", "version", "oplog.rs", "startup_log",
})  # fmt: skip

Key = tuple[str, str]  # the database or its folder, and the collection


def is_metadata(name: str) -> bool:
    """Such files are to be read first: they say how to read the documents."""
    return bool(_METADATA.search(name))


class Dumps:
    """The dumped collections of one import."""

    def __init__(self, report: Report, budget: PathBudget, *, exactly: bool = False) -> None:
        """`exactly`: the values are wanted, and not only their types."""
        self._report, self._budget, self._exactly = report, budget, exactly
        self._stored: dict[Key, StoredCollection] = {}
        self._with_documents: set[Key] = set()
        self._views: set[Key] = set()
        self._shard_keys: ShardKeys = {}

    def read(self, stream: Stream) -> bool:
        """False, with nothing read, if mongodump did not write this file."""
        path = PurePath(stream.name)
        key = str(path.parent), unquote_plus(_ENDING.sub("", path.name, count=1))
        if stream.head.startswith(_ARCHIVE):
            self._read_archive(stream)
        elif is_metadata(stream.name) and _METADATA_START.match(stream.head):
            self._describe(key, stream.read(limits.IMPORT_PIECE_CHARACTERS), stream.name)
        elif key[1] == "prelude.json" and _PRELUDE_START.match(stream.head):
            leave_out(stream.name, "It is mongodump's own record.", self._report, "ignored")
        elif not (suffix(stream.name) == ".bson" or _BSON_START.match(stream.head)):
            return False
        elif not self._is_read(key):
            leave_out(
                stream.name,
                "It is MongoDB's or Nestwise's own collection.",
                self._report,
                "ignored",
            )
        else:
            self._add(key, _batches(stream, self._exactly), stream.name)
        return True

    def _is_read(self, key: Key) -> bool:
        return _namespace(key) == _SHARD_KEYS or not self._is_internal(key)

    def _is_internal(self, key: Key) -> bool:
        from designer.mongo_client import LOAD_RECORD

        database, name = _namespace(key)
        if name.startswith(BUCKETS):
            return False
        return (
            name.startswith(SYSTEM_PREFIXES)
            or name == LOAD_RECORD
            or (name == "oplog" and key not in self._stored)
            or (database in SYSTEM_DATABASES and name in _CLUSTER_COLLECTIONS)
        )

    def _find(self, key: Key, source: str) -> StoredCollection:
        if key not in self._stored:
            name = printable(key[1]) or "documents"
            self._stored[key] = StoredCollection(
                CollectionProfile(name, SourcePlace(source), self._budget, key[0])
            )
        return self._stored[key]

    def _describe(self, key: Key, text: bytes | str, source: str) -> None:
        from bson import json_util
        from bson.errors import BSONError

        if key[1] != "oplog" and self._is_internal(key):
            return
        try:
            metadata = json_util.loads(text)
            options = dict(metadata.get("options") or {})
            options["timeseries"] = dict(options.get("timeseries") or {})
            options["validator"] = dict(options.get("validator") or {})
            indexes = [
                index | {"key": dict(index["key"])} for index in metadata.get("indexes") or ()
            ]
        except (ValueError, TypeError, LookupError, AttributeError, RecursionError, BSONError):
            raise InputError(f"{source} is damaged: it is not as mongodump writes it.") from None
        if "viewOn" in options:
            self._views.add(key)
            self._report.note("ignored", "Views", SourcePlace(source), printable(key[1]))
            return
        stored = self._find(key, source)
        stored.options, stored.indexes = options, indexes
        # A long name is cut short in the file's name.
        name = printable(str(metadata.get("collectionName", "")))
        stored.collection.name = name or stored.collection.name

    def _add(self, key: Key, batches: Iterator[list[Document]], source: str) -> None:
        if _namespace(key) == _SHARD_KEYS:
            self._shard_keys |= shard_keys_in(chain.from_iterable(batches))
            return
        is_series = key[1].startswith(BUCKETS)
        key = key[0], key[1].removeprefix(BUCKETS)
        if key in self._views and not is_series and not next(batches, None):
            return
        stored = self._find(key, source)
        self._with_documents.add(key)
        stored.collection.place = SourcePlace(source)
        for batch in batches:
            self.take(stored, batch, is_series=is_series)

    def take(self, stored: StoredCollection, batch: list[Document], *, is_series: bool) -> None:
        """Profiles them. A time series comes as MongoDB's own buckets."""
        if is_series:
            _add_buckets(batch, stored)
        else:
            stored.collection.add(batch)

    def _read_archive(self, stream: Stream) -> None:
        """A block with every collection's metadata, then blocks of documents under a heading."""
        stream.read(len(_ARCHIVE))
        unfinished = set()
        for batch in _batches(stream, self._exactly, in_archive=True):
            for entry in batch:
                if "collection" in entry:
                    key = str(entry.get("db")), str(entry["collection"])
                    if key[0] and entry.get("metadata"):
                        self._describe(key, entry["metadata"], stream.name)
                        unfinished.add(key)
        while heading := _next_document(stream):
            [entry] = _decoded(heading, stream, self._exactly)
            key = str(entry.get("db")), str(entry.get("collection"))
            batches = _batches(stream, self._exactly, in_archive=True)
            if key[0] and self._is_read(key):
                self._add(key, batches, stream.name)
            for _ in batches:
                pass
            if entry.get("EOF"):
                unfinished.discard((key[0], key[1].removeprefix(BUCKETS)))
        if unfinished & self._stored.keys():
            raise _cut_short(stream)

    @property
    def database(self) -> str:
        return next((_namespace(key)[0] for key in self._stored), "")

    def finish(self, exported: list[CollectionProfile]) -> list[StoredCollection]:
        """`exported` are collections from JSON files, which may stand in for a missing .bson."""
        by_name = defaultdict(list)
        for collection in exported:
            by_name[collection.name].append(collection)
        for key, stored in self._stored.items():
            collection = stored.collection
            if key in self._with_documents:
                count = counted(collection.total or collection.count, "document")
                self._report.understood.append(
                    ImportNote(collection.place, f"{count} of {collection.name}")
                )
            elif by_name[collection.name]:
                stored.collection = by_name[collection.name].pop()
            else:
                topic = "Collections whose documents are not in the dump"
                self._report.note("skipped", topic, collection.place, collection.name)
            stored.find_shard_key(self._shard_keys, *_namespace(key))
        return list(self._stored.values())


def _namespace(key: Key) -> Key:
    return PurePath(key[0]).name, key[1]


def _add_buckets(buckets: list[Document], stored: StoredCollection) -> None:
    """A time series is dumped as MongoDB packs it. Each bucket states its count, and the least and
    greatest value of every field, which serve as samples of the packed documents."""
    series, collection = stored.options.get("timeseries", {}), stored.collection
    samples = []
    for bucket in buckets:
        try:
            control = bucket["control"]
            count = int(control.get("count") or max(map(len, bucket["data"].values())))
            meta = {series.get("metaField", "meta"): bucket["meta"]} if "meta" in bucket else {}
            samples += [meta | control[end] for end in ("min", "max")[:count]]
        except (LookupError, TypeError, ValueError, AttributeError):
            raise InputError(f"{collection.place} holds a damaged time-series bucket.") from None
        collection.total = (collection.total or 0) + count
    collection.always_present = ("_id", series.get("timeField"))
    collection.add(samples)


def _batches(stream: Stream, exactly: bool, in_archive: bool = False) -> Iterator[list[Document]]:
    pieces: list[bytes] = []
    size = 0
    while (piece := _next_document(stream)) and piece != _END_OF_BLOCK:
        pieces.append(piece)
        size += len(piece)
        if size >= CHUNK_BYTES:
            yield _decoded(b"".join(pieces), stream, exactly)
            pieces, size = [], 0
    if in_archive != bool(piece):
        raise _cut_short(stream) if in_archive else _damaged(stream)
    if pieces:
        yield _decoded(b"".join(pieces), stream, exactly)


def _next_document(stream: Stream) -> bytes:
    start = stream.read(4)
    if start in (b"", _END_OF_BLOCK):
        return start
    size = int.from_bytes(start, "little")
    if len(start) == 4 and not 5 <= size <= _LARGEST_DOCUMENT:
        raise _damaged(stream)
    if len(start) < 4 or len(piece := start + stream.read(size - 4)) < size:
        raise _cut_short(stream)
    return piece


def _decoded(data: bytes, stream: Stream, exactly: bool) -> list[Document]:
    from bson import CodecOptions, decode_all
    from bson.errors import BSONError

    from designer.importers.documents.natives import DECODING, EXACT_VALUES

    try:
        return decode_all(data, EXACT_VALUES if exactly else CodecOptions(**DECODING))
    except (BSONError, RecursionError):
        raise _damaged(stream) from None


def _cut_short(stream: Stream) -> InputError:
    return InputError(f"{stream.name} ends too early; it seems to be cut short.")


def _damaged(stream: Stream) -> InputError:
    return InputError(f"{stream.name} is damaged: it is not BSON as mongodump writes it.")
