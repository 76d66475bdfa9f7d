"""Reads and writes the design file."""

import json
import os
import shutil
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from designer import limits
from designer.design.faults import design_error
from designer.design.model import FORMAT, Design
from designer.design.validation import validate
from designer.design.values import Part
from designer.errors import DesignError, InputError
from designer.text import byte_size, decode, quoted

AnyPart = TypeVar("AnyPart", bound=Part)

_TOO_DEEP = f"The file nests more than {limits.JSON_NESTING} levels deep."


def load_design(path: Path) -> Design:
    try:
        with path.open("rb") as file:
            return read_design(file.read(limits.DESIGN_FILE_BYTES + 1))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def read_design(content: bytes) -> Design:
    if len(content) > limits.DESIGN_FILE_BYTES:
        raise DesignError(f"A design file may be at most {byte_size(limits.DESIGN_FILE_BYTES)}.")
    text = decode(content)
    if not text.strip():
        raise DesignError("The file is empty.")
    try:
        data = json.loads(text, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        raise DesignError(
            _syntax_problem(error), f"line {error.lineno}, column {error.colno}"
        ) from None
    except RecursionError:
        raise DesignError(_TOO_DEEP) from None
    except ValueError:
        raise DesignError("The file holds a number with too many digits.") from None
    return design_from_data(data)


def design_from_data(data: Any) -> Design:
    """A checked design from plain JSON values."""
    if not isinstance(data, dict) or "format" not in data:
        raise DesignError(
            f'This is not a design file: it must be an object with "format": {FORMAT}.'
        )
    version = data["format"]
    if isinstance(version, int) and version > FORMAT:
        raise DesignError(
            f"The file is in format {version}, and this Nestwise reads up to format {FORMAT}. "
            "Upgrade Nestwise to open it."
        )
    _check_depth(data)
    return validate(build(Design, data))


def build(model: type[AnyPart], data: Any) -> AnyPart:
    """One element from plain values, or a DesignError whose `key` says what to fix."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        raise design_error(error, model, data) from None


def to_data(part: Part) -> dict[str, Any]:
    """Plain JSON values in the file's stable order, without what is left at its default."""
    data: dict[str, Any] = json.loads(
        part.model_dump_json(by_alias=True, exclude_defaults=True), parse_float=_tidy_number
    )
    return {"format": FORMAT, **data} if isinstance(part, Design) else data


def write_design(design: Design) -> str:
    return json.dumps(to_data(design), indent=1, ensure_ascii=False) + "\n"


def save_design(design: Design, path: Path) -> None:
    """Replaces the file in one step, so that a failure leaves the old one whole."""
    path = path.resolve()
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        draft.write_text(write_design(design), encoding="utf-8", newline="\n")
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    except OSError as error:
        with suppress(OSError):
            draft.unlink()
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None


def _tidy_number(text: str) -> int | float:
    return int(text[:-2]) if text.endswith(".0") else float(text)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    data = dict(pairs)
    if len(data) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        name = data.get("name")
        place = f"in {quoted(name)}" if isinstance(name, str) else ""
        raise DesignError(f"The key {quoted(key)} is given twice.", place)
    return data


def _syntax_problem(error: json.JSONDecodeError) -> str:
    rest, before = error.doc[error.pos :].strip(), error.doc[: error.pos].rstrip()
    if not rest or error.msg.startswith("Unterminated"):
        return "the file ends too early; it seems to be cut short."
    if rest.startswith(("//", "/*", "#")):
        return "JSON has no comments. Use a “description” instead."
    if before.endswith(",") and rest.startswith(("}", "]")):
        return "JSON allows no comma before a closing bracket."
    return f"this is not valid JSON ({error.msg.lower()})."


def _check_depth(data: Any) -> None:
    level = [data]
    for _ in range(limits.JSON_NESTING):
        level = [
            inner
            for value in level
            for inner in (value.values() if isinstance(value, dict) else value)
            if isinstance(inner, dict | list)
        ]
        if not level:
            return
    raise DesignError(_TOO_DEEP)
