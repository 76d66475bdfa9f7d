"""Collects a function's statements, in the small part of Python that both printers know."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from designer.design.values import Path
from designer.exports.identifiers import Scope
from designer.exports.literals import string
from designer.layout.model import Place
from designer.queries.signatures import RESERVED
from designer.queries.source import Unsupported, call, mapping
from designer.text import quoted

# A query is written last, once the code after it has said which fields it needs.
Expression = str | Callable[[], str]


class Body:
    def __init__(self, parameters: Iterable[str]) -> None:
        self._taken = set(parameters)
        self._scope = Scope("snake_case", RESERVED)
        self._lines: list[tuple[int, str, Expression]] = []
        self._depth = 1
        self._loops = 0
        self.writes = 0

    def name(self, *labels: str) -> str:
        """A new variable, called by the first label that is free."""
        for label in labels:
            if (name := self._scope.new(label)) not in self._taken and not name[-1].isdigit():
                return name
        while name in self._taken:
            name = self._scope.new(labels[0])
        return name

    def add(self, statement: Expression) -> None:
        self._lines.append((self._depth, "", statement))

    def let(self, name: str, value: Expression) -> str:
        self._lines.append((self._depth, f"{name} = ", value))
        return name

    def write(self, request: Expression, result: str | None = None) -> None:
        self.writes += 2 if self._loops else 1
        self._lines.append((self._depth, f"{result} = " if result else "", request))

    def note(self, text: str) -> None:
        """A comment. The printers drop it unless a statement follows."""
        self.add(string(text))

    def leave_if(self, condition: str, statement: str) -> None:
        with self.block(f"if {condition}"):
            self.add(statement)

    def conclude(self) -> None:
        """Returns True, in one statement with a `return False` that stands just before."""
        *_, (depth, _, test), (_, _, last) = self._lines
        opposites = {" == 0:": " > 0", " > 0:": " == 0", " is None:": " is not None"}
        for ending, opposite in opposites.items():
            if last == "return False" and depth == 1 and str(test).endswith(ending):
                del self._lines[-2:]
                self.add(f"return {str(test).removeprefix('if ').removesuffix(ending)}{opposite}")
                return
        self.add("return True")

    @contextmanager
    def block(self, *headers: str) -> Iterator[None]:
        """Nested blocks, which are left out if nothing comes to stand in them."""
        loops = sum(header.startswith("for ") for header in headers)
        start = self.mark()
        for header in headers:
            self.add(f"{header}:")
            self._depth += 1
        self._loops += loops
        inside = self.mark()
        yield
        self._depth -= len(headers)
        self._loops -= loops
        if not self.has_grown(inside):
            self.rewind(start)

    def mark(self) -> tuple[int, int]:
        return len(self._lines), self.writes

    def has_grown(self, mark: tuple[int, int]) -> bool:
        added = (text for _, _, text in self._lines[mark[0] :])
        return any(callable(text) or not text.startswith('"') for text in added)

    def rewind(self, mark: tuple[int, int]) -> None:
        del self._lines[mark[0] :]
        self.writes = mark[1]

    def text(self) -> str:
        return "".join(
            f"{' ' * depth}{start}{text() if callable(text) else text}\n"
            for depth, start, text in self._lines
        )


@dataclass
class Function:
    """`touched`: the relationships that it may change something about, once that is known."""

    name: str
    parameters: tuple[str, ...]
    about: str
    body: Body
    optional: int = 0
    atomic: bool = False
    touched: set[str] | None = None
    refusal: Unsupported | None = None


def collection(place: Place) -> str:
    return f"db[{string(place.collection.name)}]"


def array(items: Iterable[str]) -> str:
    return f"[{', '.join(items)}]"


def strings(texts: Iterable[str]) -> str:
    return array(map(string, texts))


def operator(name: str, value: str) -> str:
    return mapping({name: value})


def ordered(each: str, item: str, keys: Sequence[tuple[str, bool]], limit: int | None) -> str:
    """A list, sorted in the application by these values of `item`, each perhaps descending."""
    if not keys:
        return f"{each}[:{limit}]" if limit else each
    rows = f"[{array([item, *(value for value, _ in keys)])} for {item} in {each}]"
    directions = array("-1" if descending else "1" for _, descending in keys)
    return call("_ordered", rows, directions, *[str(limit)] * bool(limit))


def is_plain(name: str) -> bool:
    """Whether MongoDB reads this name in a path as one field's name."""
    return "." not in name and not name.startswith("$")


def dotted(path: Path) -> str:
    for name in path:
        if not is_plain(name):
            raise Unsupported(
                f"MongoDB reads the name {quoted(name)} as a path or an operator here. "
                "Rename the field."
            )
    return ".".join(path)
