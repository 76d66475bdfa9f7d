"""Rebuilds a design from the models that Nestwise itself exported.

The code has the fields and their rules. A closing comment has what Mongoose cannot say: which
schemas are entities, which paths only serve a relationship, and the relationships themselves.
"""

from dataclasses import replace

from designer.errors import DesignError
from designer.importers.draft import Data, Draft
from designer.importers.merging.twins import fields_by_name
from designer.importers.models.declared import Member, Model, Record
from designer.importers.models.fields import Fields
from designer.importers.models.mongoose.annotations import Misfit, NotedEntity
from designer.importers.models.mongoose.library import Registered
from designer.importers.models.mongoose.models import Models
from designer.importers.models.mongoose.revisions import Revisions
from designer.importers.models.settings import keep_model_settings
from designer.importers.report import SourcePlace
from designer.importers.schemas.openness import EXPORT, OPEN


class Rebuilder:
    def __init__(self, revisions: Revisions, models: Models, draft: Draft) -> None:
        self.notes, self.models, self.draft = revisions.notes, models, draft
        self.place = SourcePlace(revisions.file)
        self.fields = Fields(draft)
        self.schemas = revisions.schemas

    def add(self) -> None:
        self._add_all()
        try:
            self.draft.design("Models")
        except DesignError as fault:
            raise Misfit(self.place.source, str(fault)) from None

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

    def _entity(self, noted: NotedEntity) -> Data:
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
        for entity in entities:
            self.draft.store_in(entity["name"], model.collection)
        series = model.options.pop("timeseries", None)  # its relationship is pinned as one
        if series and (seconds := model.options.pop("expireAfterSeconds", None)):
            ttl = {"field": series.get("timeField"), "seconds": seconds}
            self.draft.override(entities[0]["name"], "mongodb")["ttl"] = ttl
        # The indexes of a bucket or a shared collection name paths that are not this entity's.
        first = self.draft.derived[entities[0]["name"]]
        first |= {name for name, _ in model.record.every_member()} - fields_by_name(
            entities[0]
        ).keys()
        keep_model_settings(model, entities[0], self.draft)
