"""What a file imports and exports, as an ES module or as CommonJS."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from tree_sitter import Node

from designer.importers.javascript.builtins import member
from designer.importers.javascript.scope import Lazy, Scope
from designer.importers.javascript.statements import Leave, follow
from designer.importers.javascript.syntax import Code, Site, name_of, parts, text_of
from designer.importers.javascript.values import UNDEFINED, Native, Object, Unknown, Value, argument

if TYPE_CHECKING:
    from designer.importers.javascript.program import Program

_DECLARED_NAMES = ("identifier", "type_identifier", "shorthand_property_identifier_pattern")


class Module:
    def __init__(self, program: "Program", code: Code) -> None:
        self.program, self.code = program, code
        self.scope = scope = Scope(program, code)
        self._site = site = scope.site(code.root)
        self._exports: dict[str, Callable[[], Value]] = {}
        self._stars: list[str] = []
        self._is_searching = False
        # A file may export under a condition, as one does that also serves browsers.
        self._common = Object(site, float("inf"))
        self._common["exports"] = Object(site, float("inf"))
        scope.names |= {"module": self._common, "exports": self._common["exports"]}
        scope.names["require"] = Native(self._require)

    def read(self) -> None:
        statements = parts(self.code.root)
        for node in statements:
            if node.type == "import_statement":
                self._list_imports(node)
            elif node.type == "export_statement":
                self._list_exports(node)
        if self._exports:  # as Babel leaves it
            self.scope.names["exports"] = Lazy(self._whole)
        with suppress(Leave):
            follow(statements, self.scope)

    def _require(self, given: list[Value], site: Site) -> Value:
        source = argument(given, 0)
        return self._imported(source, "*", site) if isinstance(source, str) else Unknown(site)

    def _imported(self, source: str, name: str, site: Site) -> Value:
        """`name` is "*" for all of it."""
        module = self.program.imported(source, self.code.name)
        if module is None:
            whole = Unknown(site, source.rpartition("/")[2], module=source)
            return whole if name in ("*", "default") else whole.member(name, site)
        with self.program.deeper(site):
            found = module._whole() if name == "*" else module._export(name)
        return Unknown(site, name, module=source) if found is UNDEFINED else found

    def _whole(self) -> Value:
        if not (self._exports or self._stars):
            return self._common["exports"]
        whole = Object(self._site)
        for star in self._searched():
            whole.take(self._imported(star, "*", self._site), self._site)
        whole.update({name: self._export(name) for name in self._exports})
        return whole

    def _searched(self) -> Iterator[str]:
        """The files whose exports it passes on, which may in turn pass on its own."""
        if not self._is_searching:
            self._is_searching = True
            try:
                yield from self._stars
            finally:
                self._is_searching = False

    def _export(self, name: str) -> Value:
        if name in self._exports:
            return self.program.once((self, name), self._exports[name], self._site)
        for star in self._searched():
            module = self.program.imported(star, self.code.name)
            with self.program.deeper(self._site):
                if module is not None and (found := module._export(name)) is not UNDEFINED:
                    return found
        common = self._common["exports"]
        if name == "default" and not (isinstance(common, Object) and name in common):
            return UNDEFINED if self._exports or self._stars else common
        return member(common, name, self._site, self.program)

    def _from(self, source: str, name: str, node: Node) -> Callable[[], Value]:
        return lambda: self._imported(source, name, self.scope.site(node))

    def _own(self, name: str) -> Callable[[], Value]:
        return lambda: self.scope.get(name, self._site)

    def _list_imports(self, node: Node) -> None:
        source = name_of(node.child_by_field_name("source"))
        pending = parts(node)
        for one in pending:
            if one.type in ("import_clause", "named_imports"):
                pending += parts(one)
            elif one.type == "identifier":
                self.scope.names[text_of(one)] = Lazy(self._from(source, "default", one))
            elif one.type in ("namespace_import", "import_require_clause"):
                source = source or name_of(one.child_by_field_name("source"))
                self.scope.names[text_of(parts(one)[0])] = Lazy(self._from(source, "*", one))
            elif one.type == "import_specifier":
                name, alias = _renaming(one)
                self.scope.names[alias] = Lazy(self._from(source, name, one))

    def _list_exports(self, node: Node) -> None:
        source = name_of(node.child_by_field_name("source"))
        kinds = {one.type: one for one in node.children}
        declared = list(_declared(node.child_by_field_name("declaration")))
        if "default" in kinds:
            self._exports["default"] = self._own(declared[0] if declared else "default")
        elif "*" in kinds:
            self._stars.append(source)
        elif "namespace_export" in kinds:
            name = name_of(parts(kinds["namespace_export"])[0])
            self._exports[name] = self._from(source, "*", node)
        else:
            self._exports |= {name: self._own(name) for name in declared}
        for one in parts(kinds.get("export_clause")):
            name, alias = _renaming(one)
            self._exports[alias] = self._from(source, name, one) if source else self._own(name)


def _renaming(specifier: Node) -> tuple[str, str]:
    name = name_of(specifier.child_by_field_name("name"))
    return name, name_of(specifier.child_by_field_name("alias")) or name


def _declared(node: Node | None) -> Iterator[str]:
    pending = [] if node is None else [node]
    for one in pending:
        if one.type in _DECLARED_NAMES:
            yield text_of(one)
        elif inner := one.child_by_field_name("name") or one.child_by_field_name("value"):
            pending.append(inner)
        else:
            pending += parts(one)
