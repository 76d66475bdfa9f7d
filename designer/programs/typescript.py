"""Prints TypeScript for Node's driver: JavaScript in which requests are awaited, in a session."""

import ast
from collections.abc import Sequence

from designer.exports import javascript
from designer.programs.building import Function
from designer.programs.javascript import MongoshPrinter, braces, camel_case
from designer.programs.lines import Group, Text
from designer.programs.printing import Heading
from designer.programs.python import TIGHTEST
from designer.programs.requests import CURSORS, REQUESTS, STORED_ARGUMENT, takes_session
from designer.programs.tree import Unprintable


class TypeScriptPrinter(MongoshPrinter):
    """`helpers`: whether each is async, by its name here. `has_longs`: some field is a long."""

    def __init__(self, helpers: dict[str, bool], has_longs: bool) -> None:
        super().__init__()
        self._helpers, self._has_longs = helpers, has_longs

    def typed(self, function: Function, heading: Heading) -> str:
        parameters = [
            f"{self.name(name)}{'?' if name in heading.optional else ''}: {kind}"
            for name, kind in heading.parameters.items()
        ]
        export = "" if heading.name.startswith("_") else "export "
        start = f"{export}async function {self.name(heading.name)}("
        head = self.line(Group(start, parameters, f"): Promise<{heading.result}> {{"))
        body = self.body(function, self.indent * (2 if function.atomic else 1))
        if function.atomic:
            transaction = f"{self.name('_in_transaction')}(db, session, async (session) => {{"
            body = [f"  return {transaction}", *body, "  });"]
        return "\n".join([*javascript.doc_comment(function.about), head, *body, "}"])

    def declaration(self, name: str) -> str:
        return f"{super().declaration(name)}: any"

    def collection(self, name: Text) -> Text:
        return ["db.collection<any>(", name, ")"]

    def element(self, name: str, items: ast.expr) -> str:
        """What a document holds has no type, so its elements need one said."""
        while isinstance(items, ast.Subscript) and isinstance(items.slice, ast.Slice):
            items = items.value
        is_helper = isinstance(items, ast.Call) and isinstance(items.func, ast.Name)
        return self.name(name) + ("" if is_helper or self.kind(items) is list else ": any")

    def _is_awaited(self, node: ast.AST) -> bool:
        match node:
            case ast.Call(ast.Attribute(_, method)):
                return method in REQUESTS - CURSORS
            case ast.Call(ast.Name(name)):
                return self._helpers.get(camel_case(name), name == "list" or takes_session(node))
        return False

    def _waits(self, node: ast.AST) -> bool:
        return any(map(self._is_awaited, ast.walk(node)))

    def operand(self, node: ast.expr, least: int = TIGHTEST) -> Text:
        if least == TIGHTEST and self._is_awaited(node):
            return ["(", self.text(node), ")"]
        return super().operand(node, least)

    def text(self, node: ast.expr) -> Text:
        if isinstance(node, ast.Lambda) and self._waits(node):
            return ["async ", super().text(node)]
        return ["await ", super().text(node)] if self._is_awaited(node) else super().text(node)

    def mapped(self, element: ast.expr, loops: Sequence[ast.comprehension]) -> Text:
        if any(map(self._waits, [element, *loops[0].ifs, *loops[1:]])):
            raise Unprintable("TypeScript cannot wait for a request in a comprehension.")
        return super().mapped(element, loops)

    def applied(self, node: ast.Call, arguments: Sequence[Text]) -> Text:
        is_late = any(isinstance(one, ast.Lambda) and self._waits(one) for one in node.args)
        if is_late and not self._is_awaited(node):
            raise Unprintable(f"{ast.unparse(node.func)} would not wait for its requests.")
        if isinstance(node.func, ast.Name) and takes_session(node):
            return [self.text(node.func), Group("(", [*arguments, "session"], ")")]
        return super().applied(node, arguments)

    def request(self, node: ast.Call, method: str) -> Text:
        arguments, options = [self.text(argument) for argument in node.args], self.options(node)
        if method in ("find", "find_one") and arguments[1:]:
            options = {"projection": arguments.pop(), **options}
        if self._has_longs and method in STORED_ARGUMENT:
            # An upsert also stores what its filter names.
            for at in {STORED_ARGUMENT[method], *([0] if "upsert" in options else [])}:
                hugs = isinstance(node.args[at], ast.Dict | ast.List)
                arguments[at] = Group(
                    f"{self.name('_with_longs')}(", [arguments[at]], ")", hugs=hugs
                )
        elif method in STORED_ARGUMENT and _changes_an_array(
            node.args[at := STORED_ARGUMENT[method]]
        ):
            arguments[at] = [arguments[at], f" as {self.name('Document')}"]
        members: list[Text] = [[f"{name}: ", text] for name, text in options.items()]
        members += ["session"] if takes_session(node) else []
        return [
            self.text(node.func),
            Group("(", [*arguments, *([braces(members)] if members else [])], ")"),
        ]


def _changes_an_array(update: ast.expr) -> bool:
    """The driver's types refuse these operators on a collection of documents of any shape."""
    keys = update.keys if isinstance(update, ast.Dict) else []
    named = {key.value for key in keys if isinstance(key, ast.Constant)}
    return bool(named & {"$push", "$addToSet", "$pull", "$pullAll"})
