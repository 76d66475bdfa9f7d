"""The declared types of the generated functions are true, and strict checkers accept the code."""

import subprocess
import sys
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints, is_typeddict

import pytest

from designer.advice import advise
from designer.exports import Export
from designer.targets.cosmos.queries.assembly import function_name
from tests.queries.corners import CORNERS
from tests.queries.cosmos import CallersWire
from tests.queries.filter_workloads import messages_design
from tests.queries.javascript import compile_typescript
from tests.queries.layouts import allowed_advice, script_for, wire_of
from tests.queries.reference import Ranked, Refused
from tests.queries.totals import invoicing
from tests.queries.workloads import awkward_design, busy_design, with_workload
from tests.support.exports import RECURSIVE, named_design, write

EXAMPLES = ("blog", "blog-platform", "cosmicworks", "shop")
TARGETS = ("mongodb", "cosmos")


def hard_designs():
    typed = [with_workload(named_design(name), 0, 20) for name in ("every-type", RECURSIVE[1])]
    return [awkward_design(), *typed, *CORNERS, messages_design(), invoicing()]


def exports(target, seeds):
    for design in map(named_design, EXAMPLES):
        yield from map(Export, [advise(design, target), *allowed_advice(design, target=target)])
    for design in (*hard_designs(), *(busy_design(seed, target=target) for seed in range(seeds))):
        yield Export(advise(design, target))


def is_a(value, kind, names):
    inner, origin = get_args(kind), get_origin(kind)
    if is_typeddict(kind):
        members = get_type_hints(kind, names)
        return (
            isinstance(value, dict)
            and kind.__required_keys__ <= value.keys() <= members.keys()
            and all(is_a(member, members[key], names) for key, member in value.items())
        )
    if origin in (Union, UnionType):
        return any(is_a(value, option, names) for option in inner)
    if origin is Literal:
        return value in inner
    if origin in (list, dict):
        items = value.values() if isinstance(value, dict) else value
        return isinstance(value, origin) and all(is_a(item, inner[-1], names) for item in items)
    return kind is Any or isinstance(value, {float: int | float, None: NoneType}.get(kind, kind))


def unranked(expected):
    if isinstance(expected, Ranked):
        return [unranked(one) for _, one in expected.answers]
    if isinstance(expected, dict):
        return {key: unranked(one) for key, one in expected.items()}
    return expected


@pytest.mark.parametrize("target", TARGETS)
def test_the_reference_s_arguments_and_answers_have_the_declared_types(target):
    designs = [named_design("shop"), invoicing(), *hard_designs()[:2]]
    for design in (*designs, *(busy_design(seed, target=target) for seed in range(4))):
        export, names = Export(advise(design, target)), {}
        exec(export.files["queries/queries.py"].text(), names)
        layout = export.layout
        wire = CallersWire(layout.graph, layout.target) if target == "cosmos" else wire_of(layout)
        for call, expected in script_for([export.advice], rounds=1).steps:
            name = function_name(call.signature) if target == "cosmos" else call.signature.name
            kinds = get_type_hints(names[name], names)
            values = dict(zip(call.signature.parameters, wire(call.arguments), strict=True))
            if expected is not Refused:
                values["return"] = wire(unranked(expected))
            for key, value in values.items():
                assert is_a(value, kinds[key], names), (design.name, name, key, value)


MISUSE_IN_PYTHON = """
from typing import Any
import queries0 as queries

def use(db: Any, post: Any) -> str:
    queries.front_page(db, "no such status")  # type: ignore[arg-type]
    queries.add_a_comment(db, {"text": "Alone"})  # type: ignore[typeddict-item]
    queries.front_page(db, "draft")[0]["body"]  # type: ignore[typeddict-item]
    queries.show_a_post(db, "slug")["title"]  # type: ignore[index]
    return queries.front_page(db, "draft")[0]["title"]
"""
MISUSE_IN_TYPESCRIPT = """
import * as queries from "./0/queries/queries.js";

export async function use(db: any): Promise<string | undefined> {
  // @ts-expect-error
  await queries.frontPage(db, "no such status");
  // @ts-expect-error
  await queries.addAComment(db, { text: "Alone" });
  // @ts-expect-error
  (await queries.frontPage(db, "draft"))[0]?.body;
  // @ts-expect-error
  (await queries.showAPost(db, "slug")).title;
  return (await queries.frontPage(db, "draft"))[0]?.title;
}
"""


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.slow
def test_mypy_accepts_the_python_and_refuses_its_misuse(target, tmp_path):
    for number, export in enumerate(exports(target, seeds=12)):
        text = export.files["queries/queries.py"].text()
        (tmp_path / f"queries{number}.py").write_text(text, encoding="utf-8")
    (tmp_path / "misuse.py").write_text(MISUSE_IN_PYTHON)
    command = [sys.executable, "-m", "mypy", "--strict", "--config-file=", "."]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[:5000] + done.stderr


def test_tsc_accepts_the_typescript_and_refuses_its_misuse(tmp_path):
    for number, export in enumerate(exports("mongodb", seeds=12)):
        write(export, tmp_path / str(number), "queries/queries.ts", "models/types.ts")
    (tmp_path / "misuse.ts").write_text(MISUSE_IN_TYPESCRIPT)
    compile_typescript(tmp_path)
