"""Python's garbage collector, set for work that makes many small objects and few cycles."""

import gc


def collect_seldom() -> None:
    """By default it walks a large design over and over, which makes time grow faster than size."""
    gc.set_threshold(50_000, 4, 4)
