"""The files for Cosmos DB."""
