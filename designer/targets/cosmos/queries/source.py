"""The functions of a generated module, while they are being written."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from importlib.resources import files
from itertools import islice

from designer.exports.identifiers import Scope
from designer.exports.literals import string
from designer.layout.model import Layout, Place
from designer.programs.building import Body
from designer.programs.library import Definition, Library, python_library
from designer.programs.printing import Heading
from designer.programs.python import PythonPrinter
from designer.programs.python_types import IMPORTS
from designer.programs.tree import Assign, AssignLines, Evaluate, Statement, blocks_of, mentions
from designer.queries.source import Unsupported, call
from designer.queries.terms import Terms
from designer.targets.cosmos.queries.headings import Headings, plain_heading

_RUNTIME = """
    values keys retrying reading ranking totals pending sending committing writing repairing
    paging upserting
"""
DECORATOR = "_retried"


@cache
def library() -> Library:
    folder = files(__package__) / "runtime"
    sources = ((folder / f"{name}.py").read_text(encoding="utf-8") for name in _RUNTIME.split())
    imports = IMPORTS | {"float_info": "sys"}
    return python_library(*sources, imports=imports, split={"_Writes": "writes"})


def retried(write: Definition) -> Definition:
    return Definition(write.name, f"@{DECORATOR}\n{write.source}", write.uses | {DECORATOR})


def strings(names: Iterable[str]) -> str:
    return ", ".join(map(string, names))


class Module:
    """What the functions of one layout share: helpers, each written when it is first called."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.terms = Terms(layout.graph)
        self.headings = Headings(layout, library().names)
        self.helpers: dict[str, Definition] = {}
        self._names: dict[Hashable, str] = {}
        self._scope = Scope("snake_case", (name.lstrip("_") for name in library().names))

    def helper(self, key: Hashable, label: str, write: Callable[[str], Definition]) -> str:
        """The name of a helper. `write(name)` defines it, and may call it."""
        if key not in self._names:
            known = len(self._names)
            self._names[key] = name = f"_{self._scope.new(label)}"
            try:
                self.helpers[name] = write(name)
            except Unsupported:
                self._names = dict(islice(self._names.items(), known))
                raise
        return self._names[key]


class CosmosBody(Body):
    """A function's statements, and the records that it has fetched so far."""

    def __init__(self, module: Module, parameters: Iterable[str] = ()) -> None:
        super().__init__(parameters)
        self.module = module
        self.layout = module.layout
        self.graph = module.layout.graph
        self.documents = module.layout.documents
        # By entity and the expression of their id.
        self.fetched: dict[tuple[str, str], str] = {}
        # The same records in secondary indexes. Only a read may have any, since they lag behind.
        self.indexed: list[Place] = []

    def hold(self, label: str, expression: str, annotation: str = "") -> str:
        """A variable with the value: a new one, unless the expression is one already."""
        if expression.isidentifier():
            return expression
        self.add(Assign(name := self.name(label), expression, annotation))
        return name

    def sql(self, clauses: list[str]) -> None:
        self.add(AssignLines("sql", "\n".join(clauses)))

    def given(self, parameters: Sequence[str]) -> None:
        if parameters:
            self.add(call("_given", **{name: name for name in parameters}))

    def refuse(self, condition: str, error: str, message: str) -> None:
        self.leave_if(condition, f"raise {error}({string(message)})")

    @contextmanager
    def block(self, *headers: str | None) -> Iterator[None]:
        """What is named or fetched inside is forgotten afterwards."""
        if not any(headers):
            yield
            return
        fetched = dict(self.fetched)
        with super().block(*headers), self.temporary():
            yield
        self.fetched = fetched

    def define(
        self, name: str, parameters: Sequence[str], about: str, result: str = "None"
    ) -> Definition:
        """A function that is no operation's."""
        return self.printed(plain_heading(name, parameters, result), about)

    def printed(self, heading: Heading, about: str) -> Definition:
        _drop_unused_results(self.statements)
        printer = PythonPrinter()
        source = printer.define(heading, about, self.statements)
        return Definition(heading.name, source, frozenset(printer.mentioned))


def _drop_unused_results(block: list[Statement]) -> None:
    for at, node in enumerate(block):
        match node:
            case Assign(name, str(value)) if value.startswith("writes."):
                if name not in mentions(block[at + 1 :]):
                    block[at] = Evaluate(value)
        for inner in blocks_of(node):
            _drop_unused_results(inner)
