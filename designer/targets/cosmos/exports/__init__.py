"""The files for Cosmos DB. Each writer is loaded only when an export is made."""

WRITERS: tuple[str, ...] = (
    "designer.targets.cosmos.exports.schemas",
    "designer.exports.samples",
    "designer.targets.cosmos.exports.containers",
    "designer.targets.cosmos.exports.deployment",
    "designer.targets.cosmos.queries.export",
    "designer.targets.cosmos.exports.seed",
    "designer.targets.cosmos.exports.typescript",
    "designer.targets.cosmos.exports.pydantic_models",
    "designer.exports.diagram",
    "designer.exports.mermaid",
    "designer.exports.readme",
)
