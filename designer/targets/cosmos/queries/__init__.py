"""The workload as Python functions for the azure-cosmos SDK, written from the layout."""
