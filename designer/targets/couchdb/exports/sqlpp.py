"""indexes.sqlpp: the views' lookups as indexes for Couchbase, whose own views are deprecated."""

import re
from collections.abc import Iterator, Sequence
from hashlib import sha256

from designer.design.conditions import element_of
from designer.design.values import Path
from designer.exports.literals import WIDTH, string, wrapped
from designer.exports.registry import Export, ExportFile, FileGroup
from designer.layout.lookups import field_at_key, locate_path
from designer.layout.model import Collection, Index, IndexKey, Layout, type_value
from designer.layout.slots import Node
from designer.targets.couchdb.indexes import root_of
from designer.targets.couchdb.views import key_words
from designer.targets.plain_json.values import is_number_as_text
from designer.text import listed, quoted

GROUP = FileGroup(
    "Couchbase",
    "The same lookups as SQL++ indexes. Store the documents in one collection, each under its "
    "`_id` as the key, and run this with that collection's scope as the query context.",
)
KEYSPACE = "`_default`"
_NAME_LENGTH = 60


def files(export: Export) -> Iterator[ExportFile]:
    yield ExportFile("indexes.sqlpp", GROUP, "sql", lambda: "\n".join(_lines(export.layout)) + "\n")


def _comment(text: str) -> Iterator[str]:
    return (f"-- {line}" for line in wrapped(text, WIDTH - 3))


def _lines(layout: Layout) -> Iterator[str]:
    kind = _name(layout.documents.catalog.names.type)
    yield from _comment(
        f"For Couchbase Server 7.1 or later. If the documents are not in the collection "
        f"{KEYSPACE}, put its name there. A query must name the type, and spell each key as its "
        "index does."
    )
    yield f"\nCREATE INDEX `by_type` IF NOT EXISTS ON {KEYSPACE}({kind});"
    for collection in layout.collections:
        for index in collection.indexes:
            if index.keys != (IndexKey((collection.type_field or "",)),):
                yield from _statement(layout, collection, index, kind)


def _statement(layout: Layout, collection: Collection, index: Index, kind: str) -> Iterator[str]:
    root = root_of(collection, index)
    keys, label = _Keys(layout, root).of(index.keys), type_value(root) or ""
    users = f"Used by {listed(map(quoted, index.operations))}" if index.operations else ""
    definition = f"({', '.join(keys)})\n  WHERE {kind} = {string(label)}"
    # IF NOT EXISTS goes by the name alone, so an index that changes must change its name.
    words = " ".join((label, *key_words([key.path for key in index.keys])))
    name = "_".join(re.findall("[A-Za-z0-9]+", words)).lstrip("0123456789_")[:_NAME_LENGTH]
    name += f"_{sha256(definition.encode()).hexdigest()[:6]}"
    yield ""
    yield from _comment(f"{'. '.join(filter(None, (index.reason, users)))}.")
    yield f"CREATE INDEX `{name}` IF NOT EXISTS\n  ON {KEYSPACE}{definition};"


def _name(name: str) -> str:
    """Couchbase reads backslash escapes between backticks, as in a string."""
    return f"`{string(name)[1:-1].replace('`', '``')}`"


def _path(owner: str, path: Path) -> str:
    return ".".join(filter(None, (owner, *map(_name, path))))


class _Keys:
    def __init__(self, layout: Layout, root: Node) -> None:
        self._layout, self._root = layout, root

    def of(self, keys: Sequence[IndexKey]) -> list[str]:
        """An index has one array key. What lies in any other array is left to the query."""
        first = next((key for key in keys if key.arrays), None)
        written: list[str] = []
        for key in keys:
            if not key.arrays:
                # An index skips the documents that lack its first key, and a sort must not.
                is_sparse = not written and not self._is_certain(key.path)
                written.append(self._value(key, "", 0) + (" INCLUDE MISSING" if is_sparse else ""))
            elif key is first:
                beside = [one for one in keys if _arrays(one) == _arrays(key)]
                written.append(self._array(beside, "", 0, 0))
        return written

    def _is_certain(self, path: Path) -> bool:
        slots = [slot for slot in self._root.slots if (slot.name,) == path]
        return any(slot.required and not slot.variant for slot in slots)

    def _array(self, keys: Sequence[IndexKey], owner: str, start: int, level: int) -> str:
        path, end, item = keys[0].path, keys[0].arrays[level], f"item{level + 1}"
        if keys[0].arrays[level + 1 :]:
            each = f"({self._array(keys, item, end, level + 1)})"
        elif len(keys) > 1:
            each = f"FLATTEN_KEYS({', '.join(self._value(key, item, end) for key in keys)})"
        else:
            each = self._value(keys[0]._replace(descending=False), item, end)
        array = _path(owner, path[start:end])
        field = field_at_key(self._layout.documents, self._root, IndexKey(path[:end]))
        if field and field.type != "array" and {"any", "array"}.intersection(field.types):
            array = f"TOARRAY({array})"
        return f"DISTINCT ARRAY {each} FOR {item} IN {array} END"

    def _value(self, key: IndexKey, owner: str, start: int) -> str:
        text = "META().id" if key.path == ("_id",) else _path(owner, key.path[start:])
        field = field_at_key(self._layout.documents, self._root, key)
        stored = locate_path(self._layout.documents, self._root, key.path)
        if stored and len(key.path) in set(stored.arrays) - set(key.arrays):
            # A key that stops at an array sorts by how many are related.
            text = f"ARRAY_LENGTH({text})"
        elif field and is_number_as_text(element_of(field, self._layout.graph.shapes)):
            text = f"TONUMBER({text})"
        return f"{text} DESC" if key.descending else text


def _arrays(key: IndexKey) -> tuple[Path, ...]:
    return tuple(key.path[:end] for end in key.arrays)
