"""The workload: what the application does, and how often."""

from collections.abc import Iterable, Iterator
from typing import Any, Literal, Self

from pydantic import Field as Key
from pydantic import model_validator

from designer.design.values import (
    Amount,
    AnyValue,
    ElementId,
    FieldPath,
    Flag,
    KeyFault,
    Name,
    OperationKind,
    Operator,
    Part,
    Path,
    Positive,
    Text,
    Toward,
    as_path,
)

# These rank the records, or need an index of their own kind, so an operation has at most one.
SEARCHES = ("text", "near", "similar")


class Criterion(Part):
    """Names either a field or a relationship. `to` settles the direction of a self-relationship."""

    field: FieldPath | None = None
    relationship: Name | None = None
    to: Toward | None = None

    @property
    def path(self) -> Path:
        return () if self.field is None else as_path(self.field)

    @model_validator(mode="after")
    def _names_one_thing(self) -> Self:
        if (self.field is None) == (self.relationship is None):
            raise ValueError("needs either “field” or “relationship”")
        return self


class Condition(Criterion):
    """A `where` item. `value` fixes what it compares with. `any`: one of those is enough."""

    op: Operator = "eq"
    value: AnyValue = None
    where: tuple["Condition", ...] = ()
    any: tuple["Condition", ...] = ()

    @property
    def is_negative(self) -> bool:
        """Whether a record passes by lacking something, as one without the field does."""
        return self.op == "ne" or (self.op == "exists" and self.value is False)

    @property
    def is_exact(self) -> bool:
        """Whether it names the values of a field that pass, or one related record."""
        return self.op in ("eq", "in") and not self.any

    @model_validator(mode="before")
    @classmethod
    def _null_is_absence(cls, given: Any) -> Any:
        is_null = isinstance(given, dict) and given.get("value", True) is None
        if is_null and given.get("field") is not None and given.get("op", "eq") in ("eq", "ne"):
            return given | {"op": "exists", "value": given.get("op") == "ne"}
        return given

    @model_validator(mode="after")
    def _names_one_thing(self) -> Self:
        if [self.field, self.relationship, self.any or None].count(None) != 2:
            raise ValueError("needs one of “field”, “relationship” and “any”")
        if self.where and self.relationship is None:
            raise KeyFault("where", "can be nested only under a relationship")
        for key, is_given in (("op", self.op != "eq"), ("value", self.value is not None)):
            if is_given and self.field is None:
                raise KeyFault(key, "applies only to a field")
        return self


def alternatives(conditions: Iterable[Condition]) -> Iterator[Condition]:
    """Those on a field or a relationship, also inside `any`."""
    for condition in conditions:
        yield from alternatives(condition.any) if condition.any else [condition]


class Grouping(Criterion):
    """A `group_by` item: a field, a date's period in UTC, or the one record across a hop."""

    unit: Literal["hour", "day", "month", "year"] | None = None


class Total(Part):
    """A `totals` item. A count needs no `field`; with one, it counts the records that have it."""

    name: Name
    of: Literal["count", "sum", "avg", "min", "max"]
    field: FieldPath | None = None

    @property
    def path(self) -> Path:
        return () if self.field is None else as_path(self.field)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.field is None and self.of != "count":
            raise KeyFault("field", f"is required when “of” is {self.of}")
        return self


class Ordering(Criterion):
    """A `sort` item: by a field, or by how many are related."""

    descending: Flag = False


class Include(Part):
    """A `with` item: related entities that are read along, or only their `count` or `totals`."""

    relationship: Name
    to: Toward | None = None
    fields: tuple[FieldPath, ...] = ()
    sort: tuple[Ordering, ...] = ()
    limit: Positive | None = None
    count: Flag = False
    totals: tuple[Total, ...] = ()
    with_: tuple["Include", ...] = Key(default=(), alias="with")

    @property
    def operands(self) -> "Include":
        """The item that reads what its totals are made of: some fields, or only the count."""
        paths = tuple(dict.fromkeys(total.path for total in self.totals if total.path))
        return self.model_copy(update={"fields": paths, "count": not paths, "totals": ()})


BY_ID = (Condition(field="id"),)

KEYS_BY_KIND: dict[str, tuple[str, ...]] = {
    "read": ("entity", "where", "sort", "limit", "paged", "fields", "with_"),
    "aggregate": ("entity", "where", "group_by", "totals", "sort", "limit"),
    "insert": ("entity", "fields", "with_"),
    "update": ("entity", "where", "fields", "increments", "with_"),
    "upsert": ("entity", "where", "fields", "increments"),
    "delete": ("entity", "where", "with_"),
    "link": ("relationship",),
    "unlink": ("relationship",),
}
_KEYS = tuple(dict.fromkeys(key for keys in KEYS_BY_KIND.values() for key in keys))
# The keys that say what an operation does.
QUERY_KEYS = ("kind", *_KEYS)


class Operation(Part):
    """One thing the application does. On a write, `with` names what is written along.

    `captured`: a digest of the shape that real traffic showed, by which the next capture knows it.
    """

    id: ElementId | None = None
    name: Name
    description: Text = ""
    kind: OperationKind
    entity: Name | None = None
    relationship: Name | None = None
    per_second: Amount = 1
    assumed: Flag = False
    captured: ElementId | None = None
    measured_per_second: Amount | None = None
    where: tuple[Condition, ...] = ()
    sort: tuple[Ordering, ...] = ()
    limit: Positive | None = None
    paged: Flag = False
    fields: tuple[FieldPath, ...] = ()
    increments: tuple[FieldPath, ...] = ()
    group_by: tuple[Grouping, ...] = ()
    totals: tuple[Total, ...] = ()
    with_: tuple[Include, ...] = Key(default=(), alias="with")

    @property
    def is_measured(self) -> bool:
        """Whether its rate is still the one that real traffic showed."""
        return self.measured_per_second == self.per_second

    @property
    def writes(self) -> bool:
        return self.kind not in ("read", "aggregate")

    @property
    def conditions(self) -> tuple[Condition, ...]:
        """`where`, which for a write to stored records defaults to one by id."""
        return self.where or (BY_ID if self.kind in ("update", "upsert", "delete") else ())

    @model_validator(mode="after")
    def _check(self) -> Self:
        allowed = KEYS_BY_KIND[self.kind]
        subject = "entity" if "entity" in allowed else "relationship"
        if getattr(self, subject) is None:
            raise KeyFault(subject, f"is required when “kind” is {self.kind}")
        for key in _KEYS:
            if key not in allowed and getattr(self, key):
                raise KeyFault(key.rstrip("_"), f"does not apply when “kind” is {self.kind}")
        if self.kind == "aggregate" and not (self.totals or self.group_by):
            raise KeyFault("totals", "is required when “kind” is aggregate")
        if self.paged and not (self.sort and self.limit):
            raise KeyFault("paged", "needs “sort” for the order and “limit” for the size of a page")
        return self
