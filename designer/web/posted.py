"""Reads single values from small forms."""

from django.http import HttpRequest

from designer.errors import InputError


def posted_text(request: HttpRequest, key: str, most: int, missing: str = "") -> str:
    """`missing` is the message for an empty value; without one, it may be empty."""
    text = request.POST.get(key, "").replace("\r\n", "\n").replace("\0", "").strip()
    if len(text) > most:
        raise InputError(f"That is {len(text):,} characters long. The limit is {most:,}.")
    if missing and not text:
        raise InputError(missing)
    return text


def whole_number(text: str | None) -> int:
    """0, which numbers no row, for anything but a plain number."""
    return int(text) if text and text.isdecimal() and len(text) < 10 else 0
