"""Picks from the files of runtime/ the definitions, methods and imports that some code uses."""

import ast
import builtins
import re
from collections import defaultdict
from importlib.resources import files
from typing import NamedTuple

from designer.caching import cached_property
from designer.targets.cosmos.queries.wrapping import STRING

_FILES = ("values.py", "reading.py", "pending.py", "writing.py")
_PROSE = re.compile(rf'(?s:""".*?""")|{STRING}|#[^\n]*')


def names_in(source: str) -> set[str]:
    """Its identifiers. A method called on `writes` or `self` is given with its dot."""
    code = _PROSE.sub("", source)
    methods = re.findall(r"\b(?:writes|self)(\.\w+)", code)
    return {*re.findall(r"(?<![.\w])\w+", code), *methods}


class Definition(NamedTuple):
    """`name` starts with a dot for a method of _Writes, which is wanted apart from its class."""

    name: str
    source: str


class Library:
    @cached_property
    def _parsed(self) -> tuple[list[Definition], dict[str, str]]:
        # Operations use this one themselves.
        definitions, imports = [], {"float_info": "sys"}
        for file in _FILES:
            text = (files(__package__) / "runtime" / file).read_text(encoding="utf-8")
            lines, end = text.splitlines(), 0
            for node in ast.parse(text).body:
                if isinstance(node, ast.Import):
                    imports[node.names[0].name] = ""
                elif isinstance(node, ast.ImportFrom):
                    if node.module and not node.module.startswith("designer."):
                        imports |= {alias.name: node.module for alias in node.names}
                elif isinstance(node, ast.Assign | ast.FunctionDef | ast.ClassDef):
                    definitions += _split(node, lines, end)
                end = node.end_lineno or end
        return definitions, imports

    @cached_property
    def names(self) -> frozenset[str]:
        """What the library defines, imports or takes from Python. Nothing may redefine these."""
        definitions, imports = self._parsed
        used = {name for one in definitions for name in names_in(one.source)}
        return frozenset({*(one.name for one in definitions), *imports, *(used & _BUILTINS)})

    def needed(self, source: str) -> list[Definition]:
        definitions, _ = self._parsed
        wanted, found = names_in(source), set[Definition]()
        while new := {one for one in definitions if one.name in wanted} - found:
            found |= new
            wanted = wanted.union(*(names_in(one.source) for one in new))
        return [one for one in definitions if one in found]

    def imports(self, source: str) -> str:
        _, imports = self._parsed
        modules = defaultdict(list)
        for name in sorted(names_in(source) & set(imports), key=lambda n: (not n.isupper(), n)):
            modules[imports[name]].append(name)
        standard = [f"import {name}" for name in modules.pop("", ())]
        azure: list[str] = []
        for module, names in sorted(modules.items()):
            line = f"from {module} import {', '.join(names)}"
            if len(line) > 100:
                line = f"from {module} import (\n" + "".join(f"    {n},\n" for n in names) + ")"
            (azure if module.startswith("azure") else standard).append(line)
        return "\n\n".join("\n".join(group) for group in (standard, azure) if group)


def _split(
    node: ast.Assign | ast.FunctionDef | ast.ClassDef, lines: list[str], start: int
) -> list[Definition]:
    """Each definition takes the comment above it along."""
    name = ast.unparse(node.targets[0]) if isinstance(node, ast.Assign) else node.name
    ends = [(name, node.end_lineno)]
    if isinstance(node, ast.ClassDef) and name == "_Writes":
        methods = [one for one in node.body if isinstance(one, ast.FunctionDef)]
        ends = [(name if m.name == "__init__" else f".{m.name}", m.end_lineno) for m in methods]
    definitions = []
    for label, end in ends:
        definitions.append(Definition(label, "\n".join(lines[start:end]).strip("\n")))
        start = end or start
    return definitions


_BUILTINS = frozenset(dir(builtins))
LIBRARY = Library()
