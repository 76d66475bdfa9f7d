"""The four ways to pay for throughput: what each provisions, and what it costs a month."""

from collections.abc import Callable
from math import ceil
from typing import NamedTuple

from designer.design.model import Design
from designer.design.storage import CAPACITY_LABELS, CapacityMode
from designer.layout.model import CapacityOption, Layout
from designer.layout.target import Figure
from designer.targets.cosmos.costs import HOURS_A_MONTH, PHYSICAL_BYTES
from designer.targets.cosmos.throughput import (
    FEWEST_RU,
    HEADROOM,
    Usage,
    manual_throughput,
    rounded_up,
    usage,
)
from designer.text import byte_size, counted, figure

# provision-throughput-autoscale, concepts-limits
AUTOSCALE_PRICE = 1.5
AUTOSCALE_STEP = 1000
AUTOSCALE_RU_PER_GB = 10
AUTOSCALE_FLOOR = 0.1
SHARING_CONTAINERS = 25  # set-throughput
SERVERLESS_RU = 5000  # serverless-performance: for each physical partition
# Skew is worth a word when it adds this much.
NOTABLE_SKEW = 1.1


class Offer(NamedTuple):
    """RU/s for a container or a database; under `autoscale`, the most. `billed`: as manual RU/s."""

    throughput: int
    billed: float
    autoscale: bool = False


class Provision(NamedTuple):
    """A container with no offer shares the database's or, if that has none, is serverless."""

    containers: dict[str, Offer]
    database: Offer | None = None
    # RU/s that are paid for as they are used.
    metered: float = 0
    obstacle: str | None = None

    @property
    def offers(self) -> list[Offer]:
        return [*self.containers.values(), *filter(None, [self.database])]


def _fixed(needed: float, size: float) -> Offer:
    throughput = manual_throughput(needed, size)
    return Offer(throughput, throughput)


def _scaling(used: Usage, peak: float) -> Offer:
    """Each partition is billed for its own highest second of each hour, so skew costs nothing."""
    needed = max(AUTOSCALE_STEP, used.at_peak(peak), used.size / 1e9 * AUTOSCALE_RU_PER_GB)
    most = rounded_up(needed, AUTOSCALE_STEP)
    return Offer(most, AUTOSCALE_PRICE * max(used.load * HEADROOM, most * AUTOSCALE_FLOOR), True)


def _manual(design: Design, containers: list[Usage]) -> Provision:
    peak = design.capacity.peak_to_average
    return Provision({one.name: _fixed(one.at_peak(peak), one.size) for one in containers})


def _autoscale(design: Design, containers: list[Usage]) -> Provision:
    peak = design.capacity.peak_to_average
    return Provision({one.name: _scaling(one, peak) for one in containers})


def _shared(design: Design, containers: list[Usage]) -> Provision:
    """The quietest containers share. The others get throughput of their own."""
    ranked = sorted(containers, key=lambda one: one.load)
    sharing = [one for one in ranked if one.can_share][:SHARING_CONTAINERS]
    own = [one for one in ranked if one not in sharing]
    if containers and not sharing:
        return _manual(design, own)
    together = Usage(
        "",
        sum(one.load for one in sharing),
        max((one.hottest for one in sharing), default=0),
        sum(one.size for one in sharing),
    )
    database = _fixed(together.at_peak(design.capacity.peak_to_average), together.size)
    return _manual(design, own)._replace(database=database)


def _serverless(design: Design, containers: list[Usage]) -> Provision:
    load = sum(one.load for one in containers)
    return Provision({}, metered=load, obstacle=_against_serverless(design, containers))


def _against_serverless(design: Design, containers: list[Usage]) -> str | None:
    if design.prices.regions > 1:
        return "A serverless account has one region."
    for one in containers:
        partitions = max(1, ceil(one.size / PHYSICAL_BYTES))
        needed = one.busiest_partition(partitions) * design.capacity.peak_to_average
        if needed > SERVERLESS_RU:
            return (
                f"At the peak, a partition of {one.name} needs about {figure(needed)} RU/s, and "
                f"a serverless one stops at {SERVERLESS_RU:,}."
            )
    return None


_MODES: dict[CapacityMode, tuple[Callable[[Design, list[Usage]], Provision], str]] = {
    "manual": (_manual, f"Each container has fixed RU/s for its peak, {FEWEST_RU} at least."),
    "autoscale": (
        _autoscale,
        "Each container scales from a tenth of its maximum to all of it, at 1.5 times the price.",
    ),
    "shared": (
        _shared,
        f"Up to {SHARING_CONTAINERS} containers share the database's RU/s, so a busy one can "
        "throttle the rest. One with a vector index gets its own.",
    ),
    "serverless": (
        _serverless,
        "You pay for the RU that you use. The account has to be created as serverless.",
    ),
}


def provision(design: Design, containers: list[Usage]) -> Provision:
    """Under the capacity that the design has chosen."""
    return _under(design.capacity.mode, design, containers)


def _under(mode: CapacityMode, design: Design, containers: list[Usage]) -> Provision:
    """A secondary index always autoscales."""
    plan = _MODES[mode][0](design, [one for one in containers if not one.is_index])
    indexes = _autoscale(design, [one for one in containers if one.is_index]).containers
    if mode == "serverless" and indexes:
        why = f"The secondary index {next(iter(indexes))} must autoscale, which it cannot there."
        return plan._replace(obstacle=plan.obstacle or why)
    return plan._replace(containers=plan.containers | indexes)


def _monthly(design: Design, plan: Provision) -> float:
    prices = design.prices
    hourly = sum(offer.billed for offer in plan.offers) / 100 * prices.per_100_ru_hour
    hourly += plan.metered * 3600 / 1e6 * prices.per_million_ru
    return hourly * HOURS_A_MONTH * prices.regions


def _throughput_text(plan: Provision) -> str:
    if not plan.offers:
        return "None"
    total = f"{sum(offer.throughput for offer in plan.offers):,} RU/s"
    return f"Up to {total}" if all(offer.autoscale for offer in plan.offers) else total


def options(layout: Layout) -> list[CapacityOption]:
    design, containers = layout.design, usage(layout)
    plans = {mode: _under(mode, design, containers) for mode in _MODES}
    monthly = {mode: _monthly(design, plan) for mode, plan in plans.items()}
    possible = (mode for mode, plan in plans.items() if not plan.obstacle)
    cheapest = min(possible, key=monthly.__getitem__)
    return [
        CapacityOption(
            mode,
            CAPACITY_LABELS[mode],
            _MODES[mode][1],
            _throughput_text(plan),
            round(monthly[mode], 2),
            in_use=mode == design.capacity.mode,
            is_cheapest=mode == cheapest,
            ruled_out=plan.obstacle,
        )
        for mode, plan in plans.items()
    ]


def _basis(design: Design, containers: list[Usage], plan: Provision) -> str:
    if not plan.offers:
        return "A serverless account has none."
    peak = design.capacity.peak_to_average
    basis = f"The load at its peak and a fifth more, as {design.capacity.mode} throughput."
    skewed = [
        one.name
        for one in containers
        if one.at_peak(peak) > one.load * peak * HEADROOM * NOTABLE_SKEW
    ]
    if skewed:
        basis += (
            f" The load on {counted(len(skewed), 'container')} is uneven, as on {skewed[0]}, "
            "so every partition gets what the busiest needs."
        )
    return basis


def estimate(layout: Layout) -> list[Figure]:
    design, containers = layout.design, usage(layout)
    plan, prices = provision(design, containers), design.prices
    size = sum(one.size for one in containers)
    for_throughput = _monthly(design, plan)
    for_storage = size / 1e9 * prices.per_gb_month * prices.regions
    return [
        Figure("Estimated load", f"{figure(sum(one.load for one in containers))} RU/s"),
        Figure(
            "Estimated throughput to provision",
            _throughput_text(plan),
            _basis(design, containers, plan),
        ),
        Figure("Estimated storage", byte_size(size), "With indexes and system properties."),
        Figure(
            "Estimated monthly price",
            f"${for_throughput + for_storage:,.2f}",
            f"${for_throughput:,.2f} for {design.capacity.mode} throughput and "
            f"${for_storage:,.2f} for storage, in {counted(prices.regions, 'region')}.",
        ),
    ]
