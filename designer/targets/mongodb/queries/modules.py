"""The finished files: the operations' functions, and the helpers that those use."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from importlib.resources import files
from typing import Any, Literal

from designer.exports import javascript, python
from designer.exports.identifiers import Scope
from designer.layout.model import Layout
from designer.programs.javascript import MongoshPrinter
from designer.programs.library import Library, python_imports, python_library, script_library
from designer.programs.printing import Printer
from designer.programs.python import PythonPrinter
from designer.queries.signatures import signatures
from designer.queries.terms import Terms
from designer.targets.mongodb.queries.functions import write_function
from designer.targets.mongodb.queries.sharded import RefusedByAzure
from designer.targets.mongodb.queries.upkeep import Shared
from designer.targets.mongodb.target import is_azure
from designer.text import quoted

Language = Literal["python", "javascript"]

_PRINTERS: dict[Language, type[Printer]] = {"python": PythonPrinter, "javascript": MongoshPrinter}
_ANSWERS = (
    "Records go by the design's own field names, however they are stored, and each write also "
    "keeps the layout's copies, counts and links right."
)
_ON_COSMOS = (
    "These keep to the documented rules of Azure Cosmos DB for MongoDB (RU), and were run on "
    "MongoDB itself."
)


def module(layout: Layout, language: Language) -> str:
    """The text of queries.py or queries.js."""
    printer = _PRINTERS[language]()
    functions = _functions(layout, printer, layout.steps)
    library = _library(language)
    helpers = [one.source for one in library.pick(printer.mentioned)]
    title = f"The operations of {quoted(layout.design.name)}, written by Nestwise."
    if is_azure(layout):
        title += f"\n\n{_ON_COSMOS}"
    if language == "javascript":
        usage = (
            'In mongosh, run load("queries.js"), then call a function with db and its arguments.'
        )
        heading = "\n".join(javascript.comment(f"{title}\n\n{usage}\n{_ANSWERS}"))
        return "\n\n".join([heading, *functions, *helpers]) + "\n"
    usage = (
        "Each function takes a PyMongo database first. Connect with "
        'MongoClient(uri, tz_aware=True, uuidRepresentation="standard").'
    )
    heading = "\n".join(python.docstring(f"{title}\n\n{usage}\n{_ANSWERS}"))
    # A decorator must exist before the functions that it wraps.
    early = [text for text in helpers if text.startswith("def _in_transaction")]
    late = [text for text in helpers if text not in early]
    top = "\n\n".join(filter(None, [heading, python_imports(library, printer.mentioned)]))
    return "\n\n\n".join([top, *early, *functions, *late]) + "\n"


def operation_text(layout: Layout, operation: str, language: Language = "javascript") -> str:
    """One operation's function, then the private ones that it calls; without the helpers."""
    return ("\n\n\n" if language == "python" else "\n\n").join(
        _functions(layout, _PRINTERS[language](), [operation])
    )


def load(layout: Layout) -> dict[str, Callable[..., Any]]:
    """The PyMongo functions, ready to call, by the name of their operation."""
    namespace: dict[str, Any] = {}
    exec(compile(module(layout, "python"), "queries.py", "exec"), namespace)
    return {name: namespace[found.name] for name, found in signatures(layout.graph).items()}


def refused_by_azure(layout: Layout) -> Iterator[tuple[str, RefusedByAzure]]:
    """The operations whose functions can only raise there."""
    shared = Shared(Terms(layout.graph), Scope("snake_case"))
    for name, signature in signatures(layout.graph).items():
        refusal = write_function(layout, signature, shared).refusal
        if isinstance(refusal, RefusedByAzure):
            yield name, refusal


def _functions(layout: Layout, printer: Printer, operations: Iterable[str]) -> list[str]:
    known, shared = signatures(layout.graph), Shared(Terms(layout.graph), Scope("snake_case"))
    # Callers rely on these names, so they go first where two would be printed the same.
    for signature in known.values():
        printer.name(signature.name)
    written = [write_function(layout, known[name], shared) for name in operations]
    return [printer.function(function) for function in (*written, *shared.functions.values())]


@cache
def _library(language: Language) -> Library:
    name = "helpers.py.txt" if language == "python" else "helpers.js"
    source = files(__package__).joinpath(name).read_text(encoding="utf-8")
    return python_library(source) if language == "python" else script_library(source)
