"""Finds the rules in a custom validator, by following it with a stand-in for any value.

`(tags) => tags.length > 0 && tags.length <= 5` asks for one to five items.
"""

import math
from dataclasses import dataclass

from designer.importers.draft import Data
from designer.importers.javascript.program import Program
from designer.importers.javascript.syntax import Site
from designer.importers.javascript.values import (
    UNDEFINED,
    Function,
    Object,
    Pattern,
    Symbolic,
    Unknown,
    Value,
    is_number,
    is_plain,
)

# The validator package's tests, and Number's.
_TESTS: dict[str, Data] = {
    "isEmail": {"format": "email"},
    "isUUID": {"format": "uuid"},
    "isInteger": {"whole": True},
    "isSafeInteger": {"whole": True},
}


@dataclass
class _Asked(Symbolic):
    """The outcome of a test. Its `rules` are a field's, with `whole`, `least` and `most`."""

    rules: Data

    def operate(self, operator: str, other: Value, site: Site) -> Value:
        if operator == "&&" and isinstance(other, _Asked) and not self.rules.keys() & other.rules:
            return _Asked(self.rules | other.rules)
        return Unknown(site)


@dataclass
class _Any(Symbolic):
    """A value that is there, or its size."""

    is_size: bool = False

    def __post_init__(self) -> None:
        self.truth = None if self.is_size else True

    def get(self, name: str, site: Site) -> Value:
        return _Any(is_size=True) if name in ("length", "size") else Unknown(site)

    def operate(self, operator: str, other: Value, site: Site) -> Value:
        if (other is None or other is UNDEFINED) and operator in ("===", "==", "!==", "!="):
            return operator[0] == "!"
        if self.is_size and (type(other) is int or other == float("inf")):
            sizes = {
                ">=": {"least": other}, ">": {"least": other + 1}, "<=": {"most": other},
                "<": {"most": other - 1}, "===": {"least": other, "most": other},
            }  # fmt: skip
            return _Asked(sizes[operator]) if operator in sizes else Unknown(site)
        if is_number(other) and not self.is_size and operator in (">=", "<="):
            return _Asked({} if math.isinf(other) else {"min" if ">" in operator else "max": other})
        return Unknown(site)

    def given_to(self, function: str, owner: Value, site: Site) -> Value:
        if self.is_size:
            return Unknown(site)
        if function in ("Number", "String"):
            return self
        if function == "isArray":
            return _Asked({})
        if function == "test" and isinstance(owner, Pattern):
            return _Asked({"pattern": owner.inline})
        if function == "includes" and isinstance(owner, list) and all(map(is_plain, owner)):
            return _Asked({"enum": list(owner)})
        return _Asked(_TESTS[function]) if function in _TESTS else Unknown(site)


def rules_of(validator: Value, site: Site, program: Program) -> list[Data | None]:
    """For each validator in any of Mongoose's forms, its rules; None if they are not known."""
    is_several = isinstance(validator, list) and all(isinstance(v, Object) for v in validator)
    return [_rules(one, site, program) for one in (validator if is_several else [validator])]


def _rules(test: Value, site: Site, program: Program) -> Data | None:
    test = test[0] if isinstance(test, list) else test
    test = test.get("validator") if isinstance(test, Object) else test
    if isinstance(test, Pattern):
        return {"pattern": test.inline}
    if isinstance(test, Unknown):
        return _TESTS.get(test.name)
    outcome = program.call(test, [_Any()], site) if isinstance(test, Function) else None
    return outcome.rules if isinstance(outcome, _Asked) else None
