"""The files of one application, each read once, within a limit on the work."""

import re
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import Protocol

from tree_sitter import Node

from designer import limits, stopping
from designer.errors import InputError
from designer.importers.javascript import classes
from designer.importers.javascript.builtins import call_builtin
from designer.importers.javascript.expressions import EXPRESSIONS
from designer.importers.javascript.modules import Module
from designer.importers.javascript.scope import Scope
from designer.importers.javascript.statements import result
from designer.importers.javascript.syntax import Code, Site, text_of
from designer.importers.javascript.values import (
    UNDEFINED,
    Class,
    Function,
    Native,
    Object,
    Unknown,
    Value,
)

# Each level takes several of Python's frames.
_DEEPEST = 120
_DEEPEST_IMPORT = 70
_STEPS_BETWEEN_CHECKS = 10_000


class Files(Protocol):
    def find(self, source: str, importer: str) -> str | None:
        """The file that an import's text means; None for a package."""

    def code(self, name: str) -> Code: ...


class Library:
    """Knows what some functions from outside the files do, and watches what the code makes."""

    def call(self, callee: Unknown, given: list[Value], site: Site) -> Value:
        """NotImplemented if it does not know that one."""
        return NotImplemented

    def made(self, value: Object) -> None:
        pass

    def declared(self, name: str, value: Value, *, is_global: bool) -> None:
        pass

    def too_deep(self, site: Site) -> None:
        """That code is passed over."""

    def is_left_alone(self, function: Function, given: list[Value]) -> bool:
        return False

    def reads_arguments(self, method: str) -> bool:
        return True


class Program:
    """`doubt` counts the conditions of unknown outcome around the code that is being read."""

    def __init__(self, library: Library, files: Files | None = None) -> None:
        self.library, self._files = library, files
        self.doubt = 0
        self.definitions: dict[Site, Function | Class] = {}
        self._modules: dict[str, Module] = {}
        self._called: set[Site] = set()
        self._under_way: list[Hashable] = []
        self._depth = 0
        self._steps_left = limits.IMPORT_CODE_STEPS
        self._next_check = self._steps_left

    def read(self, code: Code) -> Module:
        if code.name not in self._modules:
            self._steps_left += code.root.descendant_count + code.root.end_byte // 8
            self._next_check = self._steps_left
            doubt, self.doubt = self.doubt, 0
            self._modules[code.name] = Module(self, code)
            self._modules[code.name].read()
            self.doubt = doubt
        return self._modules[code.name]

    def imported(self, source: str, importer: str) -> Module | None:
        if self._files is None or (name := self._files.find(source, importer)) is None:
            return None
        site = Site(code := self._files.code(name), code.root)
        if self.is_too_deep(site, _DEEPEST if name in self._modules else _DEEPEST_IMPORT):
            return None
        with self.deeper(site):
            return self.read(code)

    def explore(self, wanted: re.Pattern[str], names: set[str], *, with_helpers: bool) -> None:
        """Reads the functions and decorators that a framework would call, in those files and if
        their text has what is wanted. A helper is one that its own file calls by name."""

        def is_wanted(site: Site) -> bool:
            return site.code.name in names and bool(wanted.search(text_of(site.node)))

        seen: set[Site] = set()
        while fresh := [one for one in self.definitions.values() if one.site not in seen]:
            seen |= {one.site for one in fresh}
            for one in sorted(fresh, key=_is_helper):
                if isinstance(one, Class):
                    for node in classes.decorators(one):
                        if is_wanted(one.scope.site(node)):
                            self.value(node, one.scope)
                    continue
                is_due = one.site not in self._called and (with_helpers or not _is_helper(one))
                if is_due and is_wanted(one.site):
                    self._enter(one, None, UNDEFINED)

    def value(self, node: Node | None, scope: Scope) -> Value:
        if node is None:
            return UNDEFINED
        site = scope.site(node)
        if node.type not in EXPRESSIONS or self.is_too_deep(site):
            return Unknown(site)
        with self.deeper(site):
            value = EXPRESSIONS[node.type](node, scope)
        # Whatever is made of other values may double in size with each step.
        if isinstance(value, str | list | Object) and node.type != "identifier":
            self.spend(len(value) // 8, site)
        return value

    def call(self, callee: Value, given: list[Value], site: Site, this: Value = UNDEFINED) -> Value:
        if isinstance(callee, Function):
            return self._enter(callee, given, this)
        if isinstance(callee, Native):
            return callee.call(given, site)
        if not isinstance(callee, Unknown):
            return Unknown(site)
        found = self.library.call(callee, given, site)
        if found is NotImplemented:
            found = call_builtin(callee, given, site, self)
        return Unknown(site, "", callee, given, callee.module) if found is NotImplemented else found

    def _enter(self, function: Function, given: list[Value] | None, this: Value) -> Value:
        if self.library.is_left_alone(function, given or []):
            return Unknown(function.site)
        self._called.add(function.site)
        return self.once(function.site, lambda: result(function, given, this), function.site)

    def once(self, key: Hashable, work: Callable[[], Value], site: Site) -> Value:
        """What depends on itself is unknown."""
        if key in self._under_way:
            return Unknown(site)
        self._under_way.append(key)
        try:
            return work()
        finally:
            self._under_way.pop()

    def is_too_deep(self, site: Site, deepest: int = _DEEPEST) -> bool:
        if self._depth >= deepest:
            self.library.too_deep(site)
        return self._depth >= deepest

    @contextmanager
    def deeper(self, site: Site) -> Iterator[None]:
        self.spend(1, site)
        self._depth += 1
        try:
            yield
        finally:
            self._depth -= 1

    @contextmanager
    def doubting(self, is_doubtful: bool = True) -> Iterator[None]:
        self.doubt += is_doubtful
        try:
            yield
        finally:
            self.doubt -= is_doubtful

    def spend(self, steps: int, site: Site) -> None:
        self._steps_left -= steps
        if self._steps_left < 0:
            raise InputError(
                f"{site.place}: working out this code takes more than "
                f"{limits.IMPORT_CODE_STEPS:,} steps. Import fewer files, or write its values out."
            )
        if self._steps_left < self._next_check:
            self._next_check = self._steps_left - _STEPS_BETWEEN_CHECKS
            stopping.check()


def _is_helper(one: Function | Class) -> bool:
    return one.name in one.site.code.called_names
