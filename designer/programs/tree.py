"""The statements of a generated function, in any language. Expressions are Python source."""

import ast
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import assert_never

# A query is written last, once the code after it has said which fields it needs.
Expression = str | Callable[[], str]


class Unprintable(Exception):
    """A generator wrote something that has no node, or no safe form in some language."""


@dataclass(frozen=True)
class Assign:
    """`annotation`: the variable's type in Python, where the value does not tell it."""

    target: str
    value: Expression
    annotation: str = ""


@dataclass(frozen=True)
class Increase:
    """`target += value`."""

    target: str
    value: Expression


@dataclass(frozen=True)
class AssignLines:
    """Assigns text such as SQL, which is printed on its own lines and indented with the code."""

    target: str
    text: str


@dataclass(frozen=True)
class Evaluate:
    value: Expression


@dataclass(frozen=True)
class Return:
    value: Expression | None = None


@dataclass(frozen=True)
class Raise:
    """`error` names a Python exception."""

    error: str
    message: Expression


@dataclass(frozen=True)
class Comment:
    text: str


@dataclass(frozen=True)
class If:
    test: Expression
    body: list["Statement"] = field(default_factory=list)
    otherwise: list["Statement"] = field(default_factory=list)


@dataclass(frozen=True)
class For:
    target: str
    items: Expression
    body: list["Statement"] = field(default_factory=list)


Statement = Assign | Increase | AssignLines | Evaluate | Return | Raise | Comment | If | For


def source_of(expression: Expression) -> str:
    return expression() if callable(expression) else expression


def parsed(expression: Expression) -> ast.expr:
    """The tree is shared, so nothing may change it."""
    return _parsed(source_of(expression))


@lru_cache(maxsize=512)
def _parsed(source: str) -> ast.expr:
    try:
        return ast.parse(source, mode="eval").body
    except SyntaxError as error:
        raise Unprintable(f"Not an expression: {source}") from error


def statement(source: str) -> Statement:
    """The node for one line of Python. That of a header, such as `if x:`, has an empty body."""

    def part(node: ast.expr) -> str:
        return source.encode()[node.col_offset : node.end_col_offset].decode()

    try:
        nodes = ast.parse(f"{source} ..." if source.endswith(":") else source).body
    except SyntaxError as fault:
        raise Unprintable(f"Not a statement: {source}") from fault
    match nodes if "\n" not in source else []:
        case [ast.Assign([target], value)]:
            return Assign(part(target), part(value))
        case [ast.AnnAssign(target, kind, ast.expr() as value)]:
            return Assign(part(target), part(value), part(kind))
        case [ast.AugAssign(target, ast.Add(), value)]:
            return Increase(part(target), part(value))
        case [ast.Expr(value)]:
            return Evaluate(part(value))
        case [ast.Return(value)]:
            return Return(part(value) if value else None)
        case [ast.Raise(ast.Call(ast.Name(error), [message], []), None)]:
            return Raise(error, part(message))
        case [ast.If(test)] if source.endswith(":"):
            return If(part(test))
        case [ast.For(ast.Name(name), items)] if source.endswith(":"):
            return For(name, part(items))
    raise Unprintable(f"No node stands for: {source}")


def blocks_of(node: Statement) -> tuple[list[Statement], ...]:
    if isinstance(node, If):
        return node.body, node.otherwise
    return (node.body,) if isinstance(node, For) else ()


def walk(statements: Sequence[Statement]) -> Iterator[Statement]:
    for node in statements:
        yield node
        for block in blocks_of(node):
            yield from walk(block)


def expressions(statements: Sequence[Statement]) -> Iterator[Expression]:
    """All of them, at any depth, with what is assigned to."""
    for node in walk(statements):
        match node:
            case Assign(target, value) | Increase(target, value) | For(target, value):
                yield from (target, value)
            case AssignLines(target):
                yield target
            case Evaluate(value) | Raise(_, value) | If(value):
                yield value
            case Return(result):
                yield from filter(None, [result])
            case Comment():
                pass
            case _:
                assert_never(node)


def names_in(node: ast.AST) -> Iterator[str]:
    """Each use of a name, and of a member of one, as in "writes.commit"."""
    for inner in ast.walk(node):
        match inner:
            case ast.Name(name):
                yield name
            case ast.Attribute(ast.Name(owner), member):
                yield f"{owner}.{member}"


@lru_cache(maxsize=512)
def names_of(source: str) -> tuple[str, ...]:
    return tuple(names_in(parsed(source)))


def mentions(statements: Sequence[Statement]) -> list[str]:
    return [name for one in expressions(statements) for name in names_of(source_of(one))]
