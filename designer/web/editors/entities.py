"""Entities, with their keys, unique groups and variants; and new shapes."""

from typing import Any

from django import forms

from designer.design.fields import Field
from designer.design.model import Design, Entity, Variant
from designer.design.sentences import describe_hop
from designer.design.values import KEY_TYPES
from designer.edits.tree import changed
from designer.errors import DesignError
from designer.text import listed
from designer.web.editors import inputs
from designer.web.editors.adding import Adder
from designer.web.editors.base import Editor
from designer.web.editors.fields import unlisted_fields


def _count() -> forms.Field:
    return inputs.number("How many exist", "e.g. 50k")


def _area() -> forms.Field:
    area = inputs.Typed("Subject area", "Sales", help_text="Groups and filters a large design.")
    area.widget.attrs["list"] = "areas"
    return area


class NewEntity(Adder):
    slug, button, model, noun = "new-entity", "Add entity", Entity, "entity"

    def inputs(self) -> dict[str, forms.Field]:
        found = {"name": inputs.name("Post"), "count": _count()}
        return found | {"area": _area()} if self.read() else found

    def read(self) -> dict[str, Any]:
        """It starts in the subject area that is being shown, or it would not be."""
        area = self.address.get("area")
        return {"area": area} if area and any(e.area == area for e in self.design.entities) else {}


class NewShape(Adder):
    slug, button, model, noun = "new-shape", "Add shape", Field, "shape"

    def inputs(self) -> dict[str, forms.Field]:
        return {"name": inputs.name("Money")}

    def keys(self, changes: dict[str, Any]) -> dict[str, Any]:
        return {"type": "object", **changes}


class NewVariant(Adder):
    slug, button, model, noun = "new-variant", "Add variant", Variant, "variant"

    def inputs(self) -> dict[str, forms.Field]:
        return {"name": inputs.name("video", "New variant")}


class EntityEditor(Editor):
    slug = "entity"

    def inputs(self) -> dict[str, forms.Field]:
        self.spot_of("entity")
        return {
            "name": inputs.name(),
            "count": _count(),
            "standalone": inputs.flag(
                "Needed on its own", "Listed or found without a parent, so seldom embedded."
            ),
            "area": _area(),
            "allow_unknown_fields": unlisted_fields(),
            "description": inputs.prose(),
        }

    def write(self, changes: dict[str, Any]) -> Design:
        return super().write(changes | ({"assumed": False} if "count" in changes else {}))


class KeyEditor(Editor):
    slug = "key"

    def inputs(self) -> dict[str, forms.Field]:
        fields = self.graph.fields(self.spot_of("entity").part.name)
        plain = (field.name for field in fields if KEY_TYPES.issuperset(field.types))
        help_text = "With none ticked, a field named id is the key, or else an id is generated."
        return {"key": inputs.some_of("Identified by", inputs.as_choices(plain), help_text)}

    def write(self, changes: dict[str, Any]) -> Design:
        return super().write({"key": inputs.in_kept_order(self.part.key, changes["key"])})


class NewUniqueGroup(Editor):
    slug, button = "new-unique", "Make these unique together"

    def inputs(self) -> dict[str, forms.Field]:
        entity = self.spot_of("entity").part.name
        fields = inputs.as_choices(field.name for field in self.graph.fields(entity))
        hops = (hop for hop in self.graph.hops_from[entity] if not hop.many)
        owners = {hop.name: f"its {describe_hop(self.graph, hop)}" for hop in hops}
        return {"unique": inputs.some_of("Unique together", (owners | dict(fields)).items())}

    def write(self, changes: dict[str, Any]) -> Design:
        group = tuple(changes["unique"])
        if not group:
            raise DesignError("Tick the fields whose combination may occur only once.")
        return super().write({"unique": tuple(dict.fromkeys((*self.part.unique, group)))})

    def summary(self, changes: dict[str, Any]) -> str:
        return f"Made {listed(changes['unique'])} unique in {self.subject}"


class DiscriminatorEditor(Editor):
    slug = "discriminator"

    @property
    def part(self) -> Any:
        return self.spot_of("entity").inner("variants").part

    def inputs(self) -> dict[str, forms.Field]:
        return {"discriminator": inputs.name(label="Field that names the variant")}

    def write(self, changes: dict[str, Any]) -> Design:
        return super().write({"variants": changed(self.part, **changes)})


class VariantEditor(Editor):
    slug = "variant"

    def inputs(self) -> dict[str, forms.Field]:
        self.spot_of("variant")
        return {"name": inputs.name(), "description": inputs.prose()}
