"""What an expression may stand for. Null, flags, numbers, texts and lists are Python's own."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from enum import Enum
from typing import TYPE_CHECKING, Any, NamedTuple

from designer.importers.javascript.syntax import Site

if TYPE_CHECKING:
    from designer.importers.javascript.scope import Scope

Value = Any


class _Undefined(Enum):
    UNDEFINED = "undefined"

    def __bool__(self) -> bool:
        return False


UNDEFINED = _Undefined.UNDEFINED


@dataclass(frozen=True, eq=False, repr=False)
class Unknown:
    """A value that only running would tell.

    It is the member `name` of `owner`; or, with `arguments`, what calling `owner` gives; or a name
    by itself. `module` is where the first of these was imported from.
    """

    site: Site
    name: str = ""
    owner: "Unknown | None" = None
    arguments: list[Value] | None = None
    module: str = ""

    def member(self, name: str, site: Site) -> "Unknown":
        return Unknown(site, name, self, module=self.module)

    def is_named(self, owner: str, *names: str) -> bool:
        return self.owner is not None and self.owner.name == owner and self.name in names


class Object(dict[str, Value]):
    """`sites`: where each member was written. `gaps`: what may have added members unseen."""

    def __init__(self, site: Site, doubt: float = 0) -> None:
        super().__init__()
        self.site, self.doubt = site, doubt
        self.sites: dict[str, Site] = {}
        self.gaps: list[Site] = []

    def put(self, key: str, value: Value, site: Site) -> None:
        self[key], self.sites[key] = value, site

    def take(self, other: Value, site: Site) -> None:
        """As `...other` does."""
        if isinstance(other, Object):
            self.update(other)
            self.sites |= other.sites
            self.gaps = list(dict.fromkeys(self.gaps + other.gaps))
        elif isinstance(other, Unknown | Host):
            self.gaps.append(site)

    def site_of(self, key: str) -> Site:
        return self.sites.get(key, self.site)


class Pattern(NamedTuple):
    source: str
    flags: str

    @property
    def inline(self) -> str:
        """/a/gi → (?i)a."""
        flags = "".join(flag for flag in self.flags if flag in "ims")
        return f"(?{flags}){self.source}" if flags else self.source


@dataclass(eq=False, repr=False)
class Function:
    site: Site
    scope: "Scope"
    name: str = ""


@dataclass(eq=False, repr=False)
class Class:
    site: Site
    scope: "Scope"
    name: str = ""
    statics: dict[str, Value] = field(default_factory=dict)


class TypeAlias(NamedTuple):
    """`type Role = "admin" | "user"`. The site is what follows the sign."""

    site: Site
    scope: "Scope"


class Native(NamedTuple):
    """A function of the language or of a library, as far as it is known here."""

    call: Callable[[list[Value], Site], Value]


class Host:
    """An object of a library, such as a schema, which notes what is done to it."""

    def get(self, name: str, site: Site) -> Value:
        return Unknown(site, name)


class Symbolic:
    """Stands for any value, to find out what a function asks of it."""

    truth: bool | None = None

    def get(self, name: str, site: Site) -> Value:
        return Unknown(site, name)

    def operate(self, operator: str, other: Value, site: Site) -> Value:
        """`self operator other`."""
        return Unknown(site)

    def given_to(self, function: str, owner: Value, site: Site) -> Value:
        """`owner.function(self)`."""
        return Unknown(site)


def truth(value: Value) -> bool | None:
    """None if it is not known."""
    if isinstance(value, Unknown):
        return None
    if isinstance(value, Symbolic):
        return value.truth
    return isinstance(value, list | Object) or (bool(value) and value == value)


def is_number(value: Value) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def is_plain(value: Value) -> bool:
    return value is None or value is UNDEFINED or isinstance(value, str | int | float)


def is_same(one: Value, other: Value) -> bool:
    """As `===` has it."""
    alike = is_plain(one) and is_plain(other) and isinstance(one, bool) == isinstance(other, bool)
    return bool(one == other) if alike else one is other


def tidy(number: float) -> float:
    """JavaScript has one kind of number, and writes the whole ones without a fraction."""
    return (
        int(number) if math.isfinite(number) and number % 1 == 0 and abs(number) < 2**63 else number
    )


def as_text(value: Value) -> str | None:
    if isinstance(value, bool) or value is None or value is UNDEFINED:
        return {True: "true", False: "false", None: "null", UNDEFINED: "undefined"}[value]
    return str(value) if is_plain(value) else None


def either(values: Iterable[Value], site: Site) -> Value:
    """One of these, but it is not known which.

    Where just one is a library's object, the others only look that up, as in
    `mongoose.models.User || mongoose.model("User", schema)`.
    """
    first, *rest = every = list(values)
    if all(is_same(first, other) for other in rest):
        return first
    known = [one for one in every if truth(one)]
    if known and isinstance(known[0], Host) and all(one is known[0] for one in known):
        return known[0]
    return Unknown(site)


def argument(arguments: list[Value], position: int) -> Value:
    return arguments[position] if position < len(arguments) else UNDEFINED
