"""The members of values, and those of the language's functions that schemas are built with."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from designer.importers.javascript.classes import static_member
from designer.importers.javascript.syntax import Site
from designer.importers.javascript.values import (
    UNDEFINED,
    Class,
    Function,
    Host,
    Native,
    Object,
    Pattern,
    Symbolic,
    Unknown,
    Value,
    argument,
    as_text,
    is_number,
    is_plain,
    is_same,
    truth,
)

if TYPE_CHECKING:
    from designer.importers.javascript.program import Program

_NUMBERS = {"MAX_SAFE_INTEGER": 2**53 - 1, "MIN_SAFE_INTEGER": 1 - 2**53}
_OF_TEXTS: dict[str, Callable[[str], str]] = {
    "toLowerCase": str.lower, "toUpperCase": str.upper, "trim": str.strip, "toString": str,
}  # fmt: skip
_CHANGING = ("push", "unshift", "pop", "shift", "splice")
_MERGING = ("assign", "extend", "merge")  # lodash's too


def member(owner: Value, name: str, site: Site, program: "Program") -> Value:
    match owner:
        case Unknown():
            is_constant = owner.name == "Number" and name in _NUMBERS
            return _NUMBERS[name] if is_constant else owner.member(name, site)
        case Object():
            return owner.get(name, Unknown(site, name) if owner.gaps else UNDEFINED)
        case Host() | Symbolic():
            return owner.get(name, site)
        case Class():
            return static_member(owner, name, site)
        case Function() if name == "name":
            return owner.name
        case Pattern() if name == "source":
            return owner.source
        case list() | str() if name.isdecimal() or name == "length":
            if isinstance(owner, list) and any(map(_is_of_any_length, owner)):
                return Unknown(site)
            return len(owner) if name == "length" else argument(list(owner), int(name[:9]))
        case list():
            return Native(lambda given, call: _of_list(owner, name, given, call, program))
        case str() if name in _OF_TEXTS:
            return Native(lambda *_: _OF_TEXTS[name](owner))
        case str() if name == "split":
            return Native(lambda given, call: _split(owner, argument(given, 0), call))
    return UNDEFINED if owner is None or owner is UNDEFINED else Unknown(site, name)


def some_items(site: Site) -> Unknown:
    """Stands in a list for any number of items."""
    return Unknown(site, "...")


def _is_of_any_length(item: Value) -> bool:
    return isinstance(item, Unknown) and item.name == "..."


def items_of(value: Value, site: Site) -> list[Value]:
    return list(value) if isinstance(value, list) else [some_items(site)]


def _split(text: str, separator: Value, site: Site) -> Value:
    return text.split(separator) if separator and isinstance(separator, str) else Unknown(site)


def _of_list(
    items: list[Value], name: str, given: list[Value], site: Site, program: "Program"
) -> Value:
    first = argument(given, 0)
    program.spend(len(items), site)
    if name in _CHANGING:
        items += given if name == "push" and not program.doubt else [some_items(site)]
    elif name == "concat":
        return items + [one for more in given for one in (more if type(more) is list else [more])]
    elif name in ("sort", "reverse"):
        return items  # a schema's rules are the same in any order
    elif name in ("map", "forEach", "filter", "reduce"):
        return _each(items, name, given, site, program)
    elif not all(map(is_plain, items)):
        pass
    elif name == "slice" and all(type(end) is int for end in given):
        return items[slice(*[*given, None, None][:2])]
    elif name == "includes" and is_plain(first):
        return any(is_same(first, item) for item in items)
    elif name == "join" and isinstance(glue := "," if first is UNDEFINED else first, str):
        texts = [as_text(item) or "" for item in items]
        program.spend(sum(map(len, texts)) + len(glue) * len(texts), site)
        return glue.join(texts)
    return Unknown(site)


def _each(
    items: list[Value], name: str, given: list[Value], site: Site, program: "Program"
) -> Value:
    function, total = argument(given, 0), argument(given, 1)
    results: list[Value] = []
    for position, item in enumerate(list(items)):
        before = [total] if name == "reduce" else []
        with program.doubting(_is_of_any_length(item)):
            result = total = program.call(function, [*before, item, position], site)
        if _is_of_any_length(item) or (name == "filter" and truth(result) is None):
            results.append(some_items(site))
        elif name != "filter" or truth(result):
            results.append(item if name == "filter" else result)
    return total if name == "reduce" else results


def call_builtin(callee: Unknown, given: list[Value], site: Site, program: "Program") -> Value:
    """NotImplemented if it is none of them, or not with these arguments."""
    first, second = argument(given, 0), argument(given, 1)
    is_lodash = callee.module.startswith(("lodash", "underscore"))
    name = callee.name if is_lodash or callee.is_named("Object", callee.name) else ""
    if name in ("freeze", "seal", "cloneDeep") or callee.is_named("Promise", "resolve"):
        return first
    if name in _MERGING and isinstance(first, Object):
        for other in given[1:]:
            first.take(Unknown(site) if program.doubt > first.doubt else other, site)
        return first
    if name in ("keys", "values", "entries") and isinstance(first, Object):
        listed = {"keys": first, "values": first.values(), "entries": map(list, first.items())}
        return [*listed[name], *map(some_items, first.gaps)]
    if name == "fromEntries" and isinstance(first, list):
        return _from_entries(first, site, program)
    if callee.is_named("Array", "isArray") and not isinstance(first, Unknown):
        return isinstance(first, list)
    if callee.is_named("Array", "from") and isinstance(first, list) and len(given) == 1:
        return list(first)
    if callee.owner is None and callee.name == "RegExp" and isinstance(first, str):
        return Pattern(first, second if isinstance(second, str) else "")
    if callee.owner is None and callee.name in ("Number", "BigInt") and is_number(first):
        return first
    if callee.name == "forEach" and isinstance(first, Function):
        return _each([some_items(site)], "forEach", given, site, program)
    # What compilers wrap around an import.
    if callee.name in ("__importDefault", "__importStar", "_interopRequireDefault"):
        return first
    return NotImplemented


def _from_entries(entries: list[Value], site: Site, program: "Program") -> Object:
    made = Object(site, program.doubt)
    for entry in entries:
        if isinstance(entry, list) and (key := as_text(argument(entry, 0))) is not None:
            made.put(key, argument(entry, 1), site)
        else:
            made.gaps.append(site)
    return made
