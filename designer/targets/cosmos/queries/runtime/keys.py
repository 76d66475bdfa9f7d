"""Synthetic partition keys: a value, and a suffix that spreads its items."""

import re
from collections.abc import Mapping
from typing import Any
from zlib import crc32

from designer.targets.cosmos.queries.runtime.values import _NULL


def _key_part(value: Any) -> str:
    return "" if value is None or value is _NULL else str(value)


def _synthetic_key(base: Any, by: Any, suffixes: int) -> str:
    return f"{_key_part(base)}.{crc32(_key_part(by).encode()) % suffixes + 1}"


def _every_suffix(base: Any, suffixes: int) -> list[str]:
    return [f"{_key_part(base)}.{suffix + 1}" for suffix in range(suffixes)]


def _written_out(sql: str, parameters: Mapping[str, Any], name: str) -> tuple[str, dict[str, Any]]:
    """The query with a parameter for each value in that list, which ends one of its lines."""
    values = {f"{name}_{number}": value for number, value in enumerate(parameters[name])}
    others = {other: value for other, value in parameters.items() if other != name}
    return re.sub(rf"{name}(?=\)$)", ", ".join(values), sql, flags=re.M), others | values
