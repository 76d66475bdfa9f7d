"""Searches by words, by distance and by similarity."""

import math
import re
from collections.abc import Callable
from typing import Any

from designer.targets.cosmos.queries.runtime.reading import _Several
from designer.targets.cosmos.queries.runtime.values import _get


def _words(text: Any) -> _Several:
    if not isinstance(text, str):
        raise TypeError("Expected a text to search for.")
    words = _Several(dict.fromkeys(re.findall(r"[^\s!-/:-@\[-^`{-~\u2010-\u2027]+", text)))
    if len(words) > 32:
        raise ValueError("Expected at most 32 words.")
    return words


def _are_numbers(values: Any, count: int) -> bool:
    return (
        isinstance(values, list | tuple)
        and len(values) == count
        and all(isinstance(one, int | float) and math.isfinite(one) for one in values)
    )


def _vector(numbers: Any, dimensions: int) -> list[float]:
    if not _are_numbers(numbers, dimensions):
        raise ValueError(f"Expected a vector: a list of {dimensions} numbers.")
    return [float(number) for number in numbers]


def _point(point: Any) -> dict[str, Any]:
    place = point.get("coordinates") if isinstance(point, dict) else None
    if place is None or not _are_numbers(place, 2) or abs(place[0]) > 180 or abs(place[1]) > 90:
        raise ValueError("Expected a GeoJSON point, with its longitude first.")
    return {"type": "Point", "coordinates": list(place)}


def _apart(one: Any, other: Any) -> float:
    """The haversine of the angle between two points, which grows with their distance."""
    (east, north), (to_east, to_north) = (map(math.radians, p["coordinates"]) for p in (one, other))
    along = math.cos(north) * math.cos(to_north) * math.sin((to_east - east) / 2) ** 2
    return math.sin((to_north - north) / 2) ** 2 + along


def _nearest(
    within: Callable[[float], list[Any]], point: Any, metres: Any, limit: int | None, *path: str
) -> list[Any]:
    """Cosmos DB does not sort by distance, so this looks in ever wider circles."""
    if metres is not None and not (_are_numbers([metres], 1) and metres >= 0):
        raise ValueError("Expected a distance in metres.")
    widest = 20_100_000 if metres is None else metres  # half way round the Earth
    radius = widest if limit is None else min(500, widest)
    while len(found := within(radius)) < (limit or 0) and radius < widest:
        radius = min(radius * 4, widest)
    return sorted(found, key=lambda item: _apart(point, _get(item, *path)))[:limit]


def _best_passing(
    best: Callable[[int], list[Any]], passes: Callable[[Any], bool], limit: int
) -> list[Any]:
    """For conditions that only Python can test exactly: asks for more until enough pass."""
    asked = limit
    while True:
        found = best(asked)
        passing = list(filter(passes, found))
        if len(passing) >= limit or len(found) < asked:
            return passing[:limit]
        asked *= 4
