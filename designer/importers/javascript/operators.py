"""What operators make of known values."""

import operator
from collections.abc import Callable

from designer.importers.javascript.syntax import Site
from designer.importers.javascript.values import (
    UNDEFINED,
    Class,
    Function,
    Native,
    Object,
    Symbolic,
    Unknown,
    Value,
    as_text,
    is_number,
    is_plain,
    is_same,
    tidy,
    truth,
)

_ARITHMETIC: dict[str, Callable[[float, float], float]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv,
    "**": operator.pow,
}  # fmt: skip
_ORDER = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}


def binary(sign: str, left: Value, right: Value, site: Site) -> Value:
    if isinstance(left, Symbolic):
        return left.operate(sign, right, site)
    if isinstance(right, Symbolic):
        return right.operate(_MIRRORED.get(sign, sign), left, site)
    if isinstance(left, Unknown) or isinstance(right, Unknown):
        return Unknown(site)
    if sign in ("===", "!==", "==", "!="):
        both_absent = all(one is None or one is UNDEFINED for one in (left, right))
        return (is_same(left, right) or (both_absent and len(sign) == 2)) == (sign[0] == "=")
    if sign == "in" and isinstance(right, Object) and not right.gaps:
        return as_text(left) in right
    if is_number(left) and is_number(right):
        return _of_numbers(sign, left, right, site)
    if sign == "+" and is_plain(left) and is_plain(right) and str in (type(left), type(right)):
        return f"{as_text(left)}{as_text(right)}"
    return Unknown(site)


def _of_numbers(sign: str, left: float, right: float, site: Site) -> Value:
    if sign in _ORDER:
        return _ORDER[sign](left, right)
    try:
        return tidy(_ARITHMETIC[sign](float(left), float(right)))
    except (KeyError, ArithmeticError, TypeError):
        return Unknown(site)


def unary(sign: str, value: Value, site: Site) -> Value:
    if sign == "void":
        return UNDEFINED
    if sign == "!" and (known := truth(value)) is not None:
        return not known
    if sign in ("-", "+") and is_number(value):
        return -value if sign == "-" else value
    if sign == "typeof" and not isinstance(value, Unknown | Symbolic):
        return _type_of(value)
    return Unknown(site)


def _type_of(value: Value) -> str:
    if isinstance(value, Function | Class | Native):
        return "function"
    names = {str: "string", bool: "boolean", int: "number", float: "number"}
    return "undefined" if value is UNDEFINED else names.get(type(value), "object")
