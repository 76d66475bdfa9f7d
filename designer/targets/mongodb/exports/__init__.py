"""The files for MongoDB. Each writer is loaded only when an export is made."""

WRITERS: tuple[str, ...] = (
    "designer.exports.readme",
)
