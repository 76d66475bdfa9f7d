"""The finished files: the operations' functions, and the helpers that those use."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from designer.exports.identifiers import Scope
from designer.layout.model import Layout
from designer.queries.signatures import signatures
from designer.queries.terms import Terms
from designer.targets.mongodb.queries.functions import write_function
from designer.targets.mongodb.queries.languages import FILES, File, Language
from designer.targets.mongodb.queries.sharded import RefusedByAzure
from designer.targets.mongodb.queries.writer import Shared
from designer.targets.mongodb.target import is_azure
from designer.text import quoted

_ANSWERS = (
    "Records go by the design's own field names, however they are stored, and each write also "
    "keeps the layout's copies, counts and links right."
)
_ON_COSMOS = (
    "These keep to the documented rules of Azure Cosmos DB for MongoDB (RU), and were run on "
    "MongoDB itself."
)


def module(layout: Layout, language: Language) -> str:
    """The text of queries.py, queries.js or queries.ts."""
    file = FILES[language](layout)
    title = f"The operations of {quoted(layout.design.name)}, written by Nestwise."
    if is_azure(layout):
        title += f"\n\n{_ON_COSMOS}"
    return file.text(title, _ANSWERS, _functions(layout, file, layout.steps))


def operation_text(layout: Layout, operation: str, language: Language = "javascript") -> str:
    """One operation's function, then the private ones that it calls; without the helpers."""
    file = FILES[language](layout)
    return file.gap.join(_functions(layout, file, [operation]))


def load(layout: Layout, *, transactions: bool = True) -> dict[str, Callable[..., Any]]:
    """The PyMongo functions, ready to call, by the name of their operation.

    Without `transactions` they also run on a standalone server, but no write is atomic.
    """
    namespace: dict[str, Any] = {}
    exec(compile(module(layout, "python"), "queries.py", "exec"), namespace)
    namespace["USE_TRANSACTIONS"] = transactions
    return {name: namespace[found.name] for name, found in signatures(layout.graph).items()}


def refused_by_azure(layout: Layout) -> Iterator[tuple[str, RefusedByAzure]]:
    """The operations whose functions can only raise there."""
    shared = Shared(Terms(layout.graph), Scope("snake_case"))
    for name, signature in signatures(layout.graph).items():
        refusal = write_function(layout, signature, shared).refusal
        if isinstance(refusal, RefusedByAzure):
            yield name, refusal


def _functions(layout: Layout, file: File, operations: Iterable[str]) -> list[str]:
    known, shared = signatures(layout.graph), Shared(Terms(layout.graph), Scope("snake_case"))
    # Callers rely on these names, so they go first where two would be printed the same.
    for signature in known.values():
        file.printer.name(signature.name)
    written = [(write_function(layout, known[name], shared), known[name]) for name in operations]
    public = [file.function(function, signature) for function, signature in written]
    return public + [file.function(function, None) for function in shared.functions.values()]
