"""The files that a layout gives: schemas, samples, scripts and application code."""

from designer.exports.registry import Export, ExportFile, Group

__all__ = ["Export", "ExportFile", "Group"]
