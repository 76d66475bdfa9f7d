"""Prints a function for mongosh."""

import ast
import json
from collections.abc import Iterator, Sequence

from designer.exports import javascript
from designer.exports.literals import string
from designer.layout.names import unused
from designer.targets.mongodb.queries.printing import Group, Printer, Text
from designer.targets.mongodb.queries.source import Function

_COMPARISONS = {ast.Is: "==", ast.IsNot: "!=", ast.Eq: "===", ast.Gt: ">"}
# Every object seems to have these, so a field of such a name is read with care.
_INHERITED = frozenset(
    {"constructor", "hasOwnProperty", "isPrototypeOf", "propertyIsEnumerable", "toLocaleString"}
    | {"toString", "valueOf", "__proto__", "__defineGetter__", "__defineSetter__"}
    | {"__lookupGetter__", "__lookupSetter__"}
)


def camel_case(name: str) -> str:
    """ "_refill_comments" → "_refillComments". An underscore at either end stays."""
    core = name.strip("_")
    first, *rest = core.split("_")
    return name.replace(core, first + "".join(word[:1].upper() + word[1:] for word in rest), 1)


class MongoshPrinter(Printer):
    indent = "  "

    def __init__(self) -> None:
        super().__init__()
        self._names: dict[str, str] = {}
        self._taken: set[str] = set()

    def name(self, name: str) -> str:
        """Names that differ only in their underscores, such as a_1 and a1, stay apart."""
        if name not in self._names:
            self._names[name] = unused(camel_case(name), self._taken)
        return super().name(self._names[name])

    def function(self, function: Function) -> str:
        parameters = ["db", *map(self.name, function.parameters)]
        heading = Group(f"function {self.name(function.name)}(", parameters, ") {")
        margin = self.indent * (1 + function.atomic)
        body = list(self.block(self.statements(function), margin))
        if function.atomic:
            body = [f"  return {self.name('_in_transaction')}(db, (db) => {{", *body, "  });"]
        return "\n".join(
            [*javascript.doc_comment(function.about), self.line(heading, ""), *body, "}"]
        )

    def comment(self, text: str, margin: str) -> list[str]:
        return javascript.comment(text, margin)

    def statement(self, statement: ast.stmt, margin: str) -> Iterator[str]:
        text: Text
        match statement:
            case ast.Assign([ast.Name(name)], value):
                text = [f"const {self.name(name)} = ", self._text(value), ";"]
            case ast.Expr(value):
                text = [self._text(value), ";"]
            case ast.Raise(ast.Call(_, [message])):
                text = [Group("throw new Error(", [self._text(message)], ")"), ";"]
            case ast.Return(value):
                text = ["return ", self._text(value), ";"] if value else "return;"
            case ast.If(test):
                text = ["if (", self._text(test), ") {"]
            case ast.For(ast.Name(name), each):
                text = [f"for (const {self.name(name)} of ", self._text(each), ") {"]
            case _:
                return
        yield self.line(text, margin)
        if isinstance(statement, ast.If | ast.For):
            yield from self.block(statement.body, margin + self.indent)
            yield f"{margin}}}"

    def _text(self, node: ast.expr) -> Text:
        match node:
            case ast.Constant(value):
                return string(value) if isinstance(value, str) else json.dumps(value)
            case ast.Name(name):
                return self.name(name)
            case ast.List(items):
                return Group("[", [self._text(item) for item in items], "]")
            case ast.Dict(keys, values):
                return _object([self._member(*pair) for pair in zip(keys, values, strict=True)])
            case ast.ListComp(element, loops):
                return self._mapped(element, loops)
            case ast.Call():
                return self._call(node)
            case ast.Attribute(owner, name):
                return [self._text(owner), f".{camel_case(name)}"]
            case ast.Subscript(ast.Name("db"), name):
                return ["db.getCollection(", self._text(name), ")"]
            case ast.Subscript(owner, ast.Slice(upper=ast.expr() as end)):
                return [self._text(owner), ".slice(0, ", self._text(end), ")"]
            case ast.Subscript(owner, ast.Constant(str(name))):
                return self._property(owner, name)
            case ast.Lambda(parameters, body):
                return self._arrow([parameter.arg for parameter in parameters.args], body)
            case ast.UnaryOp(ast.USub(), operand):
                return ["-", self._text(operand)]
            case ast.Compare(left, [comparison], [right]):
                return [self._text(left), f" {_COMPARISONS[type(comparison)]} ", self._text(right)]
        raise AssertionError(ast.dump(node))

    def _property(self, owner: ast.expr, name: str) -> Text:
        if name in _INHERITED:
            return [self.name("_get"), "(", self._text(owner), f", {string(name)})"]
        return [self._text(owner), javascript.member("", name)]

    def _member(self, key: ast.expr | None, value: ast.expr) -> Text:
        match key, value:
            case ast.Constant(str(name)), ast.Call(ast.Attribute(_, "get")):
                return [f"{javascript.key(name)}: ", self._text(value), " ?? null"]
            case ast.Constant(str(name)), _:
                return [f"{javascript.key(name)}: ", self._text(value)]
        return ["...", self._text(value)]

    def _arrow(self, parameters: Sequence[str], body: ast.expr | Text) -> Text:
        head = f"({', '.join(map(self.name, parameters))}) => "
        if isinstance(body, ast.Dict):
            return [head, "(", self._text(body), ")"]
        return [head, self._text(body) if isinstance(body, ast.expr) else body]

    def _mapped(self, element: ast.expr, loops: Sequence[ast.comprehension]) -> Text:
        first, *rest = loops
        body = self._mapped(element, rest) if rest else element
        method = ".flatMap(" if rest else ".map("
        arrow = self._arrow([ast.unparse(first.target)], body)
        return [
            self._text(first.iter),
            Group(method, [arrow], ")", hugs=isinstance(body, ast.Dict)),
        ]

    def _call(self, node: ast.Call) -> Text:
        arguments = [self._text(argument) for argument in node.args]
        options = {keyword.arg or "": self._text(keyword.value) for keyword in node.keywords}
        chained: list[Text] = []
        match node.func, node.args:
            case ast.Name("list"), _:
                return [arguments[0], ".toArray()"]
            case ast.Name("len"), _:
                return [arguments[0], ".length"]
            case ast.Attribute(owner, "get"), [ast.Constant(str(name))]:
                return self._property(owner, name)
            case ast.Attribute(_, "find"), _:
                chained = [
                    Group(f".{name}(", [value], ")", hugs=True) for name, value in options.items()
                ]
            case _ if options:
                members: list[Text] = [
                    [f"{camel_case(name)}: ", text] for name, text in options.items()
                ]
                arguments.append(_object(members))
        lone = len(arguments) == 1 or isinstance(node.func, ast.Name)
        hugs = lone and bool(node.args) and isinstance(node.args[-1], ast.Dict | ast.List)
        return [self._text(node.func), Group("(", arguments, ")", hugs=hugs), *chained]


def _object(members: Sequence[Text]) -> Group:
    return Group("{", members, "}", padding=" ")
