"""A data set of any size, on disk: a source fills a `Staging`, which checks it and gives `Data`."""

from designer.records.staging.disk import DiskData, TooHeavy
from designer.records.staging.intake import Links, Records, Staging
from designer.records.staging.tables import BY_NUMBER

__all__ = ["BY_NUMBER", "DiskData", "Links", "Records", "Staging", "TooHeavy"]
