"""What the two printers share: statements by indentation, and expressions that break when long."""

import ast
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from unicodedata import east_asian_width

from designer.exports.literals import WIDTH
from designer.targets.mongodb.queries.source import Function


class Group(NamedTuple):
    """Members in brackets: on one line if they fit, else one a line.

    `snug`: they may also share one indented line. `hugs`: the last one may break on its own.
    """

    opening: "Text"
    members: Sequence["Text"]
    closing: str
    separator: str = ","
    padding: str = ""
    snug: bool = False
    hugs: bool = False
    final_separator: bool = True


# A list is its parts side by side.
Text = str | Group | list["Text"]


def flat(text: Text) -> str:
    if isinstance(text, str):
        return text
    if isinstance(text, list):
        return "".join(map(flat, text))
    inside = f"{text.separator} ".join(map(flat, text.members))
    padding = text.padding if inside else ""
    return f"{flat(text.opening)}{padding}{inside}{padding}{text.closing}"


def _width(line: str) -> int:
    return len(line) + sum(east_asian_width(character) in "WF" for character in line)


class Printer(ABC):
    indent: str

    def __init__(self) -> None:
        # Every name that the printed functions use, which says what helpers they need.
        self.mentioned: set[str] = set()

    def name(self, name: str) -> str:
        self.mentioned.add(name)
        return name

    def lay_out(self, text: Text, margin: str, start: str = "", after: str = "") -> str:
        """`start` is what the line holds past the margin, `after` what must follow on it."""
        line = flat(text)
        if isinstance(text, str) or _width(margin + start + line + after) <= WIDTH:
            return line
        if isinstance(text, list):
            return self._side_by_side(text, margin, start, after)
        if not text.members:
            return self.lay_out(text.opening, margin, start, text.closing + after) + text.closing
        opening, inner = self.lay_out(text.opening, margin, start), margin + self.indent
        rest = line.removeprefix(flat(text.opening))
        if "\n" in opening and _width(opening.rpartition("\n")[2] + rest + after) <= WIDTH:
            return opening + rest
        if text.hugs and "\n" not in opening:
            head = opening + "".join(f"{flat(member)}, " for member in text.members[:-1])
            last = self.lay_out(text.members[-1], margin, start + head, text.closing + after)
            if "\n" in last and _width(margin + start + head + last.partition("\n")[0]) <= WIDTH:
                return head + last + text.closing
        together = f"{text.separator} ".join(map(flat, text.members))
        if text.snug and _width(inner + together) <= WIDTH:
            return f"{opening}\n{inner}{together}\n{margin}{text.closing}"
        ends = [text.separator] * len(text.members)
        ends[-1] *= text.final_separator
        lines = (
            f"{inner}{self.lay_out(member, inner, '', end)}{end}\n"
            for member, end in zip(text.members, ends, strict=True)
        )
        return f"{opening}\n{''.join(lines)}{margin}{text.closing}"

    def _side_by_side(self, parts: list[Text], margin: str, start: str, after: str) -> str:
        """A part stays whole if it fits up to the next place where the line can break."""
        done = ""
        for index, part in enumerate(parts):
            following = _up_to_break(parts[index + 1 :], after)
            so_far = done.rpartition("\n")[2].removeprefix(margin) if "\n" in done else start + done
            done += self.lay_out(part, margin, so_far, following)
        return done

    def line(self, text: Text, margin: str) -> str:
        return margin + self.lay_out(text, margin)

    def statements(self, function: Function) -> list[ast.stmt]:
        parsed = ast.parse(f"def _():\n{function.body.text() or ' pass'}").body[0]
        assert isinstance(parsed, ast.FunctionDef)
        for node in ast.walk(parsed):
            if isinstance(node, ast.Name):
                self.name(node.id)
        return parsed.body

    def block(self, statements: Sequence[ast.stmt], margin: str) -> Iterator[str]:
        for statement, following in zip(statements, [*statements[1:], None], strict=True):
            note = _note(statement)
            if note is None:
                yield from self.statement(statement, margin)
            elif following is not None and _note(following) is None:
                yield from self.comment(note, margin)

    @abstractmethod
    def statement(self, statement: ast.stmt, margin: str) -> Iterator[str]: ...

    @abstractmethod
    def comment(self, text: str, margin: str) -> list[str]: ...

    @abstractmethod
    def function(self, function: Function) -> str: ...


def _note(statement: ast.stmt) -> str | None:
    match statement:
        case ast.Expr(ast.Constant(str(text))):
            return text
    return None


def _up_to_break(parts: Sequence[Text], after: str) -> str:
    if not parts:
        return after
    first = parts[0]
    if isinstance(first, str):
        return first + _up_to_break(parts[1:], after)
    if isinstance(first, list):
        return _up_to_break([*first, *parts[1:]], after)
    return _up_to_break([first.opening], "")
