"""The cursor of a paged read: the sorted values of a page's last record."""

import json
from base64 import urlsafe_b64decode, urlsafe_b64encode
from contextlib import suppress
from typing import Any


def _next_cursor(places: list[Any], size: int) -> str | None:
    """None unless there is a record past the page."""
    if len(places) <= size:
        return None
    return urlsafe_b64encode(json.dumps(places[size - 1]).encode()).decode()


def _read_cursor(cursor: str | None, length: int) -> list[Any]:
    if cursor is None:
        return [None] * length
    with suppress(ValueError, TypeError):
        values = json.loads(urlsafe_b64decode(cursor))
        if isinstance(values, list) and len(values) == length:
            return values
    raise ValueError("That is not a cursor of this read.")
