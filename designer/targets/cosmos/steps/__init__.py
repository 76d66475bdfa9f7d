"""The steps of a write on Cosmos DB, which has no transaction to hold them."""

from designer.targets.cosmos.steps.writing import WriteSteps

__all__ = ["WriteSteps"]
