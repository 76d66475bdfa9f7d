"""Collects a function's statements, and hands out the names of its variables."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

from designer.exports.identifiers import Scope
from designer.programs.tree import (
    Assign,
    Comment,
    Evaluate,
    Expression,
    For,
    If,
    Return,
    Statement,
    Unprintable,
    expressions,
    source_of,
    statement,
)

# Names that generated modules need for themselves, so that no parameter or function takes them.
RESERVED = frozenset(
    {"db", "database", "session", "print", "len", "list", "dict", "set", "str", "int", "any", "all"}
    | {"min", "max", "sum", "next", "iter", "sorted", "range", "zip", "bool", "tuple", "isinstance"}
    | {"getattr", "enumerate", "reversed", "float", "bytes", "l", "use", "show", "load", "exit"}
    | {"quit", "it", "rs", "sh", "sp", "config", "version", "help", "sleep", "cls", "connect"}
    | {"sql", "writes", "float_info"}
)


class Body:
    def __init__(self, parameters: Iterable[str] = ()) -> None:
        self._taken = set(parameters)
        self._scope = Scope("snake_case", RESERVED)
        self.statements: list[Statement] = []
        # The blocks that are being written, from the outside in.
        self._open = [self.statements]
        # The `if` that has just ended, which an `else` may follow.
        self._ended: If | None = None

    def name(self, *labels: str) -> str:
        """A new variable, called by the first label that is free."""
        for label in labels:
            if (name := self._scope.new(label)) not in self._taken and not name[-1].isdigit():
                return name
        while name in self._taken:
            name = self._scope.new(labels[0])
        return name

    @contextmanager
    def temporary(self) -> Iterator[None]:
        """Names taken inside, as in a comprehension, are free again afterwards."""
        scope = self._scope.copy()
        yield
        self._scope = scope

    def add(self, line: Statement | Expression) -> None:
        """A node, one line of Python, or an expression that is written late."""
        if isinstance(line, str):
            line = statement(line)
        self._open[-1].append(Evaluate(line) if callable(line) else line)
        self._ended = None

    def add_once(self, line: str) -> None:
        """Unless it has run already by the time the function gets here."""
        node = statement(line)
        if not any(node in block for block in self._open):
            self.add(node)

    def let(self, name: str, value: Expression) -> str:
        self.add(Assign(name, value))
        return name

    def write(self, request: Expression, result: str | None = None) -> None:
        self.add(Assign(result, request) if result else Evaluate(request))

    def note(self, text: str) -> None:
        """A comment. The printers drop it unless a statement follows."""
        self.add(Comment(text))

    def leave_if(self, condition: str, line: str) -> None:
        with self.block(f"if {condition}"):
            self.add(line)

    def conclude(self) -> None:
        """Returns True, in one statement with a `return False` that stands just before."""
        opposites = {" == 0": " > 0", " > 0": " == 0", " is None": " is not None"}
        match self._open[-1][-1:]:
            case [If(str(test), [Return("False")], [])] if (
                " or " not in test and " and " not in test
            ):
                for ending, opposite in opposites.items():
                    if test.endswith(ending):
                        self._open[-1].pop()
                        return self.add(Return(test.removesuffix(ending) + opposite))
        return self.add(Return("True"))

    @contextmanager
    def block(self, *headers: str | None) -> Iterator[None]:
        """Nested blocks, which are left out if nothing comes to stand in them.

        A header is "if …", "for … in …", or "else" right after the block of an "if".
        """
        if not (given := [header for header in headers if header]):
            yield
            return
        with self._otherwise() if given[0] == "else" else self._headed(given[0]):  # noqa: SIM117
            with Body.block(self, *given[1:]):
                yield

    @contextmanager
    def _headed(self, header: str) -> Iterator[None]:
        node = statement(f"{header}:")
        assert isinstance(node, If | For)
        with self._inside(node.body):
            yield
        if node.body:
            self.add(node)
        self._ended = node if isinstance(node, If) else None

    @contextmanager
    def _otherwise(self) -> Iterator[None]:
        if (node := self._ended) is None:
            raise Unprintable("An else must follow the block of an if.")
        with self._inside(node.otherwise):
            yield
        if node.otherwise and not node.body:
            self.add(If(f"not ({source_of(node.test)})", node.otherwise))

    @contextmanager
    def _inside(self, block: list[Statement]) -> Iterator[None]:
        self._open.append(block)
        self._ended = None
        yield
        if not self.has_grown(0):
            block.clear()
        self._open.pop()
        self._ended = None

    def mark(self) -> int:
        """A place in the block that is being written."""
        return len(self._open[-1])

    def has_grown(self, mark: int) -> bool:
        return any(not isinstance(node, Comment) for node in self._open[-1][mark:])

    def rewind(self, mark: int) -> None:
        del self._open[-1][mark:]
        self._ended = None

    def text(self) -> str:
        """Its expressions, one a line, to search in."""
        return "".join(f"{source_of(one)}\n" for one in expressions(self.statements))


@dataclass
class Function:
    """It takes `db` before its `parameters`, of which the last `optional` default to None.

    `atomic`: it runs as one transaction. `refusal`: why it can only raise.
    """

    name: str
    parameters: tuple[str, ...]
    about: str
    body: Body
    optional: int = 0
    atomic: bool = False
    # What a private function returns, if it takes the caller's own values.
    gives: Literal["bool", "id"] | None = None
    refusal: Exception | None = None
