"""Prints JavaScript for mongosh. Python that would mean something else there is refused."""

import ast
import json
from collections import Counter
from collections.abc import Iterator, Sequence

from designer.exports import javascript
from designer.exports.literals import string
from designer.layout.names import unused
from designer.programs import tree
from designer.programs.building import Function
from designer.programs.lines import Chain, Group, Text
from designer.programs.printing import Printer
from designer.programs.python import TIGHTEST, binding
from designer.programs.requests import CURSORS, REQUESTS
from designer.programs.tree import Expression, Statement, Unprintable, parsed

_OPERATORS: dict[type[ast.AST], str] = {
    ast.Or: "||", ast.And: "&&", ast.Is: "==", ast.IsNot: "!=", ast.Eq: "===", ast.NotEq: "!==",
    ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=",
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*",
}  # fmt: skip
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
        # Of the function in hand: the variables that are no constants, and what each last got.
        self._variables: set[str] = set()
        self._values: dict[str, ast.expr] = {}

    def name(self, name: str) -> str:
        """Names that differ only in their underscores, such as a_1 and a1, stay apart."""
        if name not in self._names:
            self._names[name] = unused(camel_case(name), self._taken)
        return super().name(self._names[name])

    def function(self, function: Function) -> str:
        parameters = ["db", *map(self.name, function.parameters)]
        heading = Group(f"function {self.name(function.name)}(", parameters, ") {")
        body = self.body(function, self.indent * (2 if function.atomic else 1))
        if function.atomic:
            body = [f"  return {self.name('_in_transaction')}(db, (db) => {{", *body, "  });"]
        return "\n".join([*javascript.doc_comment(function.about), self.line(heading), *body, "}"])

    def body(self, function: Function, margin: str) -> list[str]:
        statements = function.body.statements
        own = [name for name in _variables(statements) if name not in function.parameters]
        self._variables, self._values = {*own, *function.parameters}, {}
        declared = [f"{margin}{self.declaration(name)};" for name in own]
        return [*declared, *self.block(statements, margin)]

    def declaration(self, name: str) -> str:
        return f"let {self.name(name)}"

    def statement(self, node: Statement, margin: str) -> Iterator[str]:
        inner = margin + self.indent
        match node:
            case tree.Assign(target, value):
                is_new = target.isidentifier() and target not in self._variables
                start: Text = ["const " if is_new else "", self._whole(target), " = "]
                yield self.line([start, self._whole(value), ";"], margin)
                self._values[target] = parsed(value)
            case tree.Increase(target, value):
                total = self.text(ast.BinOp(parsed(target), ast.Add(), parsed(value)))
                yield self.line([self._whole(target), " = ", total, ";"], margin)
            case tree.Evaluate(value):
                yield self.line([self._whole(value), ";"], margin)
            case tree.Return(None):
                yield f"{margin}return;"
            case tree.Return(result) if result:
                yield self.line(["return ", self._whole(result), ";"], margin)
            case tree.Raise(_, message):
                yield self.line(Group("throw new Error(", [self._whole(message)], ");"), margin)
            case tree.Comment(text):
                yield from javascript.comment(text, margin)
            case tree.If(test, body, otherwise):
                condition = self._condition(parsed(test), 0)
                if isinstance(condition, Chain):
                    yield self.line(Group("if (", [condition], ") {", separator=""), margin)
                else:
                    yield self.line(["if (", condition, ") {"], margin)
                yield from self.block(body, inner)
                if otherwise:
                    yield f"{margin}}} else {{"
                    yield from self.block(otherwise, inner)
                yield f"{margin}}}"
            case tree.For(target, items, body):
                start = f"for (const {self.name(target)} of "
                yield self.line([start, self._whole(items), ") {"], margin)
                yield from self.block(body, inner)
                yield f"{margin}}}"
            case _:
                raise Unprintable(f"JavaScript has no form for {node}.")

    def _whole(self, expression: Expression) -> Text:
        return self.text(parsed(expression))

    def operand(self, node: ast.expr, least: int = TIGHTEST) -> Text:
        return self.text(node) if binding(node) >= least else ["(", self.text(node), ")"]

    def _condition(self, node: ast.expr, least: int) -> Text:
        if self.kind(node) in (list, dict):
            raise Unprintable(f"In JavaScript, {ast.unparse(node)} is true even when it is empty.")
        return self.operand(node, least)

    def kind(self, node: ast.expr) -> type | None:
        """The type of a value, where that is plain to see."""
        match node:
            case ast.Constant(value):
                return type(value)
            case ast.Name(name) if name in self._values:
                known = self._values[name]
                return None if name in tree.names_in(known) else self.kind(known)
            case ast.List() | ast.ListComp() | ast.Call(ast.Name("list" | "_ids" | "_values")):
                return list
            case ast.Dict():
                return dict
            case ast.Call(ast.Name("len") | ast.Attribute(_, "count_documents")):
                return int
            case ast.Attribute(_, name) if name.endswith("_count"):
                return int
            case ast.UnaryOp(ast.USub()):
                return int
            case ast.BinOp(left, _, right):
                return self.kind(left) or self.kind(right)
        return None

    def _is_plain(self, node: ast.expr) -> bool:
        return self.kind(node) in (int, str)

    def text(self, node: ast.expr) -> Text:
        rank = binding(node)
        match node:
            case ast.Constant(str(value)):
                return string(value)
            case ast.Constant(None | int() | float() as value):
                return json.dumps(value)
            case ast.Name(name):
                return self.name(name)
            case ast.List(items):
                return Group("[", [self.text(item) for item in items], "]")
            case ast.Starred(value):
                return ["...", self.operand(value)]
            case ast.Dict(keys, values):
                return braces([self._member(*pair) for pair in zip(keys, values, strict=True)])
            case ast.ListComp(element, loops):
                return self.mapped(element, loops)
            case ast.Call():
                return self.call(node)
            case ast.Attribute(owner, name):
                return [self.operand(owner), f".{camel_case(name)}"]
            case ast.Subscript(ast.Name("db"), name):
                return self.collection(self.text(name))
            case ast.Subscript(owner, ast.Slice(lower, upper, None)):
                end: Text = [", ", self.text(upper)] if upper else ""
                return [
                    self.operand(owner),
                    ".slice(",
                    self.text(lower) if lower else "0",
                    end,
                    ")",
                ]
            case ast.Subscript(owner, ast.Constant(str(name))):
                return self._property(owner, name)
            case ast.Subscript(owner, ast.Constant(int(index))):
                return [self.operand(owner), f"[{index}]"]
            case ast.Lambda(parameters, body):
                return self.arrow([self.name(one.arg) for one in parameters.args], body)
            case ast.IfExp(test, body, otherwise):
                choices = [self.operand(one, rank + 1) for one in (body, otherwise)]
                return [self._condition(test, rank + 1), " ? ", choices[0], " : ", choices[1]]
            case ast.UnaryOp(ast.USub(), operand):
                return ["-", self.operand(operand)]
            case ast.UnaryOp(ast.Not(), operand):
                return ["!", self._condition(operand, TIGHTEST)]
            case ast.BoolOp(operator, operands):
                *most, last = (self._condition(one, rank + 1) for one in operands)
                return Chain([*([one, f" {_OPERATORS[type(operator)]}"] for one in most), last])
            case ast.BinOp(left, ast.Add(), right) if self.kind(node) is list:
                return self.text(ast.List([ast.Starred(left), ast.Starred(right)]))
            case ast.BinOp(left, sign, right) if self.kind(node) is int:
                return self._binary(left, sign, right, rank)
            case ast.Compare(left, [ast.Is() | ast.IsNot() as test], [ast.Constant(None) as right]):
                return self._binary(left, test, right, rank)
            case ast.Compare(left, [test], [right]) if any(map(self._is_plain, (left, right))):
                return self._binary(left, test, right, rank)
            case ast.Compare(left, [ast.Eq() | ast.NotEq() as test], [right]):
                # Two ids or dates that are equal are still two objects.
                left, right = (ast.Call(ast.Name("_key"), [one], []) for one in (left, right))
                return self._binary(left, test, right, rank)
        raise _no_rule(node)

    def _binary(self, left: ast.expr, operator: ast.AST, right: ast.expr, rank: int) -> Text:
        if type(operator) not in _OPERATORS:
            raise _no_rule(right)
        sign = f" {_OPERATORS[type(operator)]} "
        return [self.operand(left, rank), sign, self.operand(right, rank + 1)]

    def collection(self, name: Text) -> Text:
        return ["db.getCollection(", name, ")"]

    def _property(self, owner: ast.expr, name: str) -> Text:
        if name in _INHERITED:
            return [self.name("_get"), "(", self.text(owner), f", {string(name)})"]
        return [self.operand(owner), javascript.member("", name)]

    def _member(self, key: ast.expr | None, value: ast.expr) -> Text:
        match key, value:
            case ast.Constant("$sort"), _:
                return ["$sort: ", self._sort(value, "new Map(", ")")]
            case ast.Constant(str(name)), ast.Call(ast.Attribute(_, "get")):
                return [f"{javascript.key(name)}: ", self.text(value), " ?? null"]
            case ast.Constant(str(name)), _:
                return [f"{javascript.key(name)}: ", self.text(value)]
        return ["[", self.text(key), "]: ", self.text(value)] if key else ["...", self.text(value)]

    def _sort(self, order: ast.expr, opening: str = "", closing: str = "") -> Text:
        """An object puts a key such as "2024" before the others, but pairs keep their order."""
        pairs = zip(order.keys, order.values, strict=True) if isinstance(order, ast.Dict) else []
        entries = [(key, value) for key, value in pairs if isinstance(key, ast.Constant)]
        if not any(str(key.value).isdigit() for key, _ in entries[1:]):
            return self.text(order)
        return [opening, self.text(ast.List([ast.List(list(one)) for one in entries])), closing]

    def arrow(self, parameters: Sequence[str], body: ast.expr | Text) -> Text:
        head = f"({', '.join(parameters)}) => "
        if isinstance(body, ast.Dict):
            return [head, "(", self.text(body), ")"]
        return [head, self.text(body) if isinstance(body, ast.expr) else body]

    def element(self, name: str, items: ast.expr) -> str:
        return self.name(name)

    def mapped(self, element: ast.expr, loops: Sequence[ast.comprehension]) -> Text:
        first, *rest = loops
        if not isinstance(first.target, ast.Name):
            raise _no_rule(first.target)
        each, parts = [self.element(first.target.id, first.iter)], [self.operand(first.iter)]
        for test in first.ifs:
            parts.append(Group(".filter(", [self.arrow(each, self._condition(test, 0))], ")"))
        body = self.mapped(element, rest) if rest else element
        method = ".flatMap(" if rest else ".map("
        return [
            *parts,
            Group(method, [self.arrow(each, body)], ")", hugs=isinstance(body, ast.Dict)),
        ]

    def call(self, node: ast.Call) -> Text:
        match node:
            case ast.Call(ast.Name("list"), [ast.Call(ast.Attribute(_, how)) as cursor]) if (
                how in CURSORS
            ):
                return [self.text(cursor), ".toArray()"]
            case ast.Call(ast.Name("len"), [items]):
                return [self.operand(items), ".length"]
            case ast.Call(ast.Attribute(owner, "get"), [ast.Constant(str(name))]):
                return self._property(owner, name)
            case ast.Call(ast.Attribute(_, method)) if method in REQUESTS:
                return self.request(node, method)
            case ast.Call(ast.Name(name), _, []) if name.startswith("_"):
                return self.applied(node, [self.text(argument) for argument in node.args])
        raise _no_rule(node)

    def options(self, node: ast.Call) -> dict[str, Text]:
        """A request's named arguments, as JavaScript's drivers take them."""
        options: dict[str, Text] = {}
        for keyword in node.keywords:
            match keyword:
                case ast.keyword("return_document", ast.Constant(bool(after))):
                    options["returnDocument"] = '"after"' if after else '"before"'
                case ast.keyword("sort", order):
                    options["sort"] = self._sort(order)
                case ast.keyword(str(name), value) if name != "return_document":
                    options[camel_case(name)] = self.text(value)
                case _:
                    raise _no_rule(node)
        return options

    def request(self, node: ast.Call, method: str) -> Text:
        arguments, options = [self.text(argument) for argument in node.args], self.options(node)
        if method in ("find", "find_one") and "projection" in options:
            arguments.append(options.pop("projection"))
        if method == "find":
            chained = (Group(f".{name}(", [v], ")", hugs=True) for name, v in options.items())
            return [self.applied(node, arguments), *chained]
        if options and method == "find_one" and len(arguments) == 1:
            arguments.append("{}")
        if options:
            arguments.append(braces([[f"{name}: ", text] for name, text in options.items()]))
        return self.applied(node, arguments)

    def applied(self, node: ast.Call, arguments: Sequence[Text]) -> Text:
        lone = len(arguments) == 1 or isinstance(node.func, ast.Name)
        hugs = lone and bool(node.args) and isinstance(node.args[-1], ast.Dict | ast.List)
        return [self.text(node.func), Group("(", arguments, ")", hugs=hugs)]


def braces(members: Sequence[Text]) -> Group:
    return Group("{", members, "}", padding=" ")


def _no_rule(node: ast.expr) -> Unprintable:
    return Unprintable(f"The JavaScript printer has no rule for {ast.unparse(node)}")


def _variables(statements: Sequence[Statement]) -> list[str]:
    """Those that a `const` cannot be: assigned again, or used outside the block that sets them."""
    everywhere, found = Counter(tree.mentions(statements)), dict[str, None]()
    inner = (block for node in tree.walk(statements) for block in tree.blocks_of(node))
    assigned = set[str]()
    for block in (statements, *inner):
        here = everywhere if block is statements else Counter(tree.mentions(block))
        for node in block:
            if (
                isinstance(node, tree.Assign | tree.Increase)
                and (name := node.target).isidentifier()
            ):
                if name in assigned or here[name] < everywhere[name]:
                    found[name] = None
                assigned.add(name)
    return list(found)
