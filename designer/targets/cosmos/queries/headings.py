"""The types in the headings of the generated functions."""

from collections.abc import Iterable

from designer.design.fields import Field
from designer.design.values import FieldType
from designer.exports.forms import Forms
from designer.layout.model import Layout
from designer.programs.printing import Heading
from designer.programs.python_types import PythonTypes
from designer.queries.forms import SignatureForms
from designer.queries.signatures import Signature, signatures
from designer.targets.plain_json.values import is_stored_as_text

_NATIVE = {
    "date": "datetime", "decimal": "Decimal", "long": "int", "uuid": "UUID", "binary": "bytes",
    "objectId": "str",
}  # fmt: skip
# Of the functions that are no operation's. Their other parameters are stored JSON.
_BY_NAME = {
    "db": "DatabaseProxy", "writes": '"_Writes"', "container": "str", "continuation": "str | None",
    "item": "dict[str, Any]", "wait": "float | None",
}  # fmt: skip


def _answered(field: Field, kind: FieldType) -> list[str]:
    return ["int" if kind == "long" and not is_stored_as_text(field, kind) else "str"]


def _given(field: Field, kind: FieldType) -> list[str]:
    return list(dict.fromkeys([_NATIVE[kind], *_answered(field, kind)]))


class Headings:
    def __init__(self, layout: Layout, taken: Iterable[str]) -> None:
        self._forms = SignatureForms(forms := Forms(layout))
        taken = {*taken, *(one.name for one in signatures(layout.graph).values())}
        self.types = PythonTypes(forms, taken, _answered, _given)

    def of(self, name: str, signature: Signature) -> Heading:
        form = self._forms.of(signature)
        parameters = {"db": _BY_NAME["db"], **self.types.parameters(form.parameters)}
        optional = signature.parameters[len(signature.parameters) - signature.optional :]
        return Heading(name, parameters, self.types.result(form.result), optional)


def plain_heading(name: str, parameters: Iterable[str], result: str) -> Heading:
    """A parameter that may be left out is written as "continuation=None"."""
    names = {one.removesuffix("=None"): one for one in parameters}
    optional = [name for name, written in names.items() if name != written]
    return Heading(name, {one: _BY_NAME.get(one, "Any") for one in names}, result, optional)
