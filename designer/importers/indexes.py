"""A live collection's indexes, kept as overrides and unique rules."""

from collections.abc import Mapping
from typing import Any

from designer.importers.draft import Data, Draft
from designer.importers.names import is_usable
from designer.importers.report import Place
from designer.text import quoted

_LONGEST_TTL = 2_147_483_647


def keep_indexes(
    indexes: list[Mapping[str, Any]], entity: Data, place: Place, draft: Draft
) -> None:
    fields = {field["name"]: field for field in entity["fields"]}
    override = draft.override(entity["name"], "mongodb")
    for index in indexes:
        key = dict(index["key"])
        if list(key) == ["_id"]:
            continue
        first = next(iter(key))
        if "expireAfterSeconds" in index and "partialFilterExpression" not in index:
            # 0 means "at the stored date"; the shortest delay that a design holds is a second.
            seconds = min(max(1, int(index["expireAfterSeconds"])), _LONGEST_TTL)
            override["ttl"] = {"field": first, "seconds": seconds}
            continue
        is_plain = all(
            isinstance(order, int | float) and is_usable(f"-{path}") and "$" not in path
            for path, order in key.items()
        )
        lost = [
            name for name in ("partialFilterExpression", "sparse", "collation") if index.get(name)
        ]
        if lost or not is_plain:
            what = (
                f"its {lost[0]}" if is_plain else "its kind (text, geospatial, hashed or wildcard)"
            )
            text = f"{quoted(index['name'])}: a design cannot hold {what}."
            draft.report.note("skipped", "Indexes that are not kept in full", place, text)
        if not is_plain:
            continue
        # Unique among some documents does not make it unique among all.
        unique = bool(index.get("unique")) and "partialFilterExpression" not in lost
        if unique and len(key) == 1 and first in fields:
            fields[first]["unique"] = True
        else:
            paths = [path if order > 0 else f"-{path}" for path, order in key.items()]
            override.setdefault("indexes", []).append(
                {"fields": paths, "unique": unique and "sparse" not in lost}
            )
