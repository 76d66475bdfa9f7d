"""An increment of a value that the partition key is made from, which no function carries out.

Each would move the item, by a create and a delete. A rival that raises the new item before the
move has ended could have an amount added twice.
"""

from collections.abc import Iterator

from designer.design.operations import Operation
from designer.design.values import as_path
from designer.findings import Finding, Subject
from designer.layout.lookups import locate
from designer.layout.model import Layout
from designer.layout.steps import Term
from designer.text import quoted


def refusal(layout: Layout, operation: Operation) -> str | None:
    documents, entity = layout.documents, operation.entity or ""
    for path in map(as_path, operation.increments):
        store, container = documents.store(entity), layout.home(entity).collection
        stored = locate(documents, store, Term(entity, path))
        keys = (*container.key, *(part.path for part in documents.key(store).parts))
        if stored is not None and stored.path in keys:
            return (
                f"{quoted(operation.name)} raises {quoted('.'.join(path))}, which decides the "
                f"partition in {container.name}. Callers who do so at once could get a wrong sum."
            )
    return None


def findings(layout: Layout) -> Iterator[Finding]:
    for operation in layout.design.operations:
        if problem := refusal(layout, operation):
            place, fix = Subject("operation", operation.name), "Choose another partition key."
            yield Finding("error", "refused-operation", place, problem, fix)
