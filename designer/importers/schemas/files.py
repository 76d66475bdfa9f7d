"""Reads schemas from JSON, from YAML and from scripts."""

import re
from collections.abc import Iterator
from typing import Any

from designer.errors import InputError
from designer.importers.documents.reader import next_value, refusal
from designer.importers.documents.shell import Malformed, read_value
from designer.importers.draft import Data, Draft
from designer.importers.schemas.calls import Handle
from designer.importers.schemas.collections import Collections
from designer.importers.schemas.entities import add_schemas
from designer.importers.schemas.resolver import SchemaFile, title
from designer.importers.schemas.scripts import ScriptStep, script_steps, steps_in
from designer.importers.sources import Window
from designer.importers.streams import NotImportable
from designer.text import counted, listed

VALIDATOR = re.compile(r"""[{,]\s*["']?\$jsonSchema["']?\s*:\s*(?=\{)""")
_SCRIPT = re.compile(
    r"""\$jsonSchema["']?\s*:|\.(?:(?:create|ensure|drop)Index(?:es)?|createCollection)\s*\("""
    r"""|\b(?:collMod|createIndexes)["']?\s*:"""
)
_YAML_START = re.compile(
    r"""(?:[ \t]*+(?:[#%].*+|---.*+|```.*+)?\n)*+ *+(?:[\w$./-]++|"[^"\n]*+"|'[^'\n]*+') *+:\s"""
)
_YAML_MARK = re.compile(
    r"""^[ \t]*+["']?(?:(?:openapi|swagger|\$schema|\$jsonSchema|properties)["']? *:"""
    r"""|type["']? *: *["']?(?:object|array|string|integer|number|boolean)\b)""",
    re.M,
)


def is_schema_text(window: Window) -> bool:
    """Whether text that is not JSON is a schema in YAML, or a script that sets up collections."""
    return is_script(window.text) or is_yaml_schema(window.text)


def is_yaml_schema(text: str) -> bool:
    return bool(_YAML_START.match(text) and _YAML_MARK.search(text))


def is_script(text: str) -> bool:
    """Or a piece of one, which may start as YAML does: `validator: {$jsonSchema: {…}}`."""
    is_data = text.startswith(("{", "["), next_value(text)) or _YAML_START.match(text)
    return bool((VALIDATOR if is_data else _SCRIPT).search(text))


class SchemaReading:
    """References and migrations cross files, so entities are made when all have been read."""

    def __init__(self, draft: Draft) -> None:
        self.draft = draft
        self._files: list[SchemaFile] = []
        self._collections = Collections(draft)

    def read(self, window: Window, name: str | None) -> str:
        """Says what was read. Without a `name`, a schema is named after its title."""
        while window.more():
            pass
        text = window.text
        starts: dict[int, int] = {}
        is_json = text.startswith(("{", "["), next_value(text))
        try:
            if is_script(text):
                return self._take_steps(script_steps(window, starts), window, starts, name)
            roots = list(_json_values(text, starts) if is_json else _yaml_values(text, starts))
        except Malformed as fault:
            raise refusal(window, fault) from None
        if "$jsonSchema" in text and (
            steps := [s for root, at in roots for s in steps_in(root, Handle(), window.place(at))]
        ):
            return self._take_steps(steps, window, starts, name)
        for position, (root, start) in enumerate(roots):
            if not isinstance(root, dict):
                raise refusal(window, Malformed("a schema, {…}, should begin here", start))
            is_one_of_several = position or (len(roots) > 1 and "title" in root)
            own_name = title(root) if is_one_of_several or not name else name
            self._files.append(SchemaFile(own_name, root, window, starts, start))
        if not roots:
            raise InputError(f"{window.name} holds no schema.")
        return counted(len(roots), "OpenAPI file" if self._files[-1].is_openapi else "JSON Schema")

    def _take_steps(
        self, steps: list[ScriptStep], window: Window, starts: dict[int, int], name: str | None
    ) -> str:
        if not steps:
            raise NotImportable(window.name, "sets up no collection, validator or index")
        for step in steps:
            self._collections.take(step, SchemaFile(name or "", {}, window, starts))
        nouns = {"validate": "MongoDB validator", "revalidate": "MongoDB validator"}
        kinds = [nouns.get(step.action, step.action) for step in steps]
        counts = {noun: kinds.count(noun) for noun in ("MongoDB validator", "index")}
        return listed(counted(n, noun) for noun, n in counts.items() if n) or "a mongosh script"

    def finish(self, sampled: dict[str, Data], of_schemas: Draft) -> None:
        """`sampled`: the entities made from documents, by their collection's name. Scripts add to
        those, and the schemas go into a draft of their own."""
        self._collections.add_entities(sampled)
        add_schemas(self._files, of_schemas)


def _json_values(text: str, starts: dict[int, int]) -> Iterator[tuple[Any, int]]:
    end = 0
    while (start := next_value(text, end)) < len(text):
        root, end = read_value(text, start, starts)
        for one in root if isinstance(root, list) else [root]:
            yield one, starts.get(id(one), start)


def _yaml_values(text: str, starts: dict[int, int]) -> Iterator[tuple[Any, int]]:
    from designer.importers.schemas.yaml_text import read_yaml  # slow to load, and rarely needed

    # Text copied from a page may come in its code fence. Positions must stay as they are.
    return read_yaml(re.sub(r"(?m)^```", "#  ", text), starts)
