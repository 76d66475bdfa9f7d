"""Findings on the partition keys that overrides give: why one is refused, or risky."""

from collections.abc import Iterator

from designer.advice.partitioning import refusal, risk_of_given_key
from designer.findings import Finding, Subject
from designer.layout.lookups import locate_stored, stored_path
from designer.layout.model import Layout, Place, key_paths
from designer.text import quoted, suggestion


def findings(layout: Layout) -> Iterator[Finding]:
    overrides = layout.design.overrides.get(layout.target.name, {})
    for entity, override in overrides.items() if layout.target.partitioned else ():
        home, texts = layout.home(entity), override.partition_key
        if not texts or home.root.entity != entity:
            continue
        place, given = Subject("entity", entity), ", ".join(texts)
        wanted = [locate_stored(layout.documents, home.root, text) for text in texts]
        if tuple(key.path if key else () for key in wanted) != home.collection.key:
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
