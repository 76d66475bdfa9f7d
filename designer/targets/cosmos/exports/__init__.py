"""The files for Cosmos DB. Each writer is loaded only when an export is made."""

WRITERS: tuple[str, ...] = (
    "designer.exports.readme",
)
