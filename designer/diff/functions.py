"""How the generated functions change for their callers. The designs are aligned."""

from collections.abc import Iterator
from typing import NamedTuple

from designer.design.sentences import some
from designer.diff.matching import paired
from designer.exports.forms import Forms, ValueForm
from designer.layout.model import Layout
from designer.queries.forms import SignatureForms
from designer.queries.signatures import Signature, signatures
from designer.text import quoted


class FunctionChange(NamedTuple):
    """`name`: the function's, in snake case, as it was."""

    name: str
    summary: str


class _Contract(NamedTuple):
    """`takes` and `gives` hold the type of each value, by its path."""

    name: str
    parameters: tuple[str, ...]
    takes: dict[str, str]
    shape: str
    gives: dict[str, str]


def function_changes(old: Layout, new: Layout) -> Iterator[FunctionChange]:
    before, after = _contracts(old), _contracts(new)
    for was, now in paired(old.design.operations, new.design.operations):
        if was is None:
            continue
        name = before[was.name].name
        news = list(_news(before[was.name], after[now.name])) if now else ["is gone"]
        if news:
            yield FunctionChange(name, f"The function {name} {'; it '.join(news)}.")


def _contracts(layout: Layout) -> dict[str, _Contract]:
    forms, found = SignatureForms(Forms(layout)), {}
    for operation, signature in signatures(layout.graph).items():
        form = forms.of(signature)
        takes = dict(one for name, value in form.parameters.items() for one in _types(value, name))
        gives = dict(_types(form.result, "")) if form.result else {}
        shape = _shape(signature, gives.pop("", "nothing"))
        if signature.operation.paged:
            gives = {k.removeprefix("items."): v for k, v in gives.items() if "." in k}
        found[operation] = _Contract(signature.name, signature.parameters, takes, shape, gives)
    return found


def _shape(signature: Signature, type_name: str) -> str:
    operation = signature.operation
    if operation.kind == "insert":
        return f"an id of type {type_name}"
    if operation.writes:
        return f"whether it {'created' if operation.kind == 'upsert' else 'found'} a record"
    return "a page" if operation.paged else "one record" if signature.single else "a list"


def _types(value: ValueForm, path: str) -> Iterator[tuple[str, str]]:
    yield path, _type(value)
    while value.items:
        value = value.items
    for member in value.record.every_property if value.record else ():
        yield from _types(member.value, f"{path}.{member.name}" if path else member.name)


def _type(value: ValueForm) -> str:
    inner = _type(value.items) if value.items else "any"
    labels = {
        "array": f"[{inner}]",
        "map": f"{{key: {inner}}}",
        "vector": f"vector({value.field.dimensions})",
    }
    names = [labels.get(name, name) for name in value.field.types]
    return " | ".join([*names, "null"] if value.nullable else names)


def _news(old: _Contract, new: _Contract) -> Iterator[str]:
    if old.name != new.name:
        yield f"is now called {new.name}"
    if old.parameters != new.parameters:
        yield f"takes ({', '.join(new.parameters)}) instead of ({', '.join(old.parameters)})"
    apart = set(old.parameters) ^ set(new.parameters)
    was, now = (
        {path: name for path, name in one.takes.items() if path.partition(".")[0] not in apart}
        for one in (old, new)
    )
    yield from _members("takes", was, now)
    if old.shape != new.shape:
        yield f"answers {new.shape} instead of {old.shape}"
    yield from _members("answers", old.gives, new.gives)


def _members(verb: str, old: dict[str, str], new: dict[str, str]) -> Iterator[str]:
    for adverb, these, those in (("also", new, old), ("no longer", old, new)):
        only = {path: None for path in these if path not in those}
        if outermost := [quoted(path) for path in only if path.rpartition(".")[0] not in only]:
            yield f"{adverb} {verb} {some(outermost)}"
    kept = (path for path in new if old.get(path, new[path]) != new[path])
    if retyped := [f"{quoted(path)} as {new[path]} instead of {old[path]}" for path in kept]:
        yield f"{verb} {some(retyped)}"
