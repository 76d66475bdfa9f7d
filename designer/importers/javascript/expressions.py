"""The value of each kind of expression."""

from collections.abc import Callable

from tree_sitter import Node

from designer.importers.javascript import operators
from designer.importers.javascript.builtins import items_of, member
from designer.importers.javascript.classes import members
from designer.importers.javascript.scope import Scope
from designer.importers.javascript.syntax import name_of, parts, text_of, unescaped
from designer.importers.javascript.targets import assign, key_of
from designer.importers.javascript.values import (
    UNDEFINED,
    Class,
    Function,
    Object,
    Pattern,
    Symbolic,
    Unknown,
    Value,
    as_text,
    either,
    tidy,
    truth,
)

_ACCESS = ("member_expression", "subscript_expression")


def _of(node: Node, name: str, scope: Scope) -> Value:
    return scope.program.value(node.child_by_field_name(name), scope)


def _name(node: Node, scope: Scope) -> Value:
    return scope.get(text_of(node), scope.site(node))


def _number(node: Node, scope: Scope) -> Value:
    text = text_of(node).removesuffix("n")
    try:
        return int(text, 0) if len(text) < 20 else tidy(float(text))
    except ValueError:
        try:
            return tidy(float(text))
        except ValueError:
            return Unknown(scope.site(node))


def _template(node: Node, scope: Scope) -> Value:
    pieces = [
        as_text(_last(one, scope)) if one.type == "template_substitution" else text_of(one)
        for one in parts(node)
    ]
    if None in pieces:
        return Unknown(scope.site(node))
    return "".join(
        unescaped(piece or "") if one.type == "escape_sequence" else piece or ""
        for one, piece in zip(parts(node), pieces, strict=True)
    )


def _first(node: Node, scope: Scope) -> Value:
    return scope.program.value(next(iter(parts(node)), None), scope)


def _last(node: Node, scope: Scope) -> Value:
    return [UNDEFINED, *(scope.program.value(one, scope) for one in parts(node))][-1]


def listed(node: Node | None, scope: Scope) -> list[Value]:
    """The items of a list, or the arguments of a call."""
    items: list[Value] = []
    for one in parts(node):
        if one.type == "spread_element":
            items += items_of(_first(one, scope), scope.site(one))
        else:
            items.append(scope.program.value(one, scope))
    return items


def _object(node: Node, scope: Scope) -> Value:
    made = Object(scope.site(node), scope.program.doubt)
    for one in parts(node):
        site = scope.site(one)
        if one.type == "spread_element":
            made.take(_first(one, scope), site)
        elif one.type == "shorthand_property_identifier":
            made.put(text_of(one), _name(one, scope), site)
        elif (key := key_of(one, scope)) is None:
            made.gaps.append(site)
        else:
            value = _of(one, "value", scope) if one.type == "pair" else _function(one, scope)
            made.put(key, named(value, key), site)
    scope.program.library.made(made)
    return made


def named(value: Value, name: str) -> Value:
    """A function or a class without a name takes that of what first holds it."""
    if isinstance(value, Function | Class) and not value.name:
        value.name = name
    return value


def _function(node: Node, scope: Scope) -> Value:
    made = Function(scope.site(node), scope, name_of(node.child_by_field_name("name")))
    scope.program.definitions.setdefault(made.site, made)
    return made


def _class(node: Node, scope: Scope) -> Value:
    made = Class(scope.site(node), scope, text_of(node.child_by_field_name("name")))
    scope.program.definitions.setdefault(made.site, made)
    for one in members(made):
        if one.node.type == "method_definition":
            _function(one.node, scope)
    return made


def _member_of(owner: Value, node: Node, scope: Scope) -> Value:
    site, key = scope.site(node), key_of(node, scope)
    if key is None:
        return owner.member("", site) if isinstance(owner, Unknown) else Unknown(site)
    return member(owner, key, site, scope.program)


def _access(node: Node, scope: Scope) -> Value:
    owner = node.child_by_field_name("object")
    value = scope.program.value(owner, scope)
    # The grammar takes `path as Schema.Types.Array` for a member of `path as Schema.Types`.
    while owner is not None and owner.type == "member_expression":
        owner = owner.child_by_field_name("object")
    is_of_type = owner is not None and owner.type in ("as_expression", "satisfies_expression")
    return value if is_of_type else _member_of(value, node, scope)


def _call(node: Node, scope: Scope) -> Value:
    target = node.child_by_field_name("function") or node.child_by_field_name("constructor")
    # The grammar takes `await f<T>()` for a call of `await f`.
    while target is not None and target.type in ("await_expression", "non_null_expression"):
        target = parts(target)[0]
    site, owner = scope.site(node), UNDEFINED
    if target is not None and target.type in _ACCESS:
        callee = _member_of(owner := _of(target, "object", scope), target, scope)
        name = text_of(target.child_by_field_name("property"))
    else:
        callee = scope.program.value(target, scope)
        name = callee.name if isinstance(callee, Unknown) else ""
    is_read = scope.program.library.reads_arguments(name)
    given = listed(node.child_by_field_name("arguments"), scope) if is_read else []
    if given and isinstance(given[0], Symbolic) and not isinstance(callee, Function):
        return given[0].given_to(name, owner, site)
    return scope.program.call(callee, given, site, owner)


def _binary(node: Node, scope: Scope) -> Value:
    sign, site = text_of(node.child_by_field_name("operator")), scope.site(node)
    if node.type == "augmented_assignment_expression":
        sign = sign[:-1]
    left = _of(node, "left", scope)
    if sign not in ("&&", "||", "??"):
        return operators.binary(sign, left, _of(node, "right", scope), site)
    if (is_true := truth(left)) is None:
        with scope.program.doubting():
            right = _of(node, "right", scope)
        is_symbolic = isinstance(left, Symbolic)
        return left.operate(sign, right, site) if is_symbolic else either([left, right], site)
    goes_on = {"&&": is_true, "||": not is_true, "??": left is None or left is UNDEFINED}
    return _of(node, "right", scope) if goes_on[sign] else left


def _unary(node: Node, scope: Scope) -> Value:
    sign, operand = text_of(node.child_by_field_name("operator")), parts(node)[-1]
    if sign == "delete" and operand.type in _ACCESS:
        owner, key = _of(operand, "object", scope), key_of(operand, scope)
        if isinstance(owner, Object) and key is not None and scope.program.doubt <= owner.doubt:
            owner.pop(key, None)
        elif isinstance(owner, Object):
            owner.gaps.append(scope.site(node))
        return True
    return operators.unary(sign, scope.program.value(operand, scope), scope.site(node))


def _ternary(node: Node, scope: Scope) -> Value:
    branches = ("consequence", "alternative")
    if (is_true := truth(_of(node, "condition", scope))) is not None:
        return _of(node, branches[not is_true], scope)
    with scope.program.doubting():
        return either([_of(node, branch, scope) for branch in branches], scope.site(node))


def _assignment(node: Node, scope: Scope) -> Value:
    target = node.child_by_field_name("left")
    is_plain = node.type == "assignment_expression"
    value = _of(node, "right", scope) if is_plain else _binary(node, scope)
    assign(target, named(value, text_of(target).rpartition(".")[2]), scope, scope.set)
    return value


def _update(node: Node, scope: Scope) -> Value:
    old, sign = _of(node, "argument", scope), text_of(node.child_by_field_name("operator"))
    new = operators.binary(sign[0], old, 1, scope.site(node))
    assign(node.child_by_field_name("argument"), new, scope, scope.set)
    return new if text_of(node).startswith(sign) else old


def _pattern(node: Node, scope: Scope) -> Value:
    return Pattern(*(text_of(node.child_by_field_name(part)) for part in ("pattern", "flags")))


FUNCTIONS = (
    "arrow_function", "function_expression", "function_declaration", "method_definition",
    "generator_function", "generator_function_declaration",
)  # fmt: skip
CLASSES = ("class", "class_declaration", "abstract_class_declaration")
_SAME_VALUE = (
    "as_expression", "satisfies_expression", "non_null_expression", "await_expression",
    "instantiation_expression", "decorator",
)  # fmt: skip
EXPRESSIONS: dict[str, Callable[[Node, Scope], Value]] = {
    "identifier": _name,
    "this": _name,
    "undefined": _name,
    "number": _number,
    "string": lambda node, _: name_of(node),
    "template_string": _template,
    "regex": _pattern,
    "true": lambda *_: True,
    "false": lambda *_: False,
    "null": lambda *_: None,
    "array": listed,
    "object": _object,
    "call_expression": _call,
    "new_expression": _call,
    "binary_expression": _binary,
    "unary_expression": _unary,
    "ternary_expression": _ternary,
    "assignment_expression": _assignment,
    "augmented_assignment_expression": _assignment,
    "update_expression": _update,
    **dict.fromkeys(_ACCESS, _access),
    **dict.fromkeys(("parenthesized_expression", "sequence_expression", "type_assertion"), _last),
    **dict.fromkeys(_SAME_VALUE, _first),
    **dict.fromkeys(FUNCTIONS, _function),
    **dict.fromkeys(CLASSES, _class),
}
