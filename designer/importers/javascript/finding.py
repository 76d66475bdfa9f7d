"""Finds the file that an import means, as Node, TypeScript and bundlers do."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Any

from designer.caching import cached_property
from designer.importers.documents.reader import next_value
from designer.importers.documents.shell import Malformed, read_value

_ENDINGS = ("", ".ts", ".js", ".mts", ".mjs", ".cts", ".cjs", "/index.ts", "/index.js", ".json")
_SETTINGS = re.compile(r"[tj]sconfig(?:\.base)?\.json")
# What projects commonly call their own root, in settings that may not be at hand.
_USUAL_ROOT = re.compile(r"(?:[@~#$]/|~|#|(?=src/))(.+)")
_BUILT = re.compile(r"\A(?:\./)?(?:dist|build|lib|out)/|\.[cm]?js\Z")


class Finder:
    """`loose` files were chosen one by one, and so may have lost their folders."""

    def __init__(self, names: Iterable[str], loose: Iterable[str], text: Callable[[str], str]):
        self._names = {_plain(name): name for name in names}
        self._loose = {posixpath.basename(_plain(name)): name for name in loose}
        self._text = text
        self._settings: dict[str, list[str]] = {}
        self._contents: dict[str, dict[str, Any]] = {}
        for path, name in self._names.items():
            if _SETTINGS.fullmatch(posixpath.basename(path)):
                self._settings.setdefault(posixpath.dirname(path), []).append(name)

    def find(self, source: str, importer: str) -> str | None:
        folder = posixpath.dirname(_plain(importer))
        own = _USUAL_ROOT.fullmatch(source)
        if source.startswith("."):
            paths: Iterable[str] = [posixpath.join(folder, source)]
        else:
            aliased = self._aliased(source, folder, own[1] if own else None)
            paths = chain(aliased, self._in_workspace(source, folder))
        found = (self._names.get(one) for path in paths for one in _spellings(_plain(path)))
        if (name := next(filter(None, found), None)) or not (own or source.startswith(".")):
            return name
        loose = map(self._loose.get, _spellings(posixpath.basename(source)))
        return next((name for name in loose if name and name != importer), None)

    def _aliased(self, source: str, folder: str, below_root: str | None) -> Iterator[str]:
        while True:
            for name in self._settings.get(folder, ()):
                if isinstance(options := self._json(name).get("compilerOptions"), dict):
                    yield from (posixpath.join(folder, one) for one in _mapped(source, options))
            if below_root:
                yield from (posixpath.join(folder, inner, below_root) for inner in ("src", ""))
            if folder == (folder := posixpath.dirname(folder)):
                return

    def _in_workspace(self, source: str, folder: str) -> Iterator[str]:
        """In another package of a monorepo, whose sources stand for what it builds."""
        *steps, inner = f"{source}/".split("/", 2 if source.startswith("@") else 1)
        if (package := "/".join(steps)) == "mongoose" or package not in self._packages:
            return
        root = posixpath.dirname(_plain(self._packages[package]))
        if root and not f"{folder}/".startswith(f"{root}/"):
            entry = inner.rstrip("/") or str(self._json(self._packages[package]).get("main", ""))
            for one in (entry, f"src/{_BUILT.sub('', entry)}", *(() if inner else ("src", ""))):
                yield posixpath.join(root, one)

    @cached_property
    def _packages(self) -> dict[str, str]:
        """Each package.json, by the name that it states."""
        files = (one for path, one in self._names.items() if path.endswith("/package.json"))
        return {str(self._json(one).get("name")): one for one in files}

    def _json(self, name: str) -> dict[str, Any]:
        if name not in self._contents:
            try:
                text = self._text(name)
                content = read_value(text, next_value(text))[0]
            except (Malformed, LookupError):
                content = {}
            self._contents[name] = content if isinstance(content, dict) else {}
        return self._contents[name]


def _plain(path: str) -> str:
    return posixpath.normpath(path.replace("\\", "/"))


def _spellings(path: str) -> Iterator[str]:
    """TypeScript imports "a.ts" as "a.js"."""
    yield re.sub(r"\.([mc]?)js$", r".\1ts", path)
    yield from (path + ending for ending in _ENDINGS)


def _mapped(source: str, options: dict[str, Any]) -> Iterator[str]:
    base, paths = str(options.get("baseUrl", "")), options.get("paths")
    for pattern, targets in paths.items() if isinstance(paths, dict) else ():
        start, star, end = pattern.partition("*")
        if source.startswith(start) and source.endswith(end) if star else source == pattern:
            inner = source[len(start) : len(source) - len(end)]
            for target in targets if isinstance(targets, list) else ():
                yield posixpath.join(base, str(target).replace("*", inner))
    if base and source != "mongoose":
        yield posixpath.join(base, source)
