"""The files that a layout gives: schemas, samples, scripts and application code."""

from designer.exports.registry import Export, ExportFile, FileGroup

__all__ = ["Export", "ExportFile", "FileGroup"]
