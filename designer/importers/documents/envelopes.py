"""Finds the documents in a file that wraps them in one object."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, repeat
from typing import Any, NamedTuple, TypeGuard

from designer import limits
from designer.importers.documents.profile import are_data
from designer.importers.documents.reader import (
    TOO_LONG,
    Document,
    document_batches,
    member_names,
    next_text,
    read_whole,
    refusal,
)
from designer.importers.documents.shell import TOO_DEEP, Malformed
from designer.importers.documents.wrappers import unwrap
from designer.importers.names import is_usable
from designer.importers.report import Report, SourcePlace
from designer.importers.sources import Window
from designer.text import quoted, words

# Where query results and other exports keep their documents.
ENVELOPES = (
    "Documents", "documents", "docs", "data", "results", "items", "Items", "value", "records",
)  # fmt: skip
# Past Cosmos DB's largest item, an object is an export, unless it starts with an id.
LARGE_CHARACTERS = 2_100_000
_HELD_MEMBERS = 500
_PAGING = frozenset({
    "count", "page", "pages", "next", "previous", "limit", "offset", "skip", "meta", "odata",
    "evaluated", "consumed",
})  # fmt: skip
_STORED_DOCUMENT = re.compile(r"""\{\s*["']?_?id\b""")
_PHPMYADMIN = re.compile(r'\[\s*\{\s*"type":\s*"header",[^}]*plugin for phpMyAdmin', re.I)
_LIST_OF_DOCUMENTS = re.compile(r"""\[\s*(?://[^\n]*\s*)*\{(?!\s*["']\$)""")


class DocumentRun(NamedTuple):
    """Documents of one collection, to be used up before the next part is asked for.

    `key` is the member that holds them, or "" if they are the file's own. `labels`: the ids,
    dates or the like that they stand under in the file, one for each document.
    """

    key: str
    batches: Iterable[list[Document]]
    how: str = ""
    labels: Iterable[str] = ()


def parts_of(window: Window, report: Report) -> Iterator[DocumentRun]:
    """There are several if the file is one object that holds a list for each collection."""
    opening = next_text(window)
    if _PHPMYADMIN.match(opening):
        text = "Read as phpMyAdmin's JSON, which has every value as text. Its SQL export has types."
        report.note("guessed", "Exports of other databases", SourcePlace(window.name), text)
        entries = chain.from_iterable(document_batches(window))
        yield from filter(None, (_part(str(e.get("name", "")), e.get("data")) for e in entries))
        return
    if not opening.startswith("{"):
        yield DocumentRun("", document_batches(window))
        return
    first = read_whole(window, None if _STORED_DOCUMENT.match(opening) else LARGE_CHARACTERS)
    if first is TOO_LONG:
        while next_text(window):  # pages of one result may follow each other
            yield from _streamed(window, "", report, 0)
    elif not next_text(window) and ((inner := _contents(first)) or not first):
        yield from inner
    else:
        batches = document_batches(window)
        # Subtypes are told from the first batch, so it must be a full one.
        yield DocumentRun("", chain([[first, *next(batches)]], batches))


def _are_documents(values: object) -> TypeGuard[list[Document]]:
    return isinstance(values, list) and all(isinstance(v, dict) and not unwrap(v) for v in values)


def _are_records(members: Document) -> bool:
    """Whether an object holds documents under their ids."""
    values = list(members.values())
    if not (values and _are_documents(values)):
        return False
    return are_data(members) or (len(values) >= 5 and len(set(map(frozenset, values))) == 1)


def _part(key: str, value: Any) -> DocumentRun | None:
    if value and is_usable(key):
        if _are_documents(value):
            return DocumentRun(key, [value], f"in the list {quoted(key)}")
        if isinstance(value, dict) and _are_records(value):
            return _records(key, value)
    return None


def _records(key: str, members: Document) -> DocumentRun:
    holder = quoted(key) if key else "its one object"
    return DocumentRun(key, [list(members.values())], f"in the values of {holder}", list(members))


def _contents(lone: Document) -> list[DocumentRun]:
    """The collections that a file's only object wraps; none if it is itself a document."""
    if _are_records(lone):
        return [_records("", lone)]
    if are_data(lone) and any(lone.values()) and all(map(_are_documents, lone.values())):
        labels = [key for key, documents in lone.items() for _ in documents]
        return [DocumentRun("", [list(chain.from_iterable(lone.values()))], "in lists", labels)]
    if "ModelName" in lone and _are_documents(tables := lone.get("DataModel")):
        return [part for table in tables if (part := _workbench_table(table))]
    parts = [part for key, value in lone.items() if (part := _part(key, value))]
    others = lone.keys() - {part.key for part in parts}
    if len(parts) == 1 and lone.keys().isdisjoint({"_id", "id", "name"}):
        key = parts[0].key
        if key == "Documents" or (key in ENVELOPES and all(map(_is_paging, others))):
            return parts
    return parts if all(lone[key] in ([], {}) for key in others) else []


def _workbench_table(table: Document) -> DocumentRun | None:
    """A table in a model of NoSQL Workbench, DynamoDB's design tool."""
    facets = table.get("TableFacets")
    lists = [one.get("TableData") for one in (table, *(facets if _are_documents(facets) else ()))]
    items = [item for data in lists if _are_documents(data) for item in data]
    return _part(str(table.get("TableName", "")), items)


def _is_paging(key: str) -> bool:
    return not _PAGING.isdisjoint(words(key))


def _streamed(window: Window, own_key: str, report: Report, depth: int) -> Iterator[DocumentRun]:
    """The collections in an object too large to hold, a member at a time."""
    if depth > limits.JSON_NESTING:
        raise refusal(window, Malformed(TOO_DEEP, window.at))
    place = window.place()
    held: Document = {}
    is_map = has_parts = False

    def release() -> Iterator[DocumentRun]:
        nonlocal is_map, has_parts
        is_map = (is_map or len(held) >= _HELD_MEMBERS) and _are_documents(list(held.values()))
        if held and (is_map or _are_records(held)):
            is_map = has_parts = True
            yield _records(own_key, held)
        else:
            parts = {key: _part(key, value) for key, value in held.items()}
            has_parts = has_parts or any(parts.values())
            yield from filter(None, parts.values())
            if not has_parts and not depth and len(held) < _HELD_MEMBERS:
                yield DocumentRun("", [[dict(held)]])  # a document after all, with a long text
            else:
                for key in (key for key in parts if parts[key] is None and not _is_paging(key)):
                    text = "A member" if are_data([key]) else quoted(key[:100])
                    report.note("skipped", "Values beside a file's lists of documents", place, text)
        held.clear()

    since = window.offset
    for key in member_names(window):
        opening = next_text(window)
        if _LIST_OF_DOCUMENTS.match(opening) and is_usable(key):
            has_parts = True
            # Lists under ids or dates are pieces of one collection.
            name, how = (own_key, "lists") if are_data([key]) else (key, f"the list {quoted(key)}")
            labels = () if name == key else repeat(key)
            yield DocumentRun(name, document_batches(window, one_list=True), f"in {how}", labels)
        elif (value := read_whole(window, LARGE_CHARACTERS if opening[:1] == "{" else None)) is (
            TOO_LONG
        ):
            has_parts = True
            name = key if is_usable(key) and not are_data([key]) else own_key
            yield from _streamed(window, name, report, depth + 1)
        else:
            held[key] = value
            if len(held) >= _HELD_MEMBERS or (is_map and window.offset - since > LARGE_CHARACTERS):
                yield from release()
                since = window.offset
    yield from release()
