"""What a field typically holds. Sizes are estimated from this, and samples are made to match."""

from math import inf

from designer.design.fields import Field

PRESENT_SHARE = 0.85
NULL_SHARE = 0.1
TYPICAL_ITEMS = 3
TYPICAL_TEXT = 20
TYPICAL_BINARY = 32


def typical_length(field: Field) -> float:
    """UTF-8 bytes of a string, or bytes of a binary."""
    if texts := [value for value in field.enum if isinstance(value, str)]:
        return sum(len(text.encode()) for text in texts) / len(texts)
    guess = TYPICAL_TEXT if "string" in field.types else TYPICAL_BINARY
    length = guess if field.avg_size is None else field.avg_size
    return max(field.min_length or 0, min(length, _or_unbounded(field.max_length)))


def typical_items(field: Field) -> float:
    items = TYPICAL_ITEMS if field.avg_items is None else field.avg_items
    return max(field.min_items or 0, min(items, _or_unbounded(field.max_items)))


def _or_unbounded(limit: int | None) -> float:
    return inf if limit is None else limit
