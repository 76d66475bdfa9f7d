"""The throughput to provision, and what it costs a month. All of it is an estimate."""

from collections import defaultdict
from math import ceil

from designer.layout.model import Collection, Layout
from designer.layout.target import Figure
from designer.targets.cosmos.costs import HOURS_A_MONTH, price, stored_bytes
from designer.text import byte_size, counted, figure

HEADROOM = 1.2  # assumed, for bursts
FEWEST_RU = 400  # concepts-limits: also 1 RU/s per GB
RU_STEP = 100


def load(layout: Layout) -> dict[str, float]:
    """RU/s used, by container name."""
    used: dict[str, float] = defaultdict(float)
    for operation in layout.design.operations:
        for step in layout.steps[operation.name]:
            name = layout.collection_of(step.store).name
            used[name] += operation.per_second * price(step, layout.documents)
    return used


def stored(layout: Layout, container: Collection) -> float:
    return sum(stored_bytes(store, layout.documents) for store in container.stores)


def enough_for(ru_per_second: float, stored_bytes: float) -> int:
    """Manual RU/s to provision for that load on that much data."""
    return RU_STEP * ceil(max(FEWEST_RU, ru_per_second * HEADROOM, stored_bytes / 1e9) / RU_STEP)


def provisioned(layout: Layout) -> dict[str, int]:
    """By container name."""
    used = load(layout)
    return {one.name: enough_for(used[one.name], stored(layout, one)) for one in layout.collections}


def estimate(layout: Layout) -> list[Figure]:
    prices, total = layout.design.prices, sum(provisioned(layout).values())
    size = sum(stored(layout, container) for container in layout.collections)
    for_throughput = total / 100 * prices.per_100_ru_hour * HOURS_A_MONTH * prices.regions
    for_storage = size / 1e9 * prices.per_gb_month * prices.regions
    return [
        Figure("Estimated load", f"{figure(sum(load(layout).values()))} RU/s"),
        Figure(
            "Estimated throughput to provision",
            f"{total:,} RU/s",
            f"The load and a fifth more, and at least {FEWEST_RU} RU/s a container.",
        ),
        Figure("Estimated storage", byte_size(size), "With indexes and system properties."),
        Figure(
            "Estimated monthly price",
            f"${for_throughput + for_storage:,.2f}",
            f"${for_throughput:,.2f} for manual throughput and ${for_storage:,.2f} for storage, "
            f"in {counted(prices.regions, 'region')}.",
        ),
    ]
