"""Sample data: one logical data set, made from a seed, for `records` to arrange."""

from designer.records import MemoryData, arrange, lines
from designer.samples.generated import Generated
from designer.samples.making import design_data, example, sample_data, scaled_data

__all__ = [
    "Generated",
    "MemoryData",
    "arrange",
    "design_data",
    "example",
    "lines",
    "sample_data",
    "scaled_data",
]
