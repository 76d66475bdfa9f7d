"""A view's map function, in ES5."""

import re

from designer.exports.javascript import member
from designer.exports.literals import string
from designer.targets.couchdb.exports.helpers import helpers_for
from designer.targets.couchdb.planning.matching import coded
from designer.targets.couchdb.views import PERIOD_LENGTHS, Guard, KeyPart, Trail, View, arrays_in

# Every object has these, so a document without them must be asked with care.
_INHERITED = re.compile(
    "__.*__|constructor|hasOwnProperty|isPrototypeOf|propertyIsEnumerable|to(Locale)?String"
    "|toSource|valueOf|(un)?watch|length"
)


def map_function(view: View) -> str:
    body = "\n".join(_Map(view).lines())
    return f"function (doc) {{\n{body}\n{helpers_for(body)}}}"


class _Map:
    def __init__(self, view: View) -> None:
        self._view = view
        self._lines: list[str] = []
        # The variable for each object that the function has come to.
        self._known: dict[Trail, str] = {(): "doc"}
        self._indexes: list[str] = []

    def lines(self) -> list[str]:
        view = self._view
        self._add(f"if ({member('doc', view.type_field)} !== {string(view.type)}) return;")
        self._enter(view.records)
        at, record = ", ".join(self._indexes), self._value(view.records)
        if view.records and not view.records[-1].many:
            self._add(f"if ({record} == null) return;")
        trails = [part.trail for part in view.key]
        trails += [guard.trail[: guard.none_below] for guard in view.guards]
        may_repeat = any(array not in self._known for one in trails for array in arrays_in(one))
        if may_repeat:
            self._add("var seen = {};")
        for guard in view.guards:
            self._enter(guard.trail[: guard.none_below])
            self._add(f"if ({self._fails(guard)}) return;")
        for part in view.key:
            self._enter(part.trail)
            if part.skips_missing and part.trail not in self._known:
                self._add(f"if ({self._value(part.trail)} == null) return;")
        key = f"[{', '.join(map(self._part, view.key))}]"
        if may_repeat:
            self._add(f"var key = {key};")
            self._add("if (seen[JSON.stringify(key)]) return;")
            self._add("seen[JSON.stringify(key)] = true;")
        # An _id at the top of a value would make CouchDB send that document instead.
        place = f"{{ at: [{at}], record: {record} }}" if view.records else "null"
        self._emit("key" if may_repeat else key, place)
        while self._indexes:
            self._indexes.pop()
            self._add("});")
        return self._lines

    def _add(self, line: str) -> None:
        self._lines.append("  " * (1 + len(self._indexes)) + line)

    def _enter(self, trail: Trail) -> None:
        """Goes through each array on the way that it is not in yet."""
        for array in arrays_in(trail):
            if array not in self._known:
                number, items = len(self._known), self._value(array)
                self._add(f"list({items}).forEach(function (item{number}, index{number}) {{")
                self._known[array] = f"item{number}"
                self._indexes.append(f"index{number}")
                self._add(f"if (item{number} == null) return;")

    def _value(self, trail: Trail) -> str:
        start = max(end for end in range(len(trail) + 1) if trail[:end] in self._known)
        return _reach(self._known[trail[:start]], trail[start:])

    def _part(self, part: KeyPart) -> str:
        value = self._value(part.trail)
        if part.coding == "length":
            value = f"list({value}).length"
        elif part.coding in PERIOD_LENGTHS:
            value = f"period({value}, {PERIOD_LENGTHS[part.coding]})"
        value = coded(value, part.coding)
        return f"backwards({value})" if part.backwards else value

    def _fails(self, guard: Guard) -> str:
        if guard.none_below is None:
            return f"!({_passes(guard, self._value(guard.trail))})"
        above, below = guard.trail[: guard.none_below], guard.trail[guard.none_below :]
        return _some(guard, self._value(above), below)

    def _emit(self, key: str, place: str) -> None:
        measure = self._view.measure
        if measure.kind == "rows":
            self._add(f"emit({key}, {place});")
            return
        self._add(f"var value = {self._value(measure.trail)};")
        if measure.kind == "range":
            self._add(f'if (typeof value === "number") emit({key}, value);')
            return
        values = {
            "present": "value == null ? [1, 0] : [1, 1]",
            "sum": 'typeof value === "number" ? [1, 1, value] : [1, 0, 0]',
            "exact sum": "value == null ? [1, 0, 0] : [1, 1].concat(partsOf(value))",
        }
        self._add(f"emit({key}, {values[measure.kind]});")


def _reach(owner: str, trail: Trail) -> str:
    names = [turn.name for turn in trail]
    if len(names) == 1 and owner.isidentifier() and not _INHERITED.fullmatch(names[0]):
        return member(owner, names[0])
    return f"at({owner}, {', '.join(map(string, names))})" if names else owner


def _some(guard: Guard, owner: str, below: Trail) -> str:
    """Whether any value down there passes."""
    array = next(arrays_in(below), None)
    if array is None:
        return _passes(guard, _reach(owner, below))
    inner = _some(guard, "one", below[len(array) :])
    return f"list({_reach(owner, array)}).some(function (one) {{ return one != null && {inner}; }})"


def _passes(guard: Guard, value: str) -> str:
    key, operands, present = coded(value, guard.coding), guard.operands, f"{value} != null"
    match guard.op:
        case "exists":
            return present
        case "eq":
            return f"{key} === {operands[0]}"
        case "in":
            return f"[{', '.join(operands)}].indexOf({key}) >= 0"
        case "prefix":
            return f"{present} && {key}.indexOf({operands[0]}) === 0"
    ends = (f"{key} {sign} {end}" for sign, end in zip((">=", "<"), operands, strict=True) if end)
    return " && ".join((present, *ends))
