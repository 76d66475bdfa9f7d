"""Finds the calls on collections in a script, and the data that stands apart from them."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import accumulate
from typing import Any, NamedTuple

from designer import limits
from designer.errors import InputError
from designer.importers.documents.shell import CONSTRUCTORS, construct
from designer.importers.javascript.data import NotKnown, Unfolder
from designer.importers.javascript.program import Library, Program
from designer.importers.javascript.syntax import Code, Site, text_of
from designer.importers.javascript.values import Function, Object, Unknown, Value, argument
from designer.importers.report import SourcePlace
from designer.importers.sources import Window, unfenced

_USE = re.compile(r"^([ \t]*+(?:\w*+> *)?)use +([\w-]+)", re.M)
_SHOW = re.compile(r"^[ \t]*+show +\w+", re.M)
_DATABASES = ("getSiblingDB", "getDB", "db")
_COLLECTIONS = ("getCollection", "collection", "createCollection")
_SETTINGS = {"validator", "options", "indexes"}
_ANYTHING = re.compile("")
_SCHEMA = "$jsonSchema"


class Handle(NamedTuple):
    """A database, or with a `collection`, one of its collections."""

    database: str = ""
    collection: str = ""


class ScriptCall(NamedTuple):
    """`arguments` is None if only running the script would tell them."""

    on: Handle
    method: str
    arguments: list[Any] | None
    place: SourcePlace


class Loose(NamedTuple):
    """Data that is no argument of a wanted call."""

    on: Handle
    value: Any
    place: SourcePlace


def calls_in(
    window: Window, methods: frozenset[str], starts: dict[int, int]
) -> list[ScriptCall | Loose]:
    """`starts` is filled with where the line of each object begins, by the object's id()."""
    text = _SHOW.sub("", _USE.sub(r'\1use("\2");', unfenced(window.text)))
    code = _parsed(window.name, text)
    shell = _Shell(methods)
    for node in code.faults():
        site = Site(code, node)
        if _SCHEMA in text_of(site.statement().node):
            raise site.refusal()
    program = Program(shell)
    program.read(code)
    program.explore(_ANYTHING, {code.name}, with_helpers=False)
    found = list(shell.found())
    lines = [0, *accumulate(len(line) + 1 for line in window.text.split("\n"))]
    starts |= {
        key: lines[site.node.start_point[0]] for key, (_, site) in shell.unfolder.sites.items()
    }
    for node in code.faults():
        site = Site(code, node).statement()
        if lost := next(
            (name for name in sorted(methods) if f".{name}(" in text_of(site.node)), None
        ):
            found.append(ScriptCall(Handle(), lost, None, site.place))
    return found


def _parsed(name: str, text: str) -> Code:
    """A piece of a script may be some values, or the members of an object."""
    bare = text.rstrip().rstrip(";")
    values = re.sub(r"(?<=[}\]])(?=[ \t]*\n[{\[])", ",", bare)
    is_piece = re.match(r"""(?:\s|//.*+|/\*[\s\S]*?\*/)*+(?:[{\[]|["']?[\w$]+["']?\s*:)""", text)
    for whole in (f"[{values}\n]", f"({{{bare}\n}})") if is_piece else ():
        if not (code := Code(name, whole)).root.has_error:
            return code
    return Code(name, text)


class _Shell(Library):
    def __init__(self, methods: frozenset[str]) -> None:
        self.methods, self.unfolder = methods, Unfolder()
        self._database = ""
        self._events: list[ScriptCall | tuple[Handle, Object]] = []
        self._inside: dict[int, Value] = {}  # what is part of other data, or of a call

    def is_left_alone(self, function: Function, given: list[Value]) -> bool:
        """A migration's `down` undoes it. A function that is given all that a collection should
        have, as in Nestwise's own setup.js, only works out how to get there."""
        wanted = argument(given, 1)
        if isinstance(wanted, Object) and wanted.keys() & {"options", "indexes"}:
            return self._take_as_collection(given, Handle(self._database))
        return function.name == "down"

    def reads_arguments(self, method: str) -> bool:
        return not (method in self.methods and method.startswith("insert"))

    def made(self, value: Object) -> None:
        self._events.append((Handle(self._database), value))

    def call(self, callee: Unknown, given: list[Value], site: Site) -> Value:
        first, name = argument(given, 0), callee.name
        if name == "use" and callee.owner is None and isinstance(first, str):
            self._database = first
        elif name in CONSTRUCTORS and name != "RegExp":
            with suppress(NotKnown):
                made = Object(site)
                made.update(construct(name, self.unfolder.data(given, site)))
                return made
        elif name in self.methods and callee.owner:
            on = self._handle(callee.owner) or Handle()
            try:
                arguments = self.unfolder.data(given, site)
            except NotKnown:
                arguments = None
                self._take_as_collection(given, on)
            else:
                self._mark(given)
            self._events.append(ScriptCall(on, name, arguments, site.place))
        else:
            self._take_as_collection(given, Handle(self._database))
        return NotImplemented

    def _take_as_collection(self, given: list[Value], on: Handle) -> bool:
        """As in `setUp("riders", {validator: …})`."""
        name, wanted = argument(given, 0), argument(given, 1)
        if not (isinstance(name, str) and isinstance(wanted, Object) and wanted.keys() & _SETTINGS):
            return False
        named = Object(wanted.site)
        named.take(wanted, wanted.site)
        named["name"], self._inside[id(wanted)] = name, wanted
        self._events.append((on, named))
        return True

    def _handle(self, value: Unknown) -> Handle | None:
        """Follows `db.riders`, `db["riders"]` or `db.getCollection("riders")`."""
        steps = [value]
        while (owner := steps[-1].owner) is not None and len(steps) < limits.JSON_NESTING:
            steps.append(owner)
        handle: Handle | None = Handle(self._database if steps[-1].name == "db" else "")
        before = Handle()
        for above, step in zip(steps[::-1], steps[-2::-1], strict=False):
            name = argument(step.arguments or [], 0)
            if step.arguments is None:
                before = handle or Handle()
                is_named = handle is not None and step.name not in ("", "collection")
                within = ".".join(filter(None, (before.collection, step.name)))
                handle = Handle() if step.name == "db" else None
                handle = handle or (before._replace(collection=within) if is_named else None)
            elif above.name in _COLLECTIONS:
                handle = before._replace(collection=name) if isinstance(name, str) else None
            else:
                handle = Handle(name if above.name in _DATABASES and isinstance(name, str) else "")
        return handle

    def _mark(self, value: Value) -> None:
        """All that is within it."""
        pending = [value]
        for one in pending:
            for inner in one.values() if isinstance(one, Object) else one:
                if isinstance(inner, Object | list) and id(inner) not in self._inside:
                    self._inside[id(inner)] = inner
                    pending.append(inner)

    def found(self) -> Iterator[ScriptCall | Loose]:
        for event in self._events:
            if not isinstance(event, ScriptCall):
                self._mark(event[1])
        for event in self._events:
            if isinstance(event, ScriptCall):
                yield event
            elif id(event[1]) not in self._inside:
                on, value = event
                lost: list[Site] = []
                yield Loose(on, self._known_part(value, value.site, lost, 0), value.site.place)
                yield from (ScriptCall(Handle(), _SCHEMA, None, site.place) for site in lost)

    def _known_part(self, value: Value, site: Site, lost: list[Site], depth: int) -> Any:
        """What is around a schema need not be known, but a schema that is written out must be."""
        with suppress(NotKnown):
            return self.unfolder.data(value, site)
        if depth > limits.FIELD_NESTING or not isinstance(value, Object | list):
            return None
        if isinstance(value, list):
            return [self._known_part(one, site, lost, depth + 1) for one in value]
        if _SCHEMA in value and self._is_lost(value[_SCHEMA], value.site_of(_SCHEMA)):
            lost.append(value.site_of(_SCHEMA))
            return None
        return {
            key: self._known_part(one, value.site_of(key), lost, depth + 1)
            for key, one in value.items()
            if key != "indexes"  # of which one that is half known could be too strict
        }

    def _is_lost(self, schema: Value, site: Site) -> bool:
        try:
            self.unfolder.data(schema, site)
        except NotKnown as unknown:
            if not (isinstance(schema, Object) and _is_written_out(schema, site)):
                return True
            problem = f"only running the script would tell what {unknown.site.excerpt} is"
            raise InputError(f"{unknown.site.place}: {problem}.") from None
        return False


def _is_written_out(schema: Object, use: Site) -> bool:
    """Where it is used or in a variable of the file, as opposed to put together by a function."""
    return (
        schema.site.node.parent == use.node or schema.site.statement().node.parent == use.code.root
    )
