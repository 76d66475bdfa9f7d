"""Logical records and links, and their arrangement into the documents of a layout."""

from designer.records.arranging import arrange, documents, lines
from designer.records.data import ABSENT, Data, MemoryData, Record

__all__ = ["ABSENT", "Data", "MemoryData", "Record", "arrange", "documents", "lines"]
