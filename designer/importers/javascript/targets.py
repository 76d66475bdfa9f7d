"""Gives a value to what stands left of `=`: a name, a member, or a pattern of these."""

from collections.abc import Callable

from tree_sitter import Node

from designer.importers.javascript.builtins import member
from designer.importers.javascript.scope import Scope
from designer.importers.javascript.syntax import Site, name_of, parts, text_of
from designer.importers.javascript.values import UNDEFINED, Object, Unknown, Value, as_text, either

Bind = Callable[[str, Value, Site], None]


def declaring(scope: Scope) -> Bind:
    return lambda name, value, _: scope.names.__setitem__(name, value)


def key_of(node: Node, scope: Scope) -> str | None:
    """The name in `a.name`, `a[name]`, `name: …` or `[name]: …`. None if it is not known."""
    if (index := node.child_by_field_name("index")) is not None:
        return as_text(scope.program.value(index, scope))
    found = (node.child_by_field_name(role) for role in ("key", "property", "name"))
    key = next((one for one in found if one is not None), None)
    if key is not None and key.type == "computed_property_name":
        return as_text(scope.program.value(parts(key)[0], scope))
    return None if key is None else name_of(key)


def assign(target: Node | None, value: Value, scope: Scope, bind: Bind) -> None:
    if target is not None and not scope.program.is_too_deep(site := scope.site(target)):
        with scope.program.deeper(site):
            _assign(target, value, scope, bind)


def _assign(target: Node, value: Value, scope: Scope, bind: Bind) -> None:
    site, program = scope.site(target), scope.program
    match target.type:
        case "identifier" | "shorthand_property_identifier_pattern":
            bind(text_of(target), value, site)
        case "member_expression" | "subscript_expression":
            owner = program.value(target.child_by_field_name("object"), scope)
            if isinstance(owner, Object):
                _set(owner, key_of(target, scope), value, site, program.doubt > owner.doubt)
        case "assignment_pattern" | "object_assignment_pattern":
            if value is UNDEFINED:
                value = program.value(target.child_by_field_name("right"), scope)
            assign(target.child_by_field_name("left"), value, scope, bind)
        case "object_pattern":
            _take_members(target, value, scope, bind)
        case "array_pattern":
            position = 0
            for one in target.children:
                if one.type == "rest_pattern":
                    rest = value[position:] if isinstance(value, list) else Unknown(site)
                    assign(parts(one)[0], rest, scope, bind)
                elif one.type == ",":
                    position += 1
                elif one.is_named:
                    assign(one, member(value, str(position), site, program), scope, bind)


def _set(owner: Object, key: str | None, value: Value, site: Site, is_doubtful: bool) -> None:
    if key is None or (is_doubtful and key not in owner):
        owner.gaps.append(site.statement())
    if key is not None:
        owner.put(key, either([owner.get(key, value), value], site) if is_doubtful else value, site)


def pattern_key(node: Node, scope: Scope) -> str | None:
    """The member that one part of `{a, b = 1, c: d}` takes."""
    if node.type == "pair_pattern":
        return key_of(node, scope)
    return text_of(node.child_by_field_name("left") or node)


def _take_members(pattern: Node, value: Value, scope: Scope, bind: Bind) -> None:
    taken: list[str] = []
    for one in parts(pattern):
        site = scope.site(one)
        if one.type == "rest_pattern":
            rest = Object(site, scope.program.doubt)
            rest.take(value, site)
            for name in taken:
                rest.pop(name, None)
            assign(parts(one)[0], rest, scope, bind)
            continue
        key = pattern_key(one, scope)
        taken.append(key or "")
        inner = Unknown(site) if key is None else member(value, key, site, scope.program)
        assign(one.child_by_field_name("value") or one, inner, scope, bind)
