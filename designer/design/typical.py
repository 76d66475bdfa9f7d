"""What a field typically holds. Sizes are estimated from this, and samples are made to match."""

from math import inf

from designer.design.fields import INTEGER_RANGES, Field
from designer.design.patterns import parse_pattern
from designer.design.topics import PLAIN_TEXT, number_topic, text_topic

PRESENT_SHARE = 0.85
NULL_SHARE = 0.1
TYPICAL_ITEMS = 3
TYPICAL_BINARY = 32
ANY_ITEM = Field(type="string")


def typical_length(field: Field) -> float:
    """UTF-8 bytes of a string, or bytes of a binary."""
    if texts := [value for value in field.enum if isinstance(value, str)]:
        return sum(len(text.encode()) for text in texts) / len(texts)
    shortest, longest = length_range(field)
    guess = _usual_length(field) if field.avg_size is None else field.avg_size
    return max(shortest, min(guess, longest))


def _usual_length(field: Field) -> float:
    if "string" not in field.types:
        return TYPICAL_BINARY
    topic = text_topic(field)
    if field.pattern is not None and topic is PLAIN_TEXT:
        return parse_pattern(field.pattern).tree.typical
    return topic.length


def length_range(field: Field) -> tuple[float, float]:
    """The lengths that its limits and its pattern leave; the first may exceed the second."""
    shortest: float = field.min_length or 0
    longest = _or_unbounded(field.max_length)
    if field.pattern is not None and "string" in field.types:
        pattern = parse_pattern(field.pattern)
        shortest = max(shortest, pattern.tree.shortest)
        if not pattern.open_start and not pattern.open_end:
            longest = min(longest, pattern.tree.longest)
    return shortest, longest


def typical_items(field: Field) -> float:
    items = TYPICAL_ITEMS if field.avg_items is None else field.avg_items
    return max(field.min_items or 0, min(items, _or_unbounded(field.max_items)))


def item_field(field: Field) -> Field:
    """The items of an array or map, under its name: those of `cities` are cities."""
    return (field.items or ANY_ITEM).model_copy(update={"name": field.name})


def inner_field(holder: Field, inner: Field) -> Field:
    """A plain `value` goes by its holder's name: that of `prices` is a price."""
    return inner.model_copy(update={"name": holder.name}) if inner.name == "value" else inner


def number_limits(field: Field, type_name: str) -> tuple[float, float]:
    low, high = INTEGER_RANGES.get(type_name, (-inf, inf))
    return (
        max(low, field.min) if isinstance(field.min, int | float) else low,
        min(high, field.max) if isinstance(field.max, int | float) else high,
    )


def typical_range(field: Field, type_name: str) -> tuple[float, float]:
    """Where its numbers mostly lie: the range usual for its name, moved inside its limits."""
    least, most = number_limits(field, type_name)
    topic = number_topic(field)
    low, high = max(least, topic.low), min(most, topic.high)
    if most - least <= (topic.high - topic.low) or (not topic.called and most - least <= 1e6):
        return least, most
    if low < high:
        return low, high
    span = topic.high - topic.low
    return (least, least + span) if least >= topic.high else (most - span, most)


def typical_digits(field: Field, type_name: str) -> float:
    """How many characters one of its numbers takes in writing."""
    if field.enum:
        return sum(len(str(value)) for value in field.enum) / len(field.enum)
    low, high = typical_range(field, type_name)
    points = (low + (high / 8 - low / 8) * (eighth + 0.5) for eighth in range(8))
    whole = sum(len(str(int(point))) for point in points) / 8
    if type_name in INTEGER_RANGES:
        return whole
    return whole + 1 + max(1, number_topic(field).places)


def _or_unbounded(limit: int | None) -> float:
    return inf if limit is None else limit
