"""What text, geospatial and vector indexes ask of a collection that already holds documents."""

from collections.abc import Iterator

from designer.layout.lookups import field_at_key
from designer.layout.model import Collection, Index, Layout
from designer.text import listed, quoted


def settings(index: Index) -> str:
    """What tells it from another index on the same keys."""
    if (how := index.search) is None:
        return ""
    if how.dimensions:
        return f" ({how.dimensions:,} dimensions, {how.similarity})"
    weights = f"weights {listed(map(str, how.weights))}" if how.weights else ""
    stated = ", ".join(filter(None, (how.language, weights)))
    return f" ({stated})" if stated else ""


def obstacles(old: Layout, before: Collection, new: Layout, index: Index) -> Iterator[str]:
    """Why a new index cannot simply be added."""
    name, has_policies = quoted(before.name), new.target.partitioned
    vectors = [one for one in before.indexes if one.kind == "vector"]
    if index.kind == "vector" and has_policies:
        if any(one.searched == index.searched for one in vectors):
            yield f"The embedding policy of {name} cannot change in place."
        if not vectors and old.design.capacity.mode == new.design.capacity.mode == "shared":
            yield f"{name} now needs throughput of its own, which only a new container can have."
    for key in index.searched if index.kind == "geo" and not has_policies else ():
        fields = (field_at_key(old.documents, root, key) for root in before.roots)
        if any(field and field.type != "geoPoint" for field in fields):
            yield f"Stored {quoted('.'.join(key.path))} may not be GeoJSON, as it now must."
