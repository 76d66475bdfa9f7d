"""Reads exports that spell out the type of every value: DynamoDB's and Firestore's.

{"gears": {"N": "7"}} and {"gears": {"integerValue": "7"}} → {"gears": 7}
"""

import re
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from typing import Any

from designer.errors import InputError
from designer.importers.documents.reader import Document
from designer.importers.report import Report, SourcePlace

_MISFITS = (LookupError, TypeError, ValueError, AttributeError, RecursionError)
# Beside "Keys", in an incremental export or a stream's record.
_CHANGE_MARKS = ("Metadata", "NewImage", "OldImage")
_FIRESTORE_PATH = re.compile(r"projects/[^/]+/databases/[^/]+/documents/.*/([^/]+)")
_FIRESTORE_KEYS = frozenset({"name", "fields", "createTime", "updateTime"})


def _checked(kind: type) -> Callable[[Any], Any]:
    def check(value: Any) -> Any:
        if not isinstance(value, kind):
            raise TypeError
        return value

    return check


_text, _flag, _list = _checked(str), _checked(bool), _checked(list)


def _number(text: Any) -> int | float | Document:
    """DynamoDB keeps 38 digits, which may be more than a double does."""
    if _text(text).lstrip("-").isdigit():
        return int(text)
    number = float(text)
    return number if Decimal(repr(number)) == Decimal(text) else {"$numberDecimal": text}


def _binary(text: Any) -> Document:
    return {"$binary": {"base64": _text(text), "subType": "00"}}


def _value(typed: Document, readers: dict[str, Callable[[Any], Any]]) -> Any:
    [(tag, content)] = typed.items()
    return readers[tag](content)


def _members(typed: Document, readers: dict[str, Callable[[Any], Any]]) -> Document:
    return {name: _value(value, readers) for name, value in typed.items()}


_DYNAMODB: dict[str, Callable[[Any], Any]] = {
    "S": _text,
    "N": _number,
    "B": _binary,
    "BOOL": _flag,
    "NULL": lambda _: None,
    "M": lambda members: _members(members, _DYNAMODB),
    "L": lambda items: [_value(item, _DYNAMODB) for item in _list(items)],
    "SS": lambda items: list(map(_text, _list(items))),
    "NS": lambda items: list(map(_number, _list(items))),
    "BS": lambda items: list(map(_binary, _list(items))),
}
_FIRESTORE: dict[str, Callable[[Any], Any]] = {
    "stringValue": _text,
    "referenceValue": _text,
    "integerValue": lambda number: int(str(number)),
    "doubleValue": lambda number: float(str(number)),
    "booleanValue": _flag,
    "nullValue": lambda _: None,
    "timestampValue": lambda moment: {"$date": moment},
    "bytesValue": _binary,
    "geoPointValue": lambda place: {
        "type": "Point",
        "coordinates": [place.get("longitude", 0), place.get("latitude", 0)],
    },
    "mapValue": lambda content: _members(content.get("fields", {}), _FIRESTORE),
    "arrayValue": lambda content: [_value(one, _FIRESTORE) for one in content.get("values", ())],
}


def _from_dynamodb(document: Document) -> Document:
    if "Keys" in document and not document.keys().isdisjoint(_CHANGE_MARKS):
        document = document.get("NewImage") or document.get("OldImage") or document["Keys"]
    for wrapper in ("PutRequest", "Put", "Item"):
        if document.keys() - {"TableName"} == {wrapper}:
            document = document[wrapper]
    return _members(document, _DYNAMODB)


def _from_firestore(document: Document) -> Document:
    document = document.get("document", document)  # as a query's result holds it
    if not document.keys() <= _FIRESTORE_KEYS or document.keys().isdisjoint({"fields", "name"}):
        raise ValueError
    members = _members(document.get("fields", {}), _FIRESTORE)
    if "name" not in document:
        return members
    if (path := _FIRESTORE_PATH.fullmatch(document["name"])) is None:
        raise ValueError
    return {"_id": path[1]} | members


def untyped(
    batches: Iterable[list[Document]], place: SourcePlace, report: Report
) -> Iterator[list[Document]]:
    """The batches as ordinary documents. The first document says which form they are in."""
    form: tuple[str, Callable[[Document], Document]] | None = None
    for position, batch in enumerate(filter(None, batches)):
        if not position and (form := _form_of(batch[0])):
            text = f"Read as {form[0]}'s typed JSON, each value with the type that it names."
            report.note("guessed", "Exports of other databases", place, text)
        if form is not None:
            try:
                batch = list(map(form[1], batch))
            except _MISFITS:
                raise InputError(
                    f"{place.source} begins as {form[0]}'s typed JSON, but not all of its "
                    "documents are in that form."
                ) from None
        yield batch


def _form_of(document: Document) -> tuple[str, Callable[[Document], Document]] | None:
    for label, convert in (("DynamoDB", _from_dynamodb), ("Firestore", _from_firestore)):
        try:
            if convert(document):
                return label, convert
        except _MISFITS:
            continue
    return None
