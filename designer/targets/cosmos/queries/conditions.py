"""Conditions on stored properties, written as SQL or as Python."""

from collections.abc import Iterable, Sequence
from textwrap import indent
from typing import Literal, NamedTuple

from inflection import singularize

from designer.design.values import Path
from designer.exports.identifiers import identifier
from designer.exports.literals import string
from designer.layout.model import Collection
from designer.layout.names import unused
from designer.queries.source import call
from designer.targets.cosmos.limits import KEYWORDS
from designer.targets.cosmos.queries.source import CosmosBody, strings

# Every number, and every date or UUID as text, lies between these.
NUMBERS = ("-float_info.max", "float_info.max")
ASCII = ('""', '"~"')


class Compare(NamedTuple):
    """`values` are Python expressions; in a range, "None" is an end that is always open.

    `as_number`: both sides are numbers stored as text. `optional`: the value of an `eq` may be
    None, which matches nothing; or the property of a `range` may be missing. `escaped`: the
    property is an escaped id, and the values are not.
    """

    path: Path
    op: Literal["eq", "in", "in keys", "not in", "range", "missing", "other"]
    values: tuple[str, ...]
    as_number: bool = False
    optional: bool = False
    # What stands in for an open end of a range, where the type has such values.
    extremes: tuple[str, str] | None = None
    escaped: bool = False


class Some(NamedTuple):
    """One element of the array at `path`, or without `many` the object there, passes all.

    `or_itself`: the property is not always an array, and then has to pass as it is.
    """

    path: Path
    inner: tuple["Check", ...]
    many: bool = True
    or_itself: bool = False


class Owner(NamedTuple):
    """The object that the record is stored in passes all."""

    inner: tuple["Check", ...]


Check = Compare | Some | Owner


def is_approximate(check: Check) -> bool:
    """Whether SQL may let through more than passes, so that Python has to look again."""
    if isinstance(check, Compare):
        return check.as_number or check.escaped
    return any(map(is_approximate, check.inner))


def property_of(alias: str, path: Path) -> str:
    return alias + "".join(f"[{string(name)}]" for name in path)


def where(terms: Sequence[str]) -> list[str]:
    return [f"{'  AND' if at else 'WHERE'} {term}" for at, term in enumerate(terms)]


class Sql:
    """Writes the parts of one query, and gathers its parameters."""

    def __init__(self, container: Collection) -> None:
        self.parameters: dict[str, str] = {}
        # The computed properties that the query names.
        self.computed: dict[str, None] = {}
        # The parameter that holds a list of partition keys, if one does.
        self.keys = ""
        self._computed = {property_of("c", one.source): one.name for one in container.computed}
        self._aliases = set(KEYWORDS)

    def alias(self, path: Path) -> str:
        name = _ascii(singularize(path[-1]) if path else "", "element")
        return unused(f"{name}_" if name in KEYWORDS else name, self._aliases)

    def _parameter(self, value: str, label: str) -> str:
        known = next((name for name, one in self.parameters.items() if one == value), None)
        label = value if value.isidentifier() else label
        name = known or unused(f"@{_ascii(label, 'value')}", set(self.parameters))
        self.parameters[name] = value
        return name

    def top_level(self, path: Path) -> str:
        """A property of the item, stored or computed."""
        if path[0] in self._computed.values():
            self.computed[path[0]] = None
        return property_of("c", path)

    def _number(self, place: str) -> str:
        name = self._computed.get(place)
        return self.top_level((name,)) if name else f"StringToNumber({place})"

    def terms(self, alias: str, checks: Iterable[Check]) -> list[str]:
        """To be joined by AND."""
        return [term for check in checks for term in self._terms(alias, check)]

    def _terms(self, alias: str, check: Check) -> list[str]:
        assert not isinstance(check, Owner)
        place = property_of(alias, check.path)
        if isinstance(check, Compare):
            return self._comparison(place, check)
        if check.or_itself:
            itself = " AND ".join(self.terms(place, check.inner))
            return [f"(({itself}) OR {self._terms(alias, check._replace(or_itself=False))[0]})"]
        if not check.many:
            return self.terms(place, check.inner) or [f"IS_OBJECT({place})"]
        match check.inner:
            case ():
                return [f"ARRAY_LENGTH({place}) > 0"]
            case [Compare((), "eq", [value], False, False)] if check.path:
                return [f"ARRAY_CONTAINS({place}, {self._parameter(value, check.path[-1])})"]
        element = self.alias(check.path)
        clauses = [f"SELECT VALUE {element} FROM {element} IN {place}"]
        clauses += where(self.terms(element, check.inner))
        return ["EXISTS(\n" + indent("\n".join(clauses), "    ") + "\n)"]

    def _comparison(self, place: str, check: Compare) -> list[str]:
        label = check.path[-1] if check.path else "value"
        value = self._number(place) if check.as_number else place

        def parameter(expression: str, suffix: str = "") -> str:
            if check.as_number:
                return self._parameter(call("_double", expression), expression)
            return self._parameter(expression, label + suffix)

        if check.op == "missing":
            return [f"(NOT IS_DEFINED({place}) OR IS_NULL({place}))"]
        first = check.values[0]
        if check.op == "other":
            return [f"{value} != {parameter(first)}"]
        if check.op == "in keys":
            # Only a list that is written out sends a query to just those partitions.
            self.keys = self._parameter(first, "keys")
            return [f"{value} IN ({self.keys})"]
        if check.op == "not in":
            return [f"NOT ARRAY_CONTAINS({self._parameter(first, 'leaving')}, {value})"]
        if check.op == "in" or (check.op == "eq" and check.optional):
            values = first if check.op == "in" else call("_listed", first)
            return [f"ARRAY_CONTAINS({parameter(values, 's')}, {value})"]
        if check.op == "eq":
            return [f"{value} = {first if _is_constant(first) else parameter(first)}"]
        may_lack = check.optional and check.extremes is None
        terms = [f"IS_DEFINED({place})", f"NOT IS_NULL({place})"] if may_lack else []
        for side, sign in enumerate((">=", "<=" if check.as_number else "<")):
            end = check.values[side]
            if end == "None":
                continue
            if end.isdigit():
                terms.append(f"{value} {sign} {end}")
            elif check.extremes is None:
                terms.append(f"(IS_NULL({parameter(end)}) OR {value} {sign} {parameter(end)})")
            else:
                given = call("_double", end) if check.as_number else end
                bound = self._parameter(call("_or", given, check.extremes[side]), end)
                terms.append(f"{value} {sign} {bound}")
        if check.escaped:
            return [f'(CONTAINS({place}, "~") OR ({" AND ".join(terms)}))']
        return terms


def _ascii(label: str, otherwise: str) -> str:
    name = identifier(label, "snake_case")
    return name if label and name.isascii() else otherwise


def _is_constant(expression: str) -> bool:
    return expression[0] == expression[-1] == '"' and expression.count('"') == 2


def value_at(record: str, path: Path) -> str:
    if len(path) > 1:
        return call("_get", record, strings(path))
    return f"{record}.get({string(path[0])})" if path else record


def in_python(f: CosmosBody, record: str, checks: Sequence[Check]) -> str:
    return " and ".join(_in_python(f, record, check) for check in checks) or "True"


def _in_python(f: CosmosBody, record: str, check: Check) -> str:
    if isinstance(check, Owner):
        return in_python(f, f"{record}.owner", check.inner)
    value = value_at(record, check.path)
    if isinstance(check, Some):
        if not check.inner:
            return f"{call('_listed', value)} != []"
        with f.temporary():
            element = f.name(singularize(check.path[-1]) if check.path else "element")
            passes = in_python(f, element, check.inner)
        return f"any({passes} for {element} in {call('_listed', value)} if {element} is not None)"
    values = check.values
    if check.as_number:
        value = call("_number", value)
        values = tuple(
            call("_convert", one, "_number") if check.op == "in" else call("_number", one)
            for one in values
        )
    if check.escaped:
        value = call("_from_id", value)
    if check.op == "range":
        return call("_within", value, *values)
    return f"{value} {'==' if check.op == 'eq' else check.op} {values[0]}"
