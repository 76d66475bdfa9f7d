"""One folder per database: its limits, types, naming rules, costs and files."""

from typing import TYPE_CHECKING

from designer.design.values import TargetName

if TYPE_CHECKING:
    from designer.exports.registry import ExportTarget

TARGET_LABELS: dict[TargetName, str] = {"mongodb": "MongoDB", "cosmos": "Cosmos DB"}

# A variant takes its target's designs, overrides and locks, under other limits.
EXPORT_TARGET_LABELS: dict[str, str] = {
    "mongodb": TARGET_LABELS["mongodb"],
    "cosmos": TARGET_LABELS["cosmos"],
    "mongodb-ru": "Cosmos DB for MongoDB (RU)",
}


def get_target(name: str) -> "ExportTarget":
    """By one of the names in `EXPORT_TARGET_LABELS`, which load no target."""
    from designer.targets.cosmos import target as cosmos
    from designer.targets.mongodb import ru
    from designer.targets.mongodb import target as mongodb

    targets: tuple[ExportTarget, ...] = mongodb.TARGET, cosmos.TARGET, ru.TARGET
    return {target.export_name: target for target in targets}[name]
