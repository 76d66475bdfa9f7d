"""The names that a piece of code can see."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from tree_sitter import Node

from designer.importers.javascript.syntax import Code, Site
from designer.importers.javascript.values import UNDEFINED, Unknown, Value, either

if TYPE_CHECKING:
    from designer.importers.javascript.program import Program

_CONSTANTS = {"undefined": UNDEFINED, "Infinity": float("inf"), "NaN": float("nan")}


class Lazy(NamedTuple):
    """An import, which is followed only if it is used."""

    get: Callable[[], Value]


class Scope:
    """`whole` is the function or file that a block belongs to, and gathers what it may return."""

    def __init__(self, program: "Program", code: Code, above: "Scope | None" = None) -> None:
        self.program, self.code, self.above = program, code, above
        self.names: dict[str, Value] = {}
        self.doubt = program.doubt
        self.whole = self
        self.returns: list[Value] = []

    def block(self) -> "Scope":
        inner = Scope(self.program, self.code, self)
        inner.whole = self.whole
        return inner

    def site(self, node: Node) -> Site:
        return Site(self.code, node)

    def _holder(self, name: str) -> "Scope":
        scope = self
        while name not in scope.names and scope.above is not None:
            scope = scope.above
        return scope

    def get(self, name: str, site: Site) -> Value:
        names = self._holder(name).names
        if name not in names:
            return _CONSTANTS[name] if name in _CONSTANTS else Unknown(site, name)
        return names[name].get() if isinstance(names[name], Lazy) else names[name]

    def set(self, name: str, value: Value, site: Site) -> None:
        holder = self._holder(name)
        if self.program.doubt > holder.doubt:
            value = either([self.get(name, site), value], site)
        holder.names[name] = value
