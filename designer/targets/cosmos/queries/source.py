"""The functions of a generated module, while they are being written."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from itertools import takewhile
from textwrap import indent
from typing import NamedTuple

from designer.exports import python
from designer.exports.identifiers import Scope
from designer.exports.literals import string
from designer.layout.model import Layout
from designer.programs.building import RESERVED
from designer.queries.source import Unsupported, call
from designer.queries.terms import Terms
from designer.targets.cosmos.queries.library import LIBRARY, names_in
from designer.targets.cosmos.queries.wrapping import INDENT, wrap


def strings(names: Iterable[str]) -> str:
    return ", ".join(map(string, names))


class Line(NamedTuple):
    """A statement. One that has several lines, as SQL does, is already laid out."""

    margin: str
    text: str


class Module:
    """What the functions of one layout share: helpers, each written when it is first called."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.terms = Terms(layout.graph)
        self.helpers: dict[str, str] = {}
        self._names: dict[Hashable, str] = {}
        self._scope = Scope("snake_case", (name.lstrip("_") for name in LIBRARY.names))

    def helper(self, key: Hashable, label: str, write: Callable[[str], str]) -> str:
        """The name of a helper. `write(name)` gives its source, and may call it."""
        if key not in self._names:
            known = dict(self._names)
            self._names[key] = name = f"_{self._scope.new(label)}"
            try:
                self.helpers[name] = write(name)
            except Unsupported:
                self._names = known
                raise
        return self._names[key]


class Function:
    """Statements, and the names that are taken. Expressions are plain source text."""

    def __init__(self, module: Module, parameters: Iterable[str] = ()) -> None:
        self.module = module
        self.layout = module.layout
        self.graph = module.layout.graph
        self.documents = module.layout.documents
        self.lines: list[Line] = []
        self.margin = INDENT
        # Records already fetched, by entity and the expression of their id.
        self.fetched: dict[tuple[str, str], str] = {}
        self._scope = Scope("snake_case", {*RESERVED, *parameters})

    def name(self, label: str) -> str:
        return self._scope.new(label)

    @contextmanager
    def temporary(self) -> Iterator[None]:
        """Names taken inside, as in a comprehension, are free again afterwards."""
        scope = deepcopy(self._scope)
        yield
        self._scope = scope

    def say(self, statement: str) -> None:
        self.lines.append(Line(self.margin, statement))

    def say_once(self, statement: str) -> None:
        """Unless it has run already by the time the function gets here."""
        margin = self.margin
        for line in reversed(self.lines):
            margin = min(margin, line.margin, key=len)
            if line == (margin, statement):
                return
        self.say(statement)

    def let(self, label: str, expression: str) -> str:
        if expression.isidentifier():
            return expression
        self.say(f"{(name := self.name(label))} = {expression}")
        return name

    def sql(self, clauses: list[str]) -> None:
        """Assigns `sql`. Names inside are JSON strings, so three quotes never meet."""
        body = indent("\n".join(clauses).replace("\\", "\\\\"), INDENT)
        self.say(f'sql = """\n{body}\n"""')

    def given(self, parameters: Sequence[str]) -> None:
        if parameters:
            self.say(call("_given", **{name: name for name in parameters}))

    def refuse(self, condition: str, error: str, message: str) -> None:
        with self.block(f"if {condition}:"):
            self.say(f"raise {error}({string(message)})")

    @contextmanager
    def block(self, header: str | None) -> Iterator[None]:
        """A block that stays empty is left out. Without a header there is no block."""
        if header is None:
            yield
            return
        start, margin, fetched = len(self.lines), self.margin, dict(self.fetched)
        self.say(header)
        opened, self.margin = len(self.lines), margin + INDENT
        with self.temporary():
            yield
        self.margin, self.fetched = margin, fetched
        if len(self.lines) == opened:
            del self.lines[start:]

    def source(self, name: str, parameters: Iterable[str], about: str) -> str:
        head = wrap(f"def {name}({', '.join(parameters)}):")
        lines = [*head, *python.docstring(about, INDENT)]
        for at, (margin, text) in enumerate(self.lines):
            variable, _, value = text.partition(" = ")
            if value.startswith("writes.") and not self._is_used(variable, at):
                text = value
            lines += [indent(text, margin)] if "\n" in text else wrap(text, margin)
        return "\n".join(lines)

    def _is_used(self, variable: str, at: int) -> bool:
        depth = len(self.lines[at].margin)
        later = takewhile(lambda line: len(line.margin) >= depth, self.lines[at + 1 :])
        return any(variable in names_in(line.text) for line in later)
