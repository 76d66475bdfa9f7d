"""A value as plain data, if all of it is known."""

from typing import Any

from designer import limits
from designer.errors import InputError
from designer.importers.javascript.syntax import Site
from designer.importers.javascript.values import (
    UNDEFINED,
    Function,
    Object,
    Pattern,
    Unknown,
    Value,
    is_plain,
)


class NotKnown(Exception):
    """`site` is the part that only running would tell."""

    def __init__(self, site: Site) -> None:
        super().__init__(site.excerpt)
        self.site = site


class Unfolder:
    """Variables may repeat one another, so all that it writes out has one limit.

    `sites` has, by its id(), each dict that it made and where that was written.
    """

    def __init__(self) -> None:
        self.sites: dict[int, tuple[dict[str, Any], Site]] = {}
        self._seen: dict[int, Value] = {}
        self._repeats_left = limits.IMPORT_ALIASED_VALUES

    def data(self, value: Value, site: Site, depth: int = 0) -> Any:
        if is_plain(value):
            return None if value is UNDEFINED else value
        if isinstance(value, Pattern):
            return value.inline
        if not isinstance(value, list | Object) or depth > limits.JSON_NESTING:
            raise NotKnown(value.site if isinstance(value, Unknown | Function) else site)
        self._count(value, site)
        if isinstance(value, list):
            return [self.data(item, site, depth + 1) for item in value]
        if value.gaps:
            raise NotKnown(value.gaps[0])
        made = {key: self.data(one, value.site_of(key), depth + 1) for key, one in value.items()}
        self.sites[id(made)] = made, value.site
        return made

    def _count(self, value: list[Value] | Object, site: Site) -> None:
        self._repeats_left -= 1 + len(value) if id(value) in self._seen else 0
        self._seen[id(value)] = value
        if self._repeats_left < 0:
            most = limits.IMPORT_ALIASED_VALUES
            raise InputError(f"{site.place}: its variables repeat more than {most:,} values.")
