"""Prints Python, laid out as ruff would."""

import ast
import textwrap
from collections.abc import Iterator, Sequence

from designer.exports import python
from designer.exports.literals import string
from designer.layout.names import unused
from designer.programs import tree
from designer.programs.lines import Bracketed, Chain, Group, Text, flat
from designer.programs.printing import Heading, Printer
from designer.programs.tree import Expression, Statement, Unprintable, parsed

_OPERATORS: dict[type[ast.AST], str] = {
    ast.Or: "or", ast.And: "and", ast.Not: "not ", ast.USub: "-",
    ast.Is: "is", ast.IsNot: "is not", ast.In: "in", ast.NotIn: "not in",
    ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=",
    ast.BitOr: "|", ast.Add: "+", ast.Sub: "-", ast.Mult: "*",
}  # fmt: skip
# From the loosest binding to the tightest. Whatever is not listed binds tighter still.
_BINDING = (
    (ast.Lambda,), (ast.IfExp,), (ast.Or,), (ast.And,), (ast.Not,), (ast.Compare,),
    (ast.BitOr,), (ast.Add, ast.Sub), (ast.Mult,), (ast.USub,),
)  # fmt: skip
_RANKS: dict[type, int] = {kind: rank for rank, kinds in enumerate(_BINDING) for kind in kinds}
TIGHTEST = len(_BINDING)
_EMPTY = {"None": "Any", "[]": "list[Any]", "{}": "dict[Any, Any]"}
_PIECES = textwrap.TextWrapper(
    72, expand_tabs=False, replace_whitespace=False, drop_whitespace=False
)


def binding(node: ast.expr) -> int:
    return _RANKS.get(type(getattr(node, "op", node)), TIGHTEST)


class PythonPrinter(Printer):
    indent = "    "

    def __init__(self) -> None:
        super().__init__()
        # Of the function in hand: its result's type, what it returns, and its variables so far.
        self._result = ""
        self._returned: set[Expression | None] = set()
        self._bound: set[str] = set()

    def define(self, heading: Heading, about: str, body: Sequence[Statement]) -> str:
        parameters = [
            [
                self.annotated(name, kind) if kind else name,
                " = None" if name in heading.optional else "",
            ]
            for name, kind in heading.parameters.items()
        ]
        start = Group(f"def {heading.name}(", parameters, ") -> ", snug=len(parameters) > 1)
        self._result, self._bound = heading.result, set(heading.parameters)
        self._returned = {node.value for node in tree.walk(body) if isinstance(node, tree.Return)}
        lines = [*python.docstring(about, self.indent), *self.block(body, self.indent)]
        head = self.line([start, flat(self.text(parsed(heading.result))), ":"])
        return "\n".join([head, *(lines or [f"{self.indent}pass"])])

    def annotated(self, name: str, kind: str) -> Text:
        return [f"{name}: ", self._whole(kind)]

    def statement(self, node: Statement, margin: str) -> Iterator[str]:
        inner = margin + self.indent
        match node:
            case tree.Assign(_, value):
                yield self.line([self._target(node), " = ", self._whole(value)], margin)
            case tree.Increase(target, value):
                yield self.line([self.text(parsed(target)), " += ", self._whole(value)], margin)
            case tree.AssignLines(target, text):
                text = text.replace("\\", "\\\\").replace('"""', '""\\"')
                yield f'{margin}{target} = """\n{textwrap.indent(text, inner)}\n{margin}"""'
            case tree.Evaluate(value):
                yield self.line(self._whole(value), margin)
            case tree.Return(result) if result and self._is_unchecked(parsed(result)):
                name = unused("answer", set(self._bound))
                yield from self.statement(tree.Assign(name, result, self._result), margin)
                yield f"{margin}return {name}"
            case tree.Return(result):
                yield self.line(["return ", self._whole(result)] if result else "return", margin)
            case tree.Raise(error, message):
                made = ast.Call(ast.Name(error), [parsed(message)], [])
                yield self.line(["raise ", self.text(made)], margin)
            case tree.Comment(text):
                yield from python.comment(text, margin)
            case tree.If(test, body, otherwise):
                yield self.line(["if ", self._outermost(_idiomatic(parsed(test))), ":"], margin)
                yield from self.block(body, inner)
                if otherwise:
                    yield f"{margin}else:"
                    yield from self.block(otherwise, inner)
            case tree.For(target, items, body):
                self._bound.add(target)
                yield self.line([f"for {target} in ", self._whole(items), ":"], margin)
                yield from self.block(body, inner)
            case _:
                raise Unprintable(f"Python has no form for {node}.")

    def _target(self, node: tree.Assign) -> Text:
        """With a type, where it is a new variable whose first value does not tell that."""
        name, is_new = node.target, node.target not in self._bound
        self._bound.add(name)
        kind = self._result if name in self._returned else _EMPTY.get(str(node.value))
        if is_new and name.isidentifier() and (kind := node.annotation or kind):
            return self.annotated(name, kind)
        return self.text(parsed(name))

    def _is_unchecked(self, result: ast.expr) -> bool:
        """Whether a type checker may know nothing of its type, and would refuse to return it."""
        return self._result != "Any" and isinstance(result, ast.Subscript | ast.Call)

    def _whole(self, expression: Expression) -> Text:
        return self._outermost(parsed(expression))

    def _outermost(self, node: ast.expr) -> Text:
        """No bracket is open here, so breaking at an operator takes parentheses."""
        if binding(node) == TIGHTEST:
            return self.text(node)
        return Bracketed(self.text(node), reluctant=_breaks_at_an_end(node))

    def _operand(self, node: ast.expr, least: int) -> Text:
        text = self.text(node)
        return text if binding(node) >= least else Group("(", [text], ")", separator="")

    def text(self, node: ast.expr) -> Text:
        rank = binding(node)
        match node:
            case ast.Constant(str(value)):
                return _quoted(value)
            case ast.Constant(value):
                return "..." if value is ... else repr(value)
            case ast.Name(name):
                return self.name(name)
            case ast.List(items):
                return Group("[", [self.text(item) for item in items], "]")
            case ast.Tuple([only]):
                return Group("(", [[self.text(only), ","]], ")", separator="")
            case ast.Tuple(items):
                return Group("(", [self.text(item) for item in items], ")")
            case ast.Starred(value):
                return ["*", self._operand(value, TIGHTEST)]
            case ast.Dict(keys, values):
                members: list[Text] = [
                    [self.text(k), ": ", self.text(v)] if k else ["**", self._operand(v, TIGHTEST)]
                    for k, v in zip(keys, values, strict=True)
                ]
                return Group("{", members, "}")
            case ast.ListComp(element, loops):
                return self._comprehension("[", self.text(element), loops, "]")
            case ast.GeneratorExp(element, loops):
                return self._comprehension("(", self.text(element), loops, ")")
            case ast.DictComp(key, value, loops):
                return self._comprehension(
                    "{", [self.text(key), ": ", self.text(value)], loops, "}"
                )
            case ast.Call(function, [ast.GeneratorExp() as generator], []):
                return [self._operand(function, TIGHTEST), self.text(generator)]
            case ast.Call(function):
                opening: Text = [self._operand(function, TIGHTEST), "("]
                arguments = self.arguments(node)
                return Group(opening, arguments, ")", snug=True, final_separator=len(arguments) > 1)
            case ast.Attribute(owner, name):
                if isinstance(owner, ast.Name):
                    self.name(f"{owner.id}.{name}")
                return [self._operand(owner, TIGHTEST), f".{name}"]
            case ast.Subscript(owner, ast.Tuple([_, _, *_] as items)):
                members = [self.text(item) for item in items]
                return [self._operand(owner, TIGHTEST), Group("[", members, "]", snug=True)]
            case ast.Subscript(owner, index):
                inside = Group("[", [self.text(index)], "]", separator="")
                return [self._operand(owner, TIGHTEST), inside]
            case ast.Slice(lower, upper, None):
                gap = "" if all(map(_is_simple, filter(None, (lower, upper)))) else " "
                before: Text = [self.text(lower), gap] if lower else ""
                return [before, ":", [gap, self.text(upper)] if upper else ""]
            case ast.Lambda(parameters, body):
                head = f"lambda {ast.unparse(parameters)}".rstrip()
                return [f"{head}: ", self._outermost(body)]
            case ast.IfExp(test, body, otherwise):
                return Chain(
                    [
                        self._operand(body, rank + 1),
                        ["if ", self._operand(test, rank + 1)],
                        ["else ", self._operand(otherwise, rank)],
                    ]
                )
            case ast.BoolOp(operator, [first, *rest]):
                return self._chain([self._operand(first, rank + 1)], operator, rest, rank)
            case ast.Compare(left, [comparison], rest):
                return self._chain([self._operand(left, rank + 1)], comparison, rest, rank)
            case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
                start = self._operand(left, rank)
                if isinstance(start, Chain) and binding(left) == rank:
                    return self._chain(start.links, sign, [right], rank)
                return self._chain([start], sign, [right], rank)
            case ast.UnaryOp(prefix, operand) if type(prefix) in _OPERATORS:
                return [_OPERATORS[type(prefix)], self._operand(operand, rank)]
        raise Unprintable(f"The Python printer has no rule for {ast.unparse(node)}")

    def arguments(self, node: ast.Call) -> list[Text]:
        named: list[Text] = [
            [f"{one.arg}=" if one.arg else "**", self.text(one.value)] for one in node.keywords
        ]
        return [*map(self._argument, node.args), *named]

    def _argument(self, node: ast.expr) -> Text:
        """A long message is cut into strings that stand one below the other."""
        match node:
            case ast.Constant(str(text)) if len(text) > _PIECES.width:
                return Chain([_quoted(piece) for piece in _PIECES.wrap(text)], whole=_quoted(text))
        return self.text(node)

    def _chain(
        self, first: Sequence[Text], operator: ast.AST, rest: Sequence[ast.expr], rank: int
    ) -> Text:
        sign = f"{_OPERATORS[type(operator)]} "
        return Chain([*first, *([sign, self._operand(node, rank + 1)] for node in rest)])

    def _comprehension(
        self, opening: str, element: Text, loops: Sequence[ast.comprehension], closing: str
    ) -> Text:
        clauses = [element]
        for loop in loops:
            target = ast.unparse(loop.target).strip("()")
            clauses.append([f"for {target} in ", self._operand(loop.iter, 2)])
            clauses += [["if ", self._operand(test, 2)] for test in loop.ifs]
        return Group(opening, clauses, closing, separator="", snug=True)


def _quoted(text: str) -> str:
    """In whichever quotes need fewer backslashes."""
    if text.count('"') <= text.count("'"):
        return string(text)
    pieces = (string(piece)[1:-1].replace("'", "\\'") for piece in text.split('"'))
    return "'" + '"'.join(pieces) + "'"


def _idiomatic(test: ast.expr) -> ast.expr:
    """Generators write `len(rows) == 0`, since an empty list is not false in JavaScript."""
    match test:
        case ast.Compare(ast.Call(ast.Name("len"), [items]), [ast.Gt()], [ast.Constant(0)]):
            return items
        case ast.Compare(ast.Call(ast.Name("len"), [items]), [ast.Eq()], [ast.Constant(0)]):
            return ast.UnaryOp(ast.Not(), items)
    return test


def _is_simple(node: ast.expr) -> bool:
    return isinstance(
        node.operand if isinstance(node, ast.UnaryOp) else node, ast.Name | ast.Constant
    )


def _breaks_at_an_end(node: ast.expr) -> bool:
    """Whether it has one operator, and starts or ends with a bracket that can take the break."""
    match node:
        case ast.UnaryOp(_, operand):
            return binding(operand) == TIGHTEST or _breaks_at_an_end(operand)
        case (
            ast.BoolOp(_, [first, last]) | ast.Compare(first, _, [last]) | ast.BinOp(first, _, last)
        ):
            while isinstance(last, ast.Compare | ast.UnaryOp):
                last = last.operand if isinstance(last, ast.UnaryOp) else last.comparators[-1]
            ends_in_a_call = isinstance(last, ast.Call) and bool(last.args or last.keywords)
            return ends_in_a_call or _is_filled(first) or _is_filled(last)
    return False


def _is_filled(node: ast.expr) -> bool:
    match node:
        case ast.List([_, *_]) | ast.Tuple([_, *_]) | ast.Dict([_, *_]) | ast.ListComp():
            return True
    return False
