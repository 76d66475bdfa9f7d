"""From timings to ratios, and how far they can be trusted."""

import random
from collections.abc import Callable, Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

RESAMPLES = 300
# Two databases with the same layout differ by about this much, so less is no difference.
NOISE_FLOOR = 0.03

# Seconds for each call, by operation. The same position is the same call under every layout.
Timings = Mapping[str, Sequence[float]]


class Ratio(NamedTuple):
    value: float
    low: float
    high: float

    @property
    def within_noise(self) -> bool:
        return self.low <= 1 <= self.high or abs(self.value - 1) < NOISE_FLOOR


def percentile(values: Sequence[float], share: float) -> float:
    ordered = sorted(values)
    position = share * (len(ordered) - 1)
    below = int(position)
    above = min(below + 1, len(ordered) - 1)
    return ordered[below] + (position - below) * (ordered[above] - ordered[below])


def typical(values: Sequence[float]) -> float:
    """The mean of the middle half, which a pause of the machine does not move."""
    ordered, quarter = sorted(values), len(values) // 4
    return fmean(ordered[quarter : len(ordered) - quarter])


def ratio(
    timings: Timings,
    baseline: Timings,
    rates: Mapping[str, float],
    average: Callable[[Sequence[float]], float] = typical,
    turns: int | None = None,
) -> Ratio:
    """The weighted cost against the baseline's, with a 95% interval by paired bootstrap.

    Calls that were made in so many long `turns` share each turn's noise, so are resampled by turn.
    """
    rng = random.Random(0)

    def of(picks: Mapping[str, Sequence[int]]) -> float:
        own, base = (
            sum(
                rates[name] * average([side[name][n] for n in calls])
                for name, calls in picks.items()
            )
            for side in (timings, baseline)
        )
        return own / base

    def resample() -> Mapping[str, Sequence[int]]:
        if turns is None:
            return {name: rng.choices(calls, k=len(calls)) for name, calls in every.items()}
        picked = rng.choices(range(turns), k=turns)
        return {
            name: [n for turn in picked for n in _part(calls, turn, turns)]
            for name, calls in every.items()
        }

    every = {name: range(len(calls)) for name, calls in baseline.items() if calls}
    resampled = [of(resample()) for _ in range(RESAMPLES)]
    return Ratio(of(every), percentile(resampled, 0.025), percentile(resampled, 0.975))


def _part(calls: range, number: int, parts: int) -> range:
    """One of that many equal parts, and never empty."""
    start = len(calls) * number // parts
    return calls[start : max(len(calls) * (number + 1) // parts, start + 1)]
