"""Dates the measurements of a time series as they would arrive.

Sample dates are scattered over years, and would give nearly each one a bucket of its own.
"""

from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta

from designer.layout.model import Layout
from designer.samples import Generated
from designer.targets.mongodb.series import Packing, packing

START = datetime(2024, 1, 1, tzinfo=UTC)
_LONGEST = (datetime.max.replace(tzinfo=UTC) - START).days * 86400


def date_in_order(data: Generated, layouts: Iterable[Layout]) -> None:
    """For all the layouts, if any of them has the time series."""
    for layout in layouts:
        for collection in layout.collections:
            packed = packing(collection.stores[0], layout.documents)
            if packed and collection.time_series:
                makers = data.tables[packed.source.source].makers
                # A unique date has a maker already, and must stay unique.
                makers.setdefault((collection.time_series.time_field, None), _clock(data, packed))


def _clock(data: Generated, packed: Packing) -> Callable[[int], datetime]:
    down = data.graph.hop(packed.source.name, "children")
    sources, stored = data.rows(down.source), len(data.rows(down.other))
    ticks = {
        row: tick for rows in data.related(down, sources) for tick, row in enumerate(sorted(rows))
    }
    end = max(ticks.values(), default=0) + 1

    def date(row: int) -> datetime:
        """Rows past the stored ones are inserted during the run, after all of those."""
        tick = ticks.get(row, end + max(row - stored, 0) / max(len(sources), 1))
        return START + timedelta(milliseconds=round(1000 * min(tick * packed.interval, _LONGEST)))

    return date
