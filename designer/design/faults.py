"""Turns pydantic's errors into one message that names the place in the user's own words."""

from typing import Any, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from designer.design.values import KeyFault
from designer.errors import DesignError
from designer.text import listed, quoted, suggestion

_NOUNS = {
    "entities": "entity",
    "relationships": "relationship",
    "operations": "operation",
    "fields": "field",
    "shapes": "shape",
    "cases": "variant",
}
_PROBLEMS = {
    "missing": "is missing",
    "greater_than_equal": "must be at least {ge}",
    "less_than_equal": "must be at most {le:,.0f}",
    "finite_number": "must be a finite number",
    "int_from_float": "must be a whole number",
    "int_parsing_size": "is too large",
    "bool_type": "must be true or false",
    "string_type": "must be text",
    "string_unicode": "holds a broken character",
    "string_too_long": "may be at most {max_length:,} characters long",
    "string_too_short": "must not be empty",
    "tuple_type": "must be a list",
    "dict_type": "must be an object",
    "model_type": "must be an object",
    "too_long": "may hold at most {max_length:,} entries",
    "too_short": "must not be empty",
}


def design_error(error: ValidationError, model: type[BaseModel], data: Any = None) -> DesignError:
    """The first fault, a misspelt key before the missing key that follows from it."""
    faults = error.errors()
    fault = next((fault for fault in faults if fault["type"] == "extra_forbidden"), faults[0])
    location = [step for step in fault["loc"] if step != "[key]"]
    context = fault.get("ctx", {})
    if isinstance(cause := context.get("error"), KeyFault):
        location.append(cause.key)
    elif location and isinstance(location[-1], int):
        noun = _place(location, data)
        owner = str(location[-2]) if len(location) > 1 else ""
        return DesignError(_sentence(_problem(fault)), noun, owner)
    key = str(location.pop()).rstrip("_") if location else ""
    if fault["type"] == "extra_forbidden":
        keys = _keys_at(model, location)
        hint = suggestion(key, keys) or f" The keys here are {listed(keys)}."
        problem = f"unknown key {quoted(key)}.{hint}"
    else:
        problem = _sentence(f"{quoted(key)} {_problem(fault)}" if key else _problem(fault))
    return DesignError(problem, _place(location, data) or "the design", key)


def _sentence(text: str) -> str:
    return text if text.endswith((".", "?")) else f"{text}."


def _problem(fault: ErrorDetails) -> str:
    context = fault.get("ctx", {})
    if fault["type"] == "value_error":
        return str(context["error"])
    if fault["type"] == "literal_error":
        return f"must be {context['expected'].replace(chr(39), '')}, not {fault['input']!r:.60}"
    if fault["type"] in _PROBLEMS:
        return _PROBLEMS[fault["type"]].format(**context)
    return f"is not valid ({fault['msg'].lower()})"


def _place(location: list[int | str], data: Any) -> str:
    """["entities", 2, "fields", 0] → "entity “Post”, field “title”"."""
    parts: list[str] = []
    for step in location:
        try:
            data = data[step]
        except (KeyError, IndexError, TypeError):
            data = None
        if isinstance(step, str) or not parts:
            parts.append(str(step))
            continue
        name = data.get("name") if isinstance(data, dict) else None
        label = quoted(name[:80]) if isinstance(name, str) and name.isprintable() else step + 1
        parts[-1] = f"{_NOUNS.get(parts[-1], f'{parts[-1]} item')} {label}"
    return ", ".join(parts)


def _model_in(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_model_in, get_args(annotation))), None)


def _keys_at(model: type[BaseModel], location: list[int | str]) -> list[str]:
    def keys(model: type[BaseModel]) -> dict[str, Any]:
        return {info.alias or name: info.annotation for name, info in model.model_fields.items()}

    for step in location:
        model = _model_in(keys(model).get(str(step))) or model
    return list(keys(model))
