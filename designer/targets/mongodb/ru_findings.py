"""What Azure Cosmos DB for MongoDB (RU) cannot keep of a design."""

from collections.abc import Iterator

from designer.findings import Finding, Subject
from designer.layout.lookups import locate_stored, need_of, uniqueness
from designer.layout.model import Collection, Layout
from designer.layout.slots import Node
from designer.targets.mongodb import findings as on_mongodb
from designer.targets.mongodb.indexes import is_enforceable
from designer.targets.mongodb.queries.modules import refused_by_azure
from designer.targets.mongodb.ru_indexes import can_build, capabilities, why_nothing_expires
from designer.text import listed, quoted


def findings(layout: Layout) -> Iterator[Finding]:
    for collection in layout.collections:
        yield from _indexes(layout, collection)
        yield from _shard_key(layout, collection)
    yield from _sorts(layout)
    for operation, refusal in refused_by_azure(layout):
        place, message = Subject("operation", operation), f"It will always fail. {refusal}"
        yield Finding("error", "refused-operation", place, message, refusal.fix)


def unused_expiry(layout: Layout, collection: Collection, root: Node) -> tuple[str, str] | None:
    unused = on_mongodb.unused_expiry(layout, collection, root)
    return unused and (why_nothing_expires(collection, layout.documents) or unused)


def _indexes(layout: Layout, collection: Collection) -> Iterator[Finding]:
    place, documents = layout.subject(collection), layout.documents
    for store, root in zip(collection.stores, collection.roots, strict=True):
        rules = [(rule.names, rule.keys or ()) for rule in uniqueness(documents, store)]
        for extra in documents.catalog.override(root.entity).ordered_indexes:
            keys = tuple(filter(None, (locate_stored(documents, root, t) for t in extra.fields)))
            if extra.unique:
                rules.append((extra.fields, keys))
            elif not can_build(keys):
                message = (
                    f"The index on {listed(extra.fields)} is split into one for each field: here "
                    "a compound index has at most eight fields, and none in an array."
                )
                yield Finding("warning", "bad-override", place, message, "Name other fields.")
        for names, keys in rules:
            if keys and is_enforceable(collection, keys) and not can_build(keys, unique=True):
                message = (
                    f"No unique index keeps {listed(map(quoted, names))} unique: here one has at "
                    "most eight fields, and none in an array."
                )
                fix = "Check it in the application."
                yield Finding("warning", "unique-not-enforced", place, message, fix)
    for capability in capabilities(collection):
        message = f"An index of {collection.name} needs the account's {capability} capability."
        yield Finding("warning", "needs-capability", place, message, "Enable it before setup.js.")


def _shard_key(layout: Layout, collection: Collection) -> Iterator[Finding]:
    if not collection.key:
        return
    place, [path] = layout.subject(collection), collection.key
    name = quoted(".".join(path))
    if len(layout.documents.catalog.override(collection.roots[0].entity).shard_key) > 1:
        message = f"A shard key is one field here, so it is only {name}."
        yield Finding("warning", "bad-override", place, message, "Name one field.")
    for root in collection.roots:
        if not any(slot.name == path[0] and slot.required for slot in root.slots):
            message = f"Here a document without its shard key is refused, and some lack {name}."
            yield Finding("error", "bad-override", place, message, "Name a required field.")


def _sorts(layout: Layout) -> Iterator[Finding]:
    for operation, steps in layout.steps.items():
        for step in steps:
            is_own = step.store == step.entity and not layout.documents.is_bucketed(step.entity)
            if step.lookup and step.lookup.sort and is_own:
                keys = need_of(layout.documents, step, step.lookup, operation, 0).sort
                if len(keys) < len(step.lookup.sort) or not can_build(keys):
                    yield Finding(
                        "warning",
                        "sort-in-application",
                        Subject("operation", operation),
                        "Here a sort needs an index of exactly its fields, and none can be built. "
                        "The function fetches every match and sorts them itself.",
                        "Sort by at most eight stored fields, outside any array.",
                    )
