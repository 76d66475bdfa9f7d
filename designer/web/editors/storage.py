"""What a user may overrule about an entity's collection, on the design's current target."""

from typing import Any

from django import forms

from designer import edits
from designer.design.file import build
from designer.design.index_filters import parse_filter
from designer.design.model import Design
from designer.design.storage import ExtraIndex, Override, SyntheticKey, TimeToLive
from designer.design.values import WITH_PARTIAL_INDEXES
from designer.edits.tree import changed
from designer.errors import DesignError, InputError
from designer.targets import get_target
from designer.web.editors import inputs, numbers
from designer.web.editors.base import Editor
from designer.web.editors.literals import split_list

INDEX_KINDS = (
    ("text", "Text: finds words"),
    ("geo", "Geospatial: finds what is near"),
    ("vector", "Vector: finds what is similar"),
)


def override_of(design: Design, entity: str) -> Override:
    return design.overrides.get(design.target, {}).get(entity, Override())


class _OverrideForm(Editor):
    @property
    def part(self) -> Any:
        if self.address.get("target") != self.design.target:
            raise InputError("The design’s database has been changed in the meantime.")
        return override_of(self.design, self.spot_of("entity").part.name)

    def overridden(self, **changes: Any) -> Design:
        design, override = self.design, changed(self.part, **changes)
        return edits.set_override(design, design.target, self.spot.part.name, override)


class OverrideEditor(_OverrideForm):
    slug = "override"

    def inputs(self) -> dict[str, forms.Field]:
        target = get_target(self.design.target)
        noun = "files" if target.has_one_database else target.collection_noun
        found: dict[str, forms.Field] = {
            "collection": inputs.Typed(f"Name of the {noun}", "derived")
        }
        stored = "Stored fields, as in the sample, with commas between."
        if target.partitioned:
            found["partition_key"] = inputs.names("Partition key", "advised", help_text=stored)
            found["of"] = inputs.Typed("Synthetic key", "tenantId")
            found["suffixes"] = inputs.number("Suffixes", "100")
            found["by"] = inputs.Typed("Hashed from", "id")
            found["secondary_indexes"] = inputs.Typed(
                "Global secondary indexes",
                "advised",
                lambda text: () if text.casefold() == "none" else tuple(split_list(text)),
                lambda keys: ", ".join(keys) or "none",
                help_text="The partition key of each, with commas between, or “none”.",
            )
        elif target.has_keys:
            found["shard_key"] = inputs.names("Shard key", "advised", help_text=stored)
            found["hashed"] = inputs.flag("Hash the shard key")
        if not target.has_expiry:
            return found
        found["seconds"] = inputs.Typed(
            "Expire after", "never; or 30 days", numbers.read_duration, numbers.write_duration
        )
        if not target.partitioned:
            ttl = self.part.ttl
            dates = [f.name for f in self.graph.fields(self.spot.part.name) if "date" in f.types]
            choices = inputs.as_choices([*dates, ttl.field] if ttl and ttl.field else dates)
            found["field"] = inputs.one_of("Counted from", choices, blank="a date field")
        return found

    def read(self) -> dict[str, Any]:
        inner = (vars(part) for part in (self.part.ttl, self.part.synthetic_key) if part)
        return super().read() | {key: value for values in inner for key, value in values.items()}

    def write(self, changes: dict[str, Any]) -> Design:
        if changes.keys() & TimeToLive.model_fields:
            ttl = {key: changes.pop(key, self.initial.get(key)) for key in TimeToLive.model_fields}
            cleared = ttl["seconds"] is None and self.part.ttl is not None
            if not cleared and ttl["seconds"] is None:
                raise DesignError("Also say how long until documents expire.", key="seconds")
            if not cleared and ttl["field"] is None and "field" in self.fields:
                raise DesignError("Also choose the date field to count from.", key="field")
            changes["ttl"] = None if cleared else build(TimeToLive, ttl)
        if changes.keys() & SyntheticKey.model_fields:
            changes["synthetic_key"] = self._synthetic_key(changes)
        if changes.get("synthetic_key"):
            changes.setdefault("partition_key", ())
        elif changes.get("partition_key"):
            changes["synthetic_key"] = None
        return self.overridden(**changes)

    def _synthetic_key(self, changes: dict[str, Any]) -> SyntheticKey | None:
        typed = {key: changes.pop(key, self.initial.get(key)) for key in SyntheticKey.model_fields}
        if typed["of"] is None and self.part.synthetic_key is None and any(typed.values()):
            raise DesignError("Also say which stored field the key starts with.", key="of")
        given = {key: value for key, value in typed.items() if value is not None}
        return build(SyntheticKey, {"suffixes": 100} | given) if typed["of"] else None


class NewIndex(_OverrideForm):
    slug, button = "new-index", "Add index"

    def inputs(self) -> dict[str, forms.Field]:
        help_text = "Stored fields in order; a leading minus means descending."
        where = inputs.Typed(
            "Only where",
            "removed = false and total > 0",
            help_text="The index, and its unique rule, then cover only those documents.",
        )
        return ({"where": where} if self.design.target in WITH_PARTIAL_INDEXES else {}) | {
            "fields": inputs.names(
                "Extra index", "status, -createdAt", required=True, help_text=help_text
            ),
            "unique": inputs.flag("Unique"),
            "kind": inputs.one_of("Kind", INDEX_KINDS, blank="Ordinary"),
            "plain": inputs.names(
                "Filtered by", "tenantId", help_text="Stored fields that narrow such a search."
            ),
        }

    def write(self, changes: dict[str, Any]) -> Design:
        kind, plain = changes.get("kind") or "ordered", changes.get("plain") or ()
        # Whatever filters goes first, unless it has been given a place.
        fields = (*(text for text in plain if text not in changes["fields"]), *changes["fields"])
        changes = changes | {"where": parse_filter(changes.get("where") or "")}
        index = build(ExtraIndex, changes | {"fields": fields, "kind": kind, "plain": plain})
        others = (each for each in self.part.indexes if each.label != index.label)
        return self.overridden(indexes=(*others, index))

    def summary(self, changes: dict[str, Any]) -> str:
        return f"Added an index on {', '.join(changes['fields'])} to {self.subject}"
