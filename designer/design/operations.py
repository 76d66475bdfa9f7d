"""The workload: what the application does, and how often."""

from typing import Literal, Self

from pydantic import Field as Key
from pydantic import model_validator

from designer.design.values import (
    Amount,
    ElementId,
    FieldPath,
    Flag,
    KeyFault,
    Name,
    OperationKind,
    Part,
    Path,
    Positive,
    Text,
    Toward,
    as_path,
)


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
    """A `where` item."""

    op: Literal["eq", "in", "range"] = "eq"
    where: tuple["Condition", ...] = ()

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.where and self.relationship is None:
            raise KeyFault("where", "can be nested only under a relationship")
        if self.op != "eq" and self.relationship is not None:
            raise KeyFault("op", "applies only to a field")
        return self


class Ordering(Criterion):
    """A `sort` item: by a field, or by how many are related."""

    descending: Flag = False


class Include(Part):
    """A `with` item: related entities that are read along."""

    relationship: Name
    to: Toward | None = None
    fields: tuple[FieldPath, ...] = ()
    sort: tuple[Ordering, ...] = ()
    limit: Positive | None = None
    count: Flag = False
    with_: tuple["Include", ...] = Key(default=(), alias="with")


BY_ID = (Condition(field="id"),)

_KEYS_BY_KIND: dict[str, set[str]] = {
    "read": {"entity", "where", "sort", "limit", "fields", "with_"},
    "insert": {"entity", "fields", "with_"},
    "update": {"entity", "where", "fields", "with_"},
    "delete": {"entity", "where", "with_"},
    "link": {"relationship"},
    "unlink": {"relationship"},
}


class Operation(Part):
    """One thing the application does. On a write, `with` names what is written along."""

    id: ElementId | None = None
    name: Name
    description: Text = ""
    kind: OperationKind
    entity: Name | None = None
    relationship: Name | None = None
    per_second: Amount = 1
    assumed: Flag = False
    where: tuple[Condition, ...] = ()
    sort: tuple[Ordering, ...] = ()
    limit: Positive | None = None
    fields: tuple[FieldPath, ...] = ()
    with_: tuple[Include, ...] = Key(default=(), alias="with")

    @property
    def conditions(self) -> tuple[Condition, ...]:
        """`where`, which for an update or delete defaults to one by id."""
        return self.where or (BY_ID if self.kind in ("update", "delete") else ())

    @model_validator(mode="after")
    def _check(self) -> Self:
        allowed = _KEYS_BY_KIND[self.kind]
        subject = "entity" if "entity" in allowed else "relationship"
        if getattr(self, subject) is None:
            raise KeyFault(subject, f"is required when “kind” is {self.kind}")
        for key in ("entity", "relationship", "where", "sort", "limit", "fields", "with_"):
            if key not in allowed and getattr(self, key):
                raise KeyFault(key.rstrip("_"), f"does not apply when “kind” is {self.kind}")
        return self
