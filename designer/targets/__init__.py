"""One folder per database: its limits, types, naming rules, costs and files."""

from importlib import import_module
from typing import TYPE_CHECKING

from designer.design.values import TargetName

if TYPE_CHECKING:
    from designer.targets.base import Target

TARGET_LABELS: dict[TargetName, str] = {"mongodb": "MongoDB", "cosmos": "Cosmos DB"}


def get_target(name: TargetName) -> "Target":
    target: Target = import_module(f"designer.targets.{name}.target").TARGET
    return target
