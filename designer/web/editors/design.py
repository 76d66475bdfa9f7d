"""The design's own settings."""

from typing import Any

from django import forms

from designer.design.model import Design
from designer.design.storage import CAPACITY_LABELS
from designer.edits.tree import changed
from designer.targets import TARGET_LABELS
from designer.web.editors import inputs
from designer.web.editors.base import Editor


class SettingsEditor(Editor):
    slug = "settings"
    subject = "the design"

    @property
    def part(self) -> Any:
        return self.design

    def inputs(self) -> dict[str, forms.Field]:
        return {
            "name": inputs.name(),
            "description": inputs.prose(),
            "naming": inputs.one_of(
                "Derived names",
                [("camelCase", "camelCase: authorId"), ("snake_case", "snake_case: author_id")],
                help_text="For the collections and reference fields that Nestwise names.",
            ),
            "allow_unknown_fields": inputs.flag(
                "Allow unknown fields", "Validators accept fields that the design does not list."
            ),
        }

    def write(self, changes: dict[str, Any]) -> Design:
        return changed(self.design, **changes)


class TargetEditor(SettingsEditor):
    slug = "target"

    def inputs(self) -> dict[str, forms.Field]:
        return {"target": inputs.one_of("Database", TARGET_LABELS.items())}


class PricesEditor(Editor):
    slug = "prices"
    subject = "the prices"

    @property
    def part(self) -> Any:
        return self.design.prices

    def inputs(self) -> dict[str, forms.Field]:
        return {
            "per_100_ru_hour": inputs.number("$ per 100 RU/s an hour", whole=False, required=True),
            "per_million_ru": inputs.number(
                "$ per million serverless RU", whole=False, required=True
            ),
            "per_gb_month": inputs.number("$ per GB a month", whole=False, required=True),
            "regions": inputs.number("Regions", required=True),
        }

    def write(self, changes: dict[str, Any]) -> Design:
        return self.design.model_copy(update={"prices": changed(self.part, **changes)})


class CapacityEditor(Editor):
    slug = "capacity"
    subject = "the capacity"

    @property
    def part(self) -> Any:
        return self.design.capacity

    def inputs(self) -> dict[str, forms.Field]:
        return {
            "mode": inputs.one_of(
                "Capacity", CAPACITY_LABELS.items(), help_text="What the deployment files set up."
            ),
            "peak_to_average": inputs.number(
                "Peak to average",
                whole=False,
                required=True,
                help_text="3 if the busiest hour has three times the workload’s rates.",
            ),
        }

    def write(self, changes: dict[str, Any]) -> Design:
        return self.design.model_copy(update={"capacity": changed(self.part, **changes)})
