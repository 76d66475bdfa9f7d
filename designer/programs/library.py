"""Picks from files of helpers the definitions and imports that generated code uses."""

import ast
import builtins
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from sys import stdlib_module_names
from typing import Any, NamedTuple

from pygments.lexers.javascript import TypeScriptLexer
from pygments.token import Comment, String, is_token_subtype

from designer.caching import cached_property
from designer.programs.lines import Breaker, Group, fits
from designer.programs.tree import names_in


class Definition(NamedTuple):
    """A method that is picked apart from its class has a name such as "writes.commit"."""

    name: str
    source: str
    uses: frozenset[str]


@dataclass(frozen=True)
class Library:
    """`imports`: the module of each imported name; empty for a module that is imported whole."""

    definitions: Mapping[str, Definition]
    imports: Mapping[str, str]

    @cached_property
    def names(self) -> frozenset[str]:
        """What it defines, imports or takes from Python. Nothing may redefine these."""
        used = self.reached(self.definitions)
        return frozenset({*self.definitions, *self.imports, *used.intersection(dir(builtins))})

    def pick(self, mentioned: Iterable[str]) -> list[Definition]:
        """Those that are mentioned and those that they use, in the order of their files."""
        reached = self.reached(mentioned)
        return [one for name, one in self.definitions.items() if name in reached]

    def reached(self, mentioned: Iterable[str]) -> set[str]:
        found, fresh = set[str](), set(mentioned)
        while fresh:
            found |= fresh
            known = (self.definitions[name] for name in fresh if name in self.definitions)
            fresh = {name for one in known for name in one.uses} - found
        return found

    def imported(self, mentioned: Iterable[str]) -> dict[str, list[str]]:
        """By module, with constants first, then classes, then functions."""
        modules = defaultdict(list)
        used = self.reached(mentioned) & self.imports.keys()
        for name in sorted(used, key=lambda n: (not n.isupper(), n.islower(), n.lower())):
            modules[self.imports[name]].append(name)
        return dict(sorted(modules.items()))


def python_library(
    *sources: str, imports: Mapping[str, str] = {}, split: Mapping[str, str] = {}
) -> Library:
    """`imports`: more than the files' own. `split`: classes of which only the methods in use are
    wanted, each with the name of the variables that hold one.
    """
    definitions, imports = {}, dict(imports)
    for source in sources:
        lines, start = source.splitlines(), 0
        for node in ast.parse(source).body:
            if isinstance(node, ast.Import):
                imports |= {alias.name: "" for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and node.module:
                if not node.module.startswith("designer."):
                    imports |= {alias.name: node.module for alias in node.names}
            else:
                # Each takes the comment above it along.
                for name, end, uses in _pieces(node, split):
                    text, start = "\n".join(lines[start:end]).strip("\n"), end or start
                    definitions[name] = Definition(name, text, frozenset(uses))
            start = node.end_lineno or start
    return Library(definitions, imports)


def _pieces(
    node: ast.stmt, split: Mapping[str, str]
) -> Iterator[tuple[str, int | None, Iterable[str]]]:
    match node:
        case ast.ClassDef(name) if name in split:
            for method in node.body:
                if isinstance(method, ast.FunctionDef):
                    uses = [used.replace("self.", f"{split[name]}.") for used in names_in(method)]
                    label = name if method.name == "__init__" else f"{split[name]}.{method.name}"
                    yield label, method.end_lineno, uses
        case (
            ast.ClassDef(name)
            | ast.FunctionDef(name)
            | ast.Assign([ast.Name(name)])
            | ast.AnnAssign(ast.Name(name))
        ):
            yield name, node.end_lineno, names_in(node)


def python_imports(library: Library, mentioned: Iterable[str]) -> str:
    """The standard library's, then the others."""
    sections: tuple[list[str], list[str]] = [], []
    for module, names in library.imported(mentioned).items():
        if not module:
            for name in names:
                sections[name not in stdlib_module_names].append(f"import {name}")
            continue
        line = Breaker("    ").line(Group(f"from {module} import (", names, ")"))
        bare = f"from {module} import {', '.join(names)}"
        section = sections[module.partition(".")[0] not in stdlib_module_names]
        section.append(bare if fits(bare) else line)
    return "\n\n".join("\n".join(section) for section in sections if section)


def python_definitions(definitions: Iterable[Definition]) -> str:
    """Their source, each led by the blank lines that belong before it."""
    return "".join(("\n\n" if "." in one.name else "\n\n\n") + one.source for one in definitions)


def script_library(source: str, imports: Mapping[str, str] = {}) -> Library:
    """Of JavaScript or TypeScript, in which a blank line parts one definition from the next."""
    definitions = {}
    for text in re.split(r"\n\n+(?=\S)", source.strip()):
        declared = re.search(r"^(?:\w+ )*(?:function|const|var|type) (\w+)", text, re.M)
        if declared:
            code = (
                word for kind, word in TypeScriptLexer().get_tokens(text) if not _is_prose(kind)
            )
            uses = frozenset(re.findall(r"\w+", " ".join(code)))
            definitions[declared[1]] = Definition(declared[1], text, uses)
    return Library(definitions, imports)


def _is_prose(kind: Any) -> bool:
    return is_token_subtype(kind, Comment) or is_token_subtype(kind, String)
