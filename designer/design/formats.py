"""Whether a text is in a JSON Schema format, such as `email`."""

import re
from functools import cache
from typing import Any

# Their checkers take seconds over a long text, or fail on a deeply nested one.
COSTLY_FORMATS = ("iri", "iri-reference", "regex")


@cache
def _checker() -> Any:
    from jsonschema import Draft202012Validator  # Slow to import, and seldom needed.

    return Draft202012Validator.FORMAT_CHECKER


def is_in_format(text: str, name: str | None) -> bool:
    """A format that JSON Schema does not define allows any text."""
    # The checker takes anything with an @ for an address.
    if name == "email" and not re.fullmatch(r"[^@\s]+@[^@\s]+", text):
        return False
    return name is None or bool(_checker().conforms(text, name))
