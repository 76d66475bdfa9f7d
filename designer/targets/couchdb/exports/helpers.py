"""The JavaScript that the exported functions are put together from."""

import re
from functools import cache
from importlib.resources import files
from textwrap import indent

# What an application needs for its requests. The rest is for the design documents.
FOR_CALLERS = ("idOf", "dateText", "exactKey", "fromExactKey", "textKey", "numberKey", "sumOf")


@cache
def script(name: str) -> str:
    return (files(__package__) / "scripts" / name).read_text(encoding="utf-8")


@cache
def _helpers() -> dict[str, str]:
    """By name, each with its comment."""
    found = re.finditer(r"^(?://.*\n)*function (\w+)\((?s:.*?)^}", script("helpers.js"), re.M)
    return {match[1]: match[0] for match in found}


def helpers_for(source: str) -> str:
    """Those that it calls, to stand inside it: a design document has only single functions."""
    code = re.sub(r'"(?:[^"\\\n]|\\.)*"|//.*', "", source)
    wanted: dict[str, str] = {}
    while calls := [n for n in _helpers() if n not in wanted and re.search(rf"\b{n}\(", code)]:
        wanted |= {name: re.sub(r"(?m)^ *//.*\n", "", _helpers()[name]) for name in calls}
        code = "\n".join(wanted.values())
    return "".join(f"\n{indent(text, '  ')}\n" for text in wanted.values())


def for_callers() -> str:
    functions = (re.sub("(?m)^function", "export function", _helpers()[n]) for n in FOR_CALLERS)
    heading = "// The functions that the requests in README.md use. The views hold the same ones."
    return "\n\n".join((heading, *functions)) + "\n"
