"""The indexes that Mongoose would create for a schema."""

import re
from collections.abc import Iterator
from typing import Any

from designer import limits
from designer.importers.indexes import LOST_INDEXES, Index
from designer.importers.javascript.data import NotKnown
from designer.importers.javascript.syntax import Site
from designer.importers.javascript.values import Object, Value, argument, is_number
from designer.importers.models.mongoose.rules import Rules
from designer.importers.models.mongoose.schemas import Path, Schema
from designer.importers.report import SourcePlace
from designer.importers.search_indexes import vector_indexes

_ON_A_PATH = ("index", "unique", "sparse", "text", "expires")
_KEPT = (
    "name", "unique", "sparse", "expires", "expireAfterSeconds", "partialFilterExpression",
    "collation", "hidden", "weights", "default_language", "language_override",
)  # fmt: skip
_ORDERS = {"asc": 1, "ascending": 1, "desc": -1, "descending": -1, "1": 1, "-1": -1}
_DURATION = re.compile(r"([\d.]{1,15}) *(ms|msec|milli|[smhdwy]|$)[a-z]*")
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800, "y": 31_557_600}


def seconds(duration: Any) -> Any:
    """A number is seconds, and a text is "7d", "90 minutes" or bare milliseconds."""
    found = _DURATION.fullmatch(duration.lower()) if isinstance(duration, str) else None
    if found is None or found[1].count(".") > 1 or found[1] == ".":
        return duration
    return round(float(found[1]) * _SECONDS.get(found[2], 0.001))


def discriminator_key(schema: Schema) -> str:
    key = schema.options.get("discriminatorKey")
    return key if isinstance(key, str) and key else "__t"


class Indexes:
    def __init__(self, rules: Rules) -> None:
        self.library, self.unfolder = rules.library, rules.unfolder

    def of(self, schema: Schema) -> list[tuple[Index, SourcePlace]]:
        found = list(self._within(schema, "", ()))
        for value, case in schema.cases.items():
            only = {discriminator_key(schema): value}
            for index, site in self._within(case, "", ()):
                if all(index != other for other, _ in found):
                    condition = index.get("partialFilterExpression", {}) | only
                    found.append((index | {"partialFilterExpression": condition}, site))
        for given, site in schema.search_indexes:
            described = self._data(argument(given, 0), site)
            vectors = vector_indexes(described) if isinstance(described, dict) else []
            found += [(dict(index), site) for index in vectors]
            if not vectors:
                text = f"{site.excerpt}: it is a search index that is not for vectors."
                self.library.note("skipped", LOST_INDEXES, site, text)
        once = {repr(sorted(index.items())): (index, site.place) for index, site in found}
        return list(once.values())

    def _within(
        self, schema: Schema, prefix: str, above: tuple[Schema, ...]
    ) -> Iterator[tuple[dict[str, Any], Site]]:
        if schema in above or len(above) > limits.FIELD_NESTING:
            return
        self.library.program.spend(len(schema.paths), schema.site)
        for name, path in schema.paths.items():
            levels = [path, path.items] if path.items and path.kind != "map" else [path]
            for level in levels:
                if index := self._on_path(level, prefix + name):
                    yield index, level.site
            inner = levels[-1].schema
            stated = [*(one.options for one in levels), inner.options if inner else {}]
            if inner and not any(one.get("excludeIndexes") for one in stated):
                for one in (inner, *inner.cases.values()):
                    yield from self._within(one, f"{prefix}{name}.", (*above, schema))
        for given, site in schema.indexes:
            key = self._data(argument(given, 0), site)
            key = {key: 1} if isinstance(key, str) else key
            options = self._options(argument(given, 1), _KEPT, site)
            if isinstance(key, dict) and key and options is not None:
                yield _index({prefix + name: order for name, order in key.items()}, options), site

    def _on_path(self, path: Path, name: str) -> dict[str, Any] | None:
        stated = {key: path.options[key] for key in _ON_A_PATH if key in path.options}
        if not stated or stated.get("index") is False:
            return None
        options = self._options(path.options, _ON_A_PATH, path.site) or {}
        kind = options.pop("index", None)
        if isinstance(kind, dict):
            options, kind = kind | options, kind.get("type", True)
        if not (kind or any(options.values()) or "expires" in options):
            return None
        order = "text" if options.get("text") else kind if isinstance(kind, str) else 1
        return _index({name: -1 if kind == -1 else order}, options)

    def _options(self, stated: Value, keys: tuple[str, ...], site: Site) -> dict[str, Any] | None:
        """None if one is not known: the index without it could be stricter."""
        wanted = Object(site)
        wanted.take(stated, site)
        for key in wanted.keys() - set(keys):
            del wanted[key]
        return self._data(wanted, site)  # type: ignore[no-any-return]

    def _data(self, value: Value, site: Site) -> Any:
        try:
            return self.unfolder.data(value, site)
        except NotKnown as unknown:
            what = f"{unknown.site.excerpt} in this index, which is therefore left out"
            self.library.unknown(site, what)
            return None


def _index(key: dict[str, Any], options: Any) -> dict[str, Any]:
    options = options if isinstance(options, dict) else {}
    index = {name: options[name] for name in _KEPT if options.get(name) is not None}
    if isinstance(index.get("unique"), list):  # with a message
        index["unique"] = bool(index["unique"][:1] and index["unique"][0])
    if "expires" in index:
        index["expireAfterSeconds"] = seconds(index.pop("expires"))
    if not isinstance(index.get("partialFilterExpression", {}), dict):
        del index["partialFilterExpression"]
    orders = {
        path: order
        if is_number(order)
        else 1
        if order is True
        else _ORDERS.get(str(order), str(order))
        for path, order in key.items()
    }
    return index | {"key": orders}
