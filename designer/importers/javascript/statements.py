"""Follows statements for what they declare.

Where a condition is not known both ways are followed, "in doubt", and what they change becomes
unknown. A loop of unknown length is followed once in that way, so every walk ends.
"""

from collections.abc import Callable, Iterable
from contextlib import suppress

from tree_sitter import Node

from designer.importers.javascript.builtins import items_of, member, some_items
from designer.importers.javascript.expressions import CLASSES, FUNCTIONS, named
from designer.importers.javascript.scope import Lazy, Scope
from designer.importers.javascript.syntax import name_of, parts, text_of
from designer.importers.javascript.targets import assign, declaring, pattern_key
from designer.importers.javascript.values import (
    UNDEFINED,
    Function,
    Object,
    TypeAlias,
    Unknown,
    Value,
    argument,
    either,
    is_number,
    is_same,
    truth,
)

_LONGEST_COUNTED_LOOP = 200


class Leave(Exception):
    """Nothing after this statement is reached."""


class _Return(Leave):
    pass


class _Break(Leave):
    pass


class _Continue(Leave):
    pass


def follow(statements: Iterable[Node], scope: Scope) -> None:
    """Functions and classes are there from the start, as files that import each other need."""
    statements = list(statements)
    for node in statements:
        node = node.child_by_field_name("declaration") or node
        if node.type == "type_alias_declaration":
            alias = TypeAlias(scope.site(parts(node)[-1]), scope)
            scope.names.setdefault(text_of(node.child_by_field_name("name")), alias)
        elif node.type in FUNCTIONS or node.type in CLASSES:
            scope.names[text_of(node.child_by_field_name("name"))] = scope.program.value(
                node, scope
            )
    for node in statements:
        step(node, scope)


def step(node: Node | None, scope: Scope) -> None:
    if node is None or node.type not in _STATEMENTS:
        return
    if not scope.program.is_too_deep(site := scope.site(node)):
        with scope.program.deeper(site):
            _STATEMENTS[node.type](node, scope)


def result(function: Function, given: list[Value] | None, this: Value) -> Value:
    """Without `given`, the function's parameters are unknown."""
    node, above = function.site.node, function.scope
    scope = Scope(above.program, above.code, above)
    if node.type != "arrow_function":
        scope.names["this"] = Unknown(function.site, "this") if this is UNDEFINED else this
    single = node.child_by_field_name("parameter")
    for at, one in enumerate([single] if single else parts(node.child_by_field_name("parameters"))):
        target = one.child_by_field_name("pattern") or one
        if given is None:
            value: Value = Unknown(scope.site(one), text_of(target))
        else:
            value = given[at:] if target.type == "rest_pattern" else argument(given, at)
        if value is UNDEFINED:
            value = _of(one, "value", scope)
        target = parts(target)[0] if target.type == "rest_pattern" else target
        assign(target, value, scope, declaring(scope))
    body = node.child_by_field_name("body")
    if body is None or body.type != "statement_block":
        return scope.program.value(body, scope)
    with suppress(Leave):
        follow(parts(body), scope)
        scope.returns.append(UNDEFINED)
    return either(scope.returns or [Unknown(function.site)], function.site)


def _of(node: Node, name: str, scope: Scope) -> Value:
    return scope.program.value(node.child_by_field_name(name), scope)


def _leaves_in_doubt(statements: Iterable[Node | None], scope: Scope) -> bool:
    with scope.program.doubting():
        try:
            follow(filter(None, statements), scope.block())
        except Leave:
            return True
    return False


def _declaration(node: Node, scope: Scope) -> None:
    holder = scope.whole if node.type == "variable_declaration" else scope
    for one in parts(node):
        target, value = one.child_by_field_name("name"), one.child_by_field_name("value")
        if target is not None and not (value and _requires(target, value, holder)):
            made = named(scope.program.value(value, scope), text_of(target))
            scope.program.library.declared(text_of(target), made, is_global=holder.above is None)
            assign(target, made, scope, declaring(holder))


def _requires(target: Node, value: Node, scope: Scope) -> bool:
    """Most of what a file requires has nothing to do with its schemas, so it waits until used."""
    if text_of(value.child_by_field_name("function")) != "require":
        return False
    program = scope.program
    if target.type == "identifier":
        scope.names[text_of(target)] = Lazy(lambda: program.value(value, scope))
        return True
    if any(one.type != "shorthand_property_identifier_pattern" for one in parts(target)):
        return False

    def lazy(name: str) -> Lazy:
        return Lazy(lambda: member(program.value(value, scope), name, scope.site(value), program))

    scope.names |= {text_of(one): lazy(pattern_key(one, scope) or "") for one in parts(target)}
    return True


def _enum(node: Node, scope: Scope) -> None:
    made, inner = Object(scope.site(node), scope.program.doubt), scope.block()
    scope.names[text_of(node.child_by_field_name("name"))] = made
    value: Value = -1
    for one in parts(node.child_by_field_name("body")):
        if one.type == "enum_assignment":
            value = _of(one, "value", inner)
        else:
            value = value + 1 if is_number(value) else Unknown(scope.site(one))
        name = name_of(one.child_by_field_name("name") or one)
        made.put(name, value, scope.site(one))
        inner.names[name] = value


def _namespace(node: Node, scope: Scope) -> None:
    made, inner = Object(site := scope.site(node), scope.program.doubt), scope.block()
    follow(parts(node.child_by_field_name("body")), inner)
    for name in list(inner.names):
        made.put(name, inner.get(name, site), site)
    scope.names[text_of(node.child_by_field_name("name"))] = made


def _expression(node: Node, scope: Scope) -> None:
    for one in parts(node):
        if one.type == "internal_module":
            _namespace(one, scope)
        else:
            scope.program.value(one, scope)


def _export(node: Node, scope: Scope) -> None:
    """`modules.py` has already listed the names."""
    step(node.child_by_field_name("declaration"), scope)
    if (value := node.child_by_field_name("value")) is not None:
        scope.names["default"] = scope.program.value(value, scope)
    elif any(one.type == "=" for one in node.children):
        module = scope.get("module", scope.site(node))
        if isinstance(module, Object):
            module["exports"] = scope.program.value(parts(node)[-1], scope)


def _if(node: Node, scope: Scope) -> None:
    otherwise = parts(node.child_by_field_name("alternative"))
    branches = [node.child_by_field_name("consequence"), otherwise[0] if otherwise else None]
    if (is_true := truth(_of(node, "condition", scope))) is not None:
        step(branches[not is_true], scope)
    elif [_leaves_in_doubt([branch], scope) for branch in branches] == [True, True]:
        raise _Return


def _switch(node: Node, scope: Scope) -> None:
    value, cases = _of(node, "value", scope), parts(node.child_by_field_name("body"))
    labels = {case: _of(case, "value", scope) for case in cases if case.type == "switch_case"}
    bodies = [case.children_by_field_name("body") for case in cases]
    if any(isinstance(one, Unknown) for one in (value, *labels.values())):
        for body in bodies:
            _leaves_in_doubt(body, scope)
        return
    fitting = [case for case, label in labels.items() if is_same(label, value)]
    fitting += [case for case in cases if case not in labels]
    with suppress(_Break):
        for body in bodies[cases.index(fitting[0]) :] if fitting else ():
            follow(body, scope)


def _try(node: Node, scope: Scope) -> None:
    handler = node.child_by_field_name("handler")
    try:
        step(node.child_by_field_name("body"), scope)
    finally:
        _leaves_in_doubt([handler and handler.child_by_field_name("body")], scope)
        for block in parts(node.child_by_field_name("finalizer")):
            step(block, scope)


def _for_each(node: Node, scope: Scope) -> None:
    over, site = _of(node, "right", scope), scope.site(node)
    if text_of(node.child_by_field_name("operator")) == "in":
        over = [*over, *map(some_items, over.gaps)] if isinstance(over, Object) else UNDEFINED
    with suppress(_Break):
        for item in items_of(over, site):
            inner, body = scope.block(), node.child_by_field_name("body")
            assign(node.child_by_field_name("left"), item, inner, declaring(inner))
            if isinstance(item, Unknown) and item.name == "...":
                _leaves_in_doubt([body], inner)
            else:
                with suppress(_Continue):
                    step(body, inner)


def _loop(node: Node, scope: Scope) -> None:
    inner, body = scope.block(), node.child_by_field_name("body")
    start = node.child_by_field_name("initializer")
    step(start, inner)
    with suppress(_Break):
        for _ in range(_LONGEST_COUNTED_LOOP if start else 0):
            if (goes_on := truth(_of(node, "condition", inner))) is None:
                break
            if not goes_on:
                return
            with suppress(_Continue):
                step(body, inner)
            _of(node, "increment", inner)
        with inner.program.doubting():
            _of(node, "increment", inner)
        _leaves_in_doubt([body], inner)


def _leave(node: Node, scope: Scope) -> None:
    if node.type == "return_statement":
        scope.whole.returns.append(scope.program.value(next(iter(parts(node)), None), scope))
    raise {"break_statement": _Break, "continue_statement": _Continue}.get(node.type, _Return)


_LEAVING = ("return_statement", "throw_statement", "break_statement", "continue_statement")
_STATEMENTS: dict[str, Callable[[Node, Scope], None]] = {
    "expression_statement": _expression,
    "lexical_declaration": _declaration,
    "variable_declaration": _declaration,
    "enum_declaration": _enum,
    "internal_module": _namespace,
    "export_statement": _export,
    "statement_block": lambda node, scope: follow(parts(node), scope.block()),
    "if_statement": _if,
    "switch_statement": _switch,
    "try_statement": _try,
    "for_in_statement": _for_each,
    **dict.fromkeys(("for_statement", "while_statement", "do_statement"), _loop),
    **dict.fromkeys(_LEAVING, _leave),
}
