"""Prints a function for PyMongo, laid out as ruff would."""

import ast
import textwrap
from collections.abc import Iterator

from designer.exports import python
from designer.exports.literals import string
from designer.targets.mongodb.queries.printing import Group, Printer, Text
from designer.targets.mongodb.queries.source import Function

_COMPARISONS = {ast.Is: "is", ast.IsNot: "is not", ast.Eq: "==", ast.Gt: ">"}


class PyMongoPrinter(Printer):
    indent = "    "

    def function(self, function: Function) -> str:
        required = len(function.parameters) - function.optional
        parameters = ["db", *function.parameters[:required]]
        parameters += [f"{name}=None" for name in function.parameters[required:]]
        heading = Group(f"def {function.name}(", parameters, "):", snug=True)
        lines = [f"@{self.name('_in_transaction')}"] if function.atomic else []
        lines.append(self.line(heading, ""))
        lines += python.docstring(function.about, self.indent)
        return "\n".join([*lines, *self.block(self.statements(function), self.indent)])

    def comment(self, text: str, margin: str) -> list[str]:
        return python.comment(text, margin)

    def statement(self, statement: ast.stmt, margin: str) -> Iterator[str]:
        text: Text
        match statement:
            case ast.Assign([ast.Name(name)], value):
                text = [f"{name} = ", _text(value)]
            case ast.Expr(value):
                text = _text(value)
            case ast.Raise(ast.Call(ast.Name(error), [ast.Constant(str(message))])):
                pieces = textwrap.wrap(message, max(40, 84 - len(margin)), drop_whitespace=False)
                whole = len(margin) + len(message) < 90
                lines = [_quoted(piece) for piece in ([message] if whole else pieces)]
                text = Group(f"raise {error}(", lines, ")", separator="", snug=True)
            case ast.Return(value):
                text = ["return ", _text(value)] if value else "return"
            case ast.If(test):
                text = ["if ", _text(test), ":"]
            case ast.For(ast.Name(name), each):
                text = [f"for {name} in ", _text(each), ":"]
            case _:
                return
        yield self.line(text, margin)
        if isinstance(statement, ast.If | ast.For):
            yield from self.block(statement.body, margin + self.indent)


def _quoted(text: str) -> str:
    """In whichever quotes need fewer backslashes."""
    if text.count('"') <= text.count("'"):
        return string(text)
    pieces = (string(piece)[1:-1].replace("'", "\\'") for piece in text.split('"'))
    return "'" + '"'.join(pieces) + "'"


def _text(node: ast.expr) -> Text:
    match node:
        case ast.Constant(str(value)):
            return _quoted(value)
        case ast.List(items):
            return Group("[", [_text(item) for item in items], "]")
        case ast.Dict(keys, values):
            pairs = zip(keys, values, strict=True)
            members: list[Text] = [
                [_text(k), ": ", _text(v)] if k else ["**", _text(v)] for k, v in pairs
            ]
            return Group("{", members, "}")
        case ast.ListComp(element, loops):
            clauses: list[Text] = [
                [f"for {ast.unparse(c.target)} in ", _text(c.iter)] for c in loops
            ]
            return Group("[", [_text(element), *clauses], "]", separator="", snug=True)
        case ast.Call(function, positional, keywords):
            arguments = [_text(argument) for argument in positional]
            arguments += [[f"{keyword.arg}=", _text(keyword.value)] for keyword in keywords]
            opening: Text = [_text(function), "("]
            return Group(opening, arguments, ")", snug=True, final_separator=len(arguments) > 1)
        case ast.Attribute(owner, name):
            return [_text(owner), f".{name}"]
        case ast.Subscript(owner, index):
            return [_text(owner), "[", _text(index), "]"]
        case ast.Lambda(parameters, body):
            return [f"lambda {ast.unparse(parameters)}".rstrip() + ": ", _text(body)]
        case ast.UnaryOp(ast.USub(), operand):
            return ["-", _text(operand)]
        case ast.Compare(ast.Call(ast.Name("len"), [items]), [comparison]):
            return ["not " * isinstance(comparison, ast.Eq), _text(items)]
        case ast.Compare(left, [comparison], [right]):
            return [_text(left), f" {_COMPARISONS[type(comparison)]} ", _text(right)]
    return ast.unparse(node)
