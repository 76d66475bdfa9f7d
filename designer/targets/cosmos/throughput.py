"""What the workload takes of each container, and of its busiest partition. All are estimates."""

from collections import defaultdict
from math import ceil
from typing import NamedTuple

from designer.design.operations import Operation
from designer.layout.documents import Documents
from designer.layout.model import Collection, Layout
from designer.layout.spread import busiest_share, spread
from designer.layout.steps import Step
from designer.targets.cosmos.costs import (
    LOGICAL_RU,
    PHYSICAL_BYTES,
    PHYSICAL_RU,
    price,
    stored_bytes,
    with_overhead,
)

HEADROOM = 1.2  # assumed, for bursts
FEWEST_RU = 400  # concepts-limits: also 1 RU/s per GB
RU_STEP = 100


class Usage(NamedTuple):
    """Average RU/s, and bytes. `hottest`: the part of `load` that falls on one key value."""

    name: str
    load: float
    hottest: float
    size: float
    # Vector search does not work on throughput that containers share.
    can_share: bool = True
    is_index: bool = False

    def busiest_partition(self, partitions: int) -> float:
        return self.hottest + (self.load - self.hottest) / partitions

    def at_peak(self, peak: float) -> float:
        """RU/s to provision. Azure splits them evenly, so each partition gets the busiest one's."""
        factor = peak * HEADROOM
        partitions = max(
            1, ceil(self.size / PHYSICAL_BYTES), ceil(self.load * factor / PHYSICAL_RU)
        )
        return partitions * min(self.busiest_partition(partitions) * factor, LOGICAL_RU)


def usage(layout: Layout) -> list[Usage]:
    """Of each container, then of each secondary index."""
    indexes = {index.container.name: index for index in layout.secondary_indexes}
    loads: dict[str, float] = defaultdict(float)
    hottest: dict[str, float] = defaultdict(float)
    for operation in layout.design.operations:
        for step, load, share in layout.about(operation, _loads):
            name = step.secondary or layout.collection_of(step.store).name
            if index := indexes.get(name):
                share = index.shares[index.source.stores.index(step.store)]
            loads[name] += load
            hottest[name] += load * share
    used = [
        Usage(
            one.name,
            loads[one.name],
            hottest[one.name] / _split(layout, one),
            _stored(layout, one),
            can_share=all(index.kind != "vector" for index in one.indexes),
        )
        for one in layout.collections
    ]
    for name, index in indexes.items():
        count = index.container.count
        size = count * with_overhead(index.container.size / (count or 1))
        used.append(Usage(name, loads[name], hottest[name], size, is_index=True))
    return used


def _loads(
    documents: Documents, operation: Operation, steps: list[Step]
) -> list[tuple[Step, float, float]]:
    """Each step with its RU/s, and the share of them that falls on the busiest key value."""
    return [
        (
            step,
            operation.per_second * price(step, documents),
            busiest_share(documents, step.store, of_writes=step.writes) if step.routed else 0,
        )
        for step in steps
    ]


def _stored(layout: Layout, container: Collection) -> float:
    return sum(stored_bytes(store, layout.documents) for store in container.stores)


def _split(layout: Layout, container: Collection) -> int:
    """How many physical partitions the largest value of the key's first level lies on.

    A further level lets it pass one, but only once it has filled that.
    """
    if len(container.key) == 1:
        return 1
    documents = layout.documents
    largest = sum(
        spread(documents, store, documents.key(store)).largest_share
        * stored_bytes(store, documents)
        for store in container.stores
    )
    return max(1, ceil(largest / PHYSICAL_BYTES))


def rounded_up(ru_per_second: float, step: int) -> int:
    # Rounding first keeps 1200.0000001 from costing another step.
    return step * ceil(round(ru_per_second / step, 6))


def manual_throughput(needed: float, stored_bytes: float) -> int:
    return rounded_up(max(FEWEST_RU, needed, stored_bytes / 1e9), RU_STEP)


def enough_for(ru_per_second: float, stored_bytes: float) -> int:
    """Manual RU/s to provision for an even, steady load on that much data."""
    return manual_throughput(ru_per_second * HEADROOM, stored_bytes)
