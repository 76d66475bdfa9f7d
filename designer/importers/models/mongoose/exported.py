"""Rebuilds a design from the models that Nestwise itself exported.

The code has the fields and their rules. A closing comment has what Mongoose cannot say: which
schemas are entities, which paths only serve a relationship, and the relationships themselves.
"""

import re
from dataclasses import replace
from typing import Any

from pydantic import BaseModel, ValidationError

from designer.design.fields import Field
from designer.design.model import MONGOOSE_MARK, Entity, Relationship
from designer.errors import DesignError, InputError
from designer.importers.draft import Data, Draft
from designer.importers.merging.twins import fields_by_name
from designer.importers.models.declared import Member, Model, Record
from designer.importers.models.fields import Fields
from designer.importers.models.mongoose.library import Registered
from designer.importers.models.mongoose.models import Models
from designer.importers.models.mongoose.schemas import Schema
from designer.importers.models.settings import keep_model_settings
from designer.importers.report import SourcePlace
from designer.importers.schemas.openness import EXPORT, OPEN
from designer.text import quoted

_COMMENT = re.compile(rf"/\* {re.escape(MONGOOSE_MARK)}\n(.*?)\*/", re.S)


class _Entity(BaseModel):
    """`model` is the one whose documents it is, unless it is embedded."""

    name: str
    variable: str
    model: str = ""
    derived: list[str] = []
    renamed: dict[str, str] = {}
    stated: dict[str, Any] = {}


class Annotations(BaseModel):
    """`fields` are by a schema's variable and a path: a whole field, or what its path lacks."""

    entities: list[_Entity]
    relationships: list[dict[str, Any]] = []
    shapes: list[dict[str, Any]] = []
    fields: dict[str, dict[str, dict[str, Any]]] = {}
    implied_indexes: list[str] = []


def annotations_in(name: str, text: str) -> Annotations | None:
    if (found := _COMMENT.search(text)) is None:
        return None
    try:
        notes = Annotations.model_validate_json(found[1])
        for link in notes.relationships:
            Relationship.model_validate(link)
        for entity in notes.entities:
            Entity.model_validate(entity.stated | {"name": entity.name})
        for field in (*notes.shapes, *(f for own in notes.fields.values() for f in own.values())):
            if "type" in field:
                Field.model_validate({key: one for key, one in field.items() if key != "variable"})
    except ValidationError:
        raise _misfit(name, "It is damaged.") from None
    return notes


def _misfit(name: str, why: str) -> InputError:
    return InputError(
        f"{name} no longer fits the comment at its end. {why} "
        "Put that right, or delete the comment to import the models as they stand."
    )


class Rebuilder:
    def __init__(self, file: str, notes: Annotations, models: Models, draft: Draft) -> None:
        self.notes, self.models, self.draft = notes, models, draft
        self.place = SourcePlace(file)
        self.fields = Fields(draft)
        schemas = (one for one in models.library.schemas if one.site.code.name == file)
        self.schemas: dict[str, Schema] = {one.variable: one for one in schemas}

    def add(self) -> None:
        wanted = [one.variable for one in self.notes.entities]
        wanted += [str(shape["variable"]) for shape in self.notes.shapes if "variable" in shape]
        if gone := [one for one in wanted if one not in self.schemas]:
            raise _misfit(self.place.source, f"It has no schema {quoted(gone[0][:200])}.")
        self._add_all()
        try:
            self.draft.design("Models")
        except DesignError as fault:
            raise _misfit(self.place.source, str(fault)) from None

    def _add_all(self) -> None:
        for stated in self.notes.shapes:
            shape = {key: value for key, value in stated.items() if key != "variable"}
            name = self.draft.shape_names.claim(str(shape.get("name")))
            if "variable" in stated:
                record = self.models.records.part(self.schemas[stated["variable"]], name)
                shape |= self.fields.object(record, (name,))
            self.draft.shapes[name] = shape
        stored: dict[Registered | None, list[Data]] = {}
        for noted in self.notes.entities:
            model = self.models.library.models.get(noted.model)
            stored.setdefault(model and (model.base or model), []).append(self._entity(noted))
        for link in self.notes.relationships:
            name = self.draft.link_names.claim(str(link.get("name")))
            self.draft.keep_relationship(name, link | {"assumed": True}, self.place, EXPORT)
        for registered, entities in stored.items():
            if registered:
                self._keep_collection(self.models.model(registered), entities)
        self.fields.fill_shapes()

    def _entity(self, noted: _Entity) -> Data:
        schema, model = self.schemas[noted.variable], self.models.library.models.get(noted.model)
        schema = model.with_cases() if model and model.schema is schema else schema
        record = self.models.records.part(schema, noted.name)
        entity = self.draft.add_entity([noted.name], record.place, EXPORT)

        def fields(holder: Record) -> list[Data]:
            members: dict[str, Member] = {
                noted.renamed.get(name, name): replace(member, reference=None)
                for name, member in holder.members.items()
                if name not in noted.derived
            }
            return self.fields.of(members, (noted.name,))

        entity |= {"description": record.description, "assumed": True, OPEN: record.is_open}
        entity["fields"] = fields(record)
        self.draft.derived[entity["name"]] = set(noted.derived)
        if record.cases:
            cases = [
                {"name": value, "description": case.description, "fields": fields(case)}
                for value, case in record.cases.items()
            ]
            entity["variants"] = {"discriminator": record.discriminator, "cases": cases}
        entity |= noted.stated
        return entity

    def _keep_collection(self, model: Model, entities: list[Data]) -> None:
        """The entities' own rules already stand for the unique indexes that they imply."""
        for entity in entities:
            self.draft.store_in(entity["name"], model.collection)
        series = model.options.pop("timeseries", None)  # its relationship is pinned as one
        if series and (seconds := model.options.pop("expireAfterSeconds", None)):
            ttl = {"field": series.get("timeField"), "seconds": seconds}
            self.draft.override(entities[0]["name"], "mongodb")["ttl"] = ttl
        implied = self.notes.implied_indexes
        model.indexes = [
            (index, place)
            for index, place in model.indexes
            if f"{model.collection}.{index.get('name')}" not in implied
        ]
        # The indexes of a bucket or a shared collection name paths that are not this entity's.
        first = self.draft.derived[entities[0]["name"]]
        first |= {name for name, _ in model.record.every_member()} - fields_by_name(
            entities[0]
        ).keys()
        keep_model_settings(model, entities[0], self.draft)
