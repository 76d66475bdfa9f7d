"""The files for MongoDB. Each writer is loaded only when an export is made."""

WRITERS: tuple[str, ...] = (
    "designer.targets.mongodb.exports.schemas",
    "designer.exports.samples",
    "designer.targets.mongodb.exports.validators",
    "designer.targets.mongodb.exports.setup",
    "designer.targets.mongodb.queries.export",
    "designer.targets.mongodb.exports.mongoose",
    "designer.targets.mongodb.exports.typescript",
    "designer.targets.mongodb.exports.pydantic_models",
    "designer.exports.diagram",
    "designer.exports.mermaid",
    "designer.exports.readme",
)
