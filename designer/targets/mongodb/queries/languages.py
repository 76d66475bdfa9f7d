"""How each language's file is put together: its headings, types, helpers and imports."""

import ast
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import Literal

from designer.design.fields import Field, walk
from designer.design.values import FieldType
from designer.exports import javascript, python
from designer.exports.forms import Forms
from designer.layout.model import Layout
from designer.programs import python_types
from designer.programs.building import Function
from designer.programs.javascript import MongoshPrinter, braces
from designer.programs.library import (
    Library,
    python_definitions,
    python_imports,
    python_library,
    script_library,
)
from designer.programs.lines import Text
from designer.programs.printing import Heading, Printer
from designer.programs.python import PythonPrinter
from designer.programs.python_types import PythonTypes
from designer.programs.requests import takes_session
from designer.programs.typescript import TypeScriptPrinter
from designer.programs.untyping import without_types
from designer.queries.forms import SignatureForms
from designer.queries.signatures import Signature, signatures
from designer.targets.mongodb.queries.typescript_types import NAMESPACE, SignatureTypes

Language = Literal["python", "javascript", "typescript"]

_PYTHON_TYPES = {
    "date": "datetime", "decimal": "Decimal128", "long": "int", "objectId": "ObjectId",
    "uuid": "UUID", "binary": "bytes",
}  # fmt: skip
# The driver's names that helpers call. Others are only types.
_NODE_VALUES = ("Binary", "BSON", "Decimal128", "Long", "ObjectId")
_NODE_TYPES = ("ClientSession", "Collection", "Db", "Document", "UUID")
_SWITCH = "USE_TRANSACTIONS"


@cache
def library(language: Language) -> Library:
    if language == "python":
        imports = python_types.IMPORTS | {"Database": "pymongo.database"}
        return python_library(_helpers("py"), imports=imports)
    if language == "typescript":
        imports = dict.fromkeys((*_NODE_VALUES, *_NODE_TYPES), "mongodb")
        return script_library(_helpers("ts"), imports)
    shared = script_library(without_types(_helpers("ts"))).definitions
    own = script_library(_helpers("js")).definitions
    return Library({_SWITCH: own[_SWITCH], **shared, **own}, {})


def _helpers(ending: str) -> str:
    return files(__package__).joinpath(f"helpers.{ending}").read_text(encoding="utf-8")


class File(ABC):
    """A private function has no signature. It takes one id, or `ids` and those already `seen`."""

    printer: Printer
    gap = "\n\n"

    @abstractmethod
    def function(self, function: Function, signature: Signature | None) -> str: ...

    @abstractmethod
    def text(self, title: str, answers: str, functions: Sequence[str]) -> str: ...


class MongoshFile(File):
    printer: MongoshPrinter

    def __init__(self, layout: Layout) -> None:
        self.printer = MongoshPrinter()

    def function(self, function: Function, signature: Signature | None) -> str:
        return self.printer.function(function)

    def text(self, title: str, answers: str, functions: Sequence[str]) -> str:
        usage = (
            'In mongosh, run load("queries.js"), then call a function with db and its arguments. '
            "To use a session of your own, pass session.getDatabase(name) as db."
        )
        heading = "\n".join(javascript.comment(f"{title}\n\n{usage}\n{answers}"))
        used = {*self.printer.mentioned, _SWITCH}
        switch, *helpers = (one.source for one in library("javascript").pick(used))
        return "\n\n".join([heading, switch, *functions, *helpers]) + "\n"


class _PyMongoPrinter(PythonPrinter):
    def arguments(self, node: ast.Call) -> list[Text]:
        return [*super().arguments(node), *(["session=session"] if takes_session(node) else [])]


def _python_type(field: Field, kind: FieldType) -> list[str]:
    return [_PYTHON_TYPES[kind]]


class PythonFile(File):
    printer: PythonPrinter
    gap = "\n\n\n"

    def __init__(self, layout: Layout) -> None:
        self.printer, self._forms = _PyMongoPrinter(), SignatureForms(forms := Forms(layout))
        taken = {*library("python").names, *(one.name for one in signatures(layout.graph).values())}
        self._types = PythonTypes(forms, taken, _python_type, _python_type)

    def function(self, function: Function, signature: Signature | None) -> str:
        private = {"ids": "list[object]", "seen": "dict[str, set[object]]"}
        own, result = {name: private.get(name, "object") for name in function.parameters}, "None"
        if function.gives:
            own, result = dict.fromkeys(own, "Any"), "bool" if function.gives == "bool" else "Any"
        if signature is not None:
            form = self._forms.of(signature)
            own, result = self._types.parameters(form.parameters), self._types.result(form.result)
        parameters = {"db": "Database[Any]", **own, "*": "", "session": "ClientSession | None"}
        heading = Heading(function.name, parameters, result, _optional(function))
        text = self.printer.define(heading, function.about, function.body.statements)
        return f"@{self.printer.name('_in_transaction')}\n{text}" if function.atomic else text

    def text(self, title: str, answers: str, functions: Sequence[str]) -> str:
        usage = (
            "Each function takes a PyMongo database first, and may be given a session. Connect "
            'with MongoClient(uri, tz_aware=True, uuidRepresentation="standard").'
        )
        heading = "\n".join(python.docstring(f"{title}\n\n{usage}\n{answers}"))
        types, known = self._types.declarations(self.printer), library("python")
        used = {*self.printer.mentioned, _SWITCH}
        switch, *helpers = known.pick(used)
        # A decorator must exist before the functions that it wraps.
        before = known.reached(["_in_transaction"])
        early = python_definitions(one for one in helpers if one.name in before)
        late = python_definitions(one for one in helpers if one.name not in before)
        top = "\n\n".join([heading, python_imports(known, used), switch.source])
        return self.gap.join([self.gap.join([top, *types]) + early, *functions]) + late + "\n"


class TypeScriptFile(File):
    printer: TypeScriptPrinter

    def __init__(self, layout: Layout) -> None:
        helpers = library("typescript").definitions
        is_async = {name: f"async function {name}" in one.source for name, one in helpers.items()}
        self.printer = TypeScriptPrinter(is_async, _has_longs(layout))
        self._forms, self._types = SignatureForms(forms := Forms(layout)), SignatureTypes(forms)

    def function(self, function: Function, signature: Signature | None) -> str:
        private = {"ids": "unknown[]", "seen": "Record<string, boolean>"}
        own, result = {name: private.get(name, "unknown") for name in function.parameters}, "void"
        if function.gives:
            own, result = (
                dict.fromkeys(own, "any"),
                "boolean" if function.gives == "bool" else "any",
            )
        if signature is not None:
            form = self._forms.of(signature)
            own, result = self._types.parameters(form.parameters), self._types.result(form.result)
        parameters = {"db": "Db", **own, "session": "ClientSession"}
        heading = Heading(function.name, parameters, result, _optional(function))
        return self.printer.typed(function, heading)

    def text(self, title: str, answers: str, functions: Sequence[str]) -> str:
        usage = (
            "For Node's mongodb driver, version 7, and a target of ES2022. Each "
            "function takes a Db first, and may be given a session last."
        )
        heading = "\n".join(javascript.comment(f"{title}\n\n{usage}\n{answers}"))
        types, known = self._types.declarations(), library("typescript")
        used = {*self.printer.mentioned, *self._types.used, "SETTINGS", "ClientSession", "Db"}
        names = sorted(known.imported(used)["mongodb"])
        members = braces([name if name in _NODE_VALUES else f"type {name}" for name in names])
        imports = [self.printer.line(["import ", members, ' from "mongodb";'])]
        if NAMESPACE in used:
            imports.append(f'import type * as {NAMESPACE} from "../models/types.js";')
        switch, *helpers = (one.source for one in known.pick(used))
        return (
            "\n\n".join([heading, "\n".join(imports), switch, *types, *functions, *helpers]) + "\n"
        )


FILES: dict[Language, type[MongoshFile | PythonFile | TypeScriptFile]] = {
    "python": PythonFile,
    "javascript": MongoshFile,
    "typescript": TypeScriptFile,
}


def _optional(function: Function) -> tuple[str, ...]:
    return (*function.parameters[len(function.parameters) - function.optional :], "session")


def _has_longs(layout: Layout) -> bool:
    design, graph = layout.design, layout.graph
    fields = [*design.shapes, *(field for link in design.relationships for field in link.fields)]
    fields += [field for entity in graph.entities for field in graph.every_field(entity)]
    has_sums = any(choice.summed for choice in layout.choices.values())
    return has_sums or any("long" in field.types for _, field in walk(fields))
