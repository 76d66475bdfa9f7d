"""What the printers share."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from designer.programs.lines import Breaker, Text
from designer.programs.tree import Comment, Statement


class Heading(NamedTuple):
    """A function's name, its parameters with their types, and the type of its result."""

    name: str
    parameters: Mapping[str, str]
    result: str
    optional: Collection[str] = ()


class Printer(ABC):
    """Raises `Unprintable` for whatever it has no rule for."""

    indent: str

    def __init__(self) -> None:
        # Every name that the printed code uses, which says what helpers it needs.
        self.mentioned: set[str] = set()

    def name(self, name: str) -> str:
        self.mentioned.add(name)
        return name

    def line(self, text: Text, margin: str = "") -> str:
        return Breaker(self.indent).line(text, margin)

    def block(self, statements: Sequence[Statement], margin: str) -> Iterator[str]:
        for at, node in enumerate(statements, 1):
            is_last = at == len(statements) or isinstance(statements[at], Comment)
            if not (isinstance(node, Comment) and is_last):
                yield from self.statement(node, margin)

    @abstractmethod
    def statement(self, node: Statement, margin: str) -> Iterator[str]: ...
