"""Sample data: one logical data set, made from a seed and then arranged by a layout."""

from designer.samples.data import Data, MemoryData, Record
from designer.samples.generated import Generated
from designer.samples.making import (
    arrange,
    design_data,
    documents,
    example,
    lines,
    sample_data,
    scaled_data,
)

__all__ = [
    "Data",
    "Generated",
    "MemoryData",
    "Record",
    "arrange",
    "design_data",
    "documents",
    "example",
    "lines",
    "sample_data",
    "scaled_data",
]
