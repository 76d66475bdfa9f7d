"""One folder per database: its limits, types, naming rules, costs and files."""

from importlib import import_module
from typing import TYPE_CHECKING

from designer.design.values import TargetName

if TYPE_CHECKING:
    from designer.targets.base import Target

TARGET_LABELS: dict[TargetName, str] = {"mongodb": "MongoDB", "cosmos": "Cosmos DB"}

# A variant takes its target's designs, overrides and locks, under other limits.
EXPORT_TARGET_LABELS: dict[str, str] = {
    "mongodb": TARGET_LABELS["mongodb"],
    "cosmos": TARGET_LABELS["cosmos"],
    "mongodb-ru": "Cosmos DB for MongoDB (RU)",
}


def get_target(name: str) -> "Target":
    """A target, or a variant of one: "mongodb-ru" is the module `ru` in the folder `mongodb`."""
    folder, _, variant = name.partition("-")
    target: Target = import_module(f"designer.targets.{folder}.{variant or 'target'}").TARGET
    return target
