"""Findings on the partition keys that overrides give: why one is refused, or risky."""

from collections.abc import Iterator

from designer.advice.derived_keys import from_design
from designer.advice.partitioning import refusal, risk_of_given_key, synthetic_refusal
from designer.findings import Finding, Subject
from designer.layout.lookups import locate_stored, stored_path
from designer.layout.model import Layout, Place, key_paths
from designer.text import quoted, suggestion


def findings(layout: Layout) -> Iterator[Finding]:
    overrides = layout.design.overrides.get(layout.target.name, {})
    for entity, override in overrides.items() if layout.target.partitioned else ():
        home, texts = layout.home(entity), override.partition_key
        synthetic = override.synthetic_key
        if not (texts or synthetic) or home.root.entity != entity:
            continue
        place = Subject("entity", entity)
        given = f"{synthetic.of} with a suffix" if synthetic else ", ".join(texts)
        wanted = [locate_stored(layout.documents, home.root, text) for text in texts]
        is_used = not texts or tuple(k.path if k else () for k in wanted) == home.collection.key
        if synthetic and is_used:
            catalog = layout.documents.catalog
            is_used = layout.documents.key(entity) == from_design(catalog, entity, synthetic)
        if not is_used:
            yield Finding(
                "error",
                "bad-override",
                place,
                f"The partition key {given} cannot be used, so {home.collection.name} uses "
                f"{', '.join(key_paths(home.collection))}. {_why_refused(layout, home, texts)}",
                "Choose another key, or clear the override.",
            )
        elif risk := risk_of_given_key(layout.documents.catalog, entity):
            yield Finding(
                "warning",
                "risky-key",
                place,
                f"The partition key {given} is one that the advice rules out. {risk}",
                "Clear the override to take the advised key.",
            )


def _why_refused(layout: Layout, home: Place, texts: tuple[str, ...]) -> str:
    documents, container = layout.documents, home.collection
    if synthetic := documents.catalog.override(home.root.entity).synthetic_key:
        return synthetic_refusal(documents.catalog, home.root.entity, synthetic) or (
            "It needs items of their own, and a “partition_key” beside it must start with it."
        )
    if why := refusal(documents.catalog, home.root.entity, stored_path(texts[0])):
        return why
    for text in texts:
        for root in (home.root, *container.roots):
            if locate_stored(documents, root, text) is None:
                hint = suggestion(stored_path(text)[0], (slot.name for slot in root.slots))
                return f"The {root.entity} items in it have no {quoted(text)}.{hint}"
    if len(set(map(stored_path, texts))) < len(texts):
        return "It names one path twice."
    if stored_path(texts[0]) != container.key[0]:
        return "It cannot be built together with the pins, or with the key of a parent or child."
    if documents.catalog.override(container.roots[0].entity).partition_key != texts:
        return f"It shares its container with {container.roots[0].entity}, whose key decides."
    return "Each level must hold one text or number, outside any array."
