"""Finds the documents in a file that wraps them in one object."""

from collections.abc import Iterable, Iterator
from itertools import chain

from designer.importers.documents.profile import are_data
from designer.importers.documents.reader import Document, document_batches
from designer.importers.documents.wrappers import unwrap
from designer.importers.names import is_usable
from designer.importers.sources import Window
from designer.importers.streams import NotImportable
from designer.text import words

# Where query results and other exports keep their documents.
_ENVELOPES = ("Documents", "documents", "docs", "data", "results", "items", "value", "records")
_PAGING = frozenset(
    {"count", "page", "pages", "next", "previous", "limit", "offset", "skip", "meta", "odata"}
)


def read_collections(
    window: Window, name: str
) -> Iterator[tuple[str, Iterable[list[Document]], str]]:
    """The name, batches and whereabouts of the collection in a file.

    There are several if the file is one object that holds a list for each.
    """
    is_array = window.text.lstrip().startswith("[")
    batches = filter(None, document_batches(window))
    first, second = next(batches, []), next(batches, [])
    if not first:
        raise NotImportable(window.name, "holds no documents")
    if len(first) == 1 and not second and not is_array and (inner := _contents(first[0], name)):
        for inner_name, documents, how in inner:
            yield inner_name, [documents], how
    else:
        yield name, chain([first + second], batches), ""


def _are_documents(values: object) -> bool:
    return isinstance(values, list) and all(isinstance(v, dict) and not unwrap(v) for v in values)


def _contents(lone: Document, name: str) -> list[tuple[str, list[Document], str]]:
    """The collections that a file's only object wraps, each with how it was found."""
    values = list(lone.values())
    alike = _are_documents(values) and len(values) >= 5 and len(set(map(frozenset, values))) == 1
    if _are_documents(values) and (are_data(lone) or alike):
        return [(name, values, "in the values of its one object")]
    lists = {key: value for key, value in lone.items() if value and _are_documents(value)}
    if len(lists) == 1 and lone.keys().isdisjoint({"_id", "id", "name"}):
        [(key, documents)] = lists.items()
        if key == "Documents" or (key in _ENVELOPES and all(map(_is_paging, lone.keys() - {key}))):
            return [(name, documents, f"in the list “{key}”")]
    if all(map(_are_documents, values)) and all(map(is_usable, lists)):
        return [(key, documents, f"in the list “{key}”") for key, documents in lists.items()]
    return []


def _is_paging(key: str) -> bool:
    return not _PAGING.isdisjoint(words(key))
