"""The workload as Python functions for the azure-cosmos SDK, written from the layout."""

from designer.targets.cosmos.queries.assembly import module_text, operation_text

__all__ = ["module_text", "operation_text"]
