"""One folder per database: its limits, types, naming rules, costs and files."""

from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from designer.design.values import TargetName

if TYPE_CHECKING:
    from designer.exports.registry import ExportTarget


class _Listed(NamedTuple):
    """`module` has the `TARGET`. It is loaded only for a design that uses it."""

    label: str
    module: str


_TARGETS: dict[TargetName, _Listed] = {
    "mongodb": _Listed("MongoDB", "mongodb.target"),
    "cosmos": _Listed("Cosmos DB", "cosmos.target"),
    "couchdb": _Listed("CouchDB", "couchdb.target"),
}
# A variant takes its target's designs, overrides and locks, under other limits.
_VARIANTS = {"mongodb-ru": _Listed("Cosmos DB for MongoDB (RU)", "mongodb.ru")}
_EXPORTED = {name: listed for table in (_TARGETS, _VARIANTS) for name, listed in table.items()}

TARGET_LABELS = {name: listed.label for name, listed in _TARGETS.items()}
EXPORT_TARGET_LABELS = {name: listed.label for name, listed in _EXPORTED.items()}


@cache
def get_target(name: str) -> "ExportTarget":
    """By one of the names in `EXPORT_TARGET_LABELS`."""
    target: ExportTarget = import_module(f"{__name__}.{_EXPORTED[name].module}").TARGET
    return target
