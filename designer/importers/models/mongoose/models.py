"""The models that the code registers, and the schemas that look meant to be models."""

from contextlib import suppress
from pathlib import PurePath
from typing import Any

from designer.importers.javascript.data import NotKnown
from designer.importers.javascript.values import UNDEFINED, Object, Unknown
from designer.importers.models.declared import Model, Reference
from designer.importers.models.mongoose.indexes import Indexes, seconds
from designer.importers.models.mongoose.library import Registered
from designer.importers.models.mongoose.naming import collection_name
from designer.importers.models.mongoose.records import Records
from designer.importers.models.mongoose.schemas import Schema
from designer.importers.names import entity_name
from designer.importers.schemas.openness import MODEL
from designer.text import quoted

_COLLECTION_OPTIONS = ("capped", "collation", "timeseries", "expireAfterSeconds", "expires")
_VIRTUALS = "Virtuals that make no relationship"


class Models:
    def __init__(self, records: Records) -> None:
        self.records, self.rules, self.library = records, records.rules, records.library

    def declared(self, left_out: set[Schema]) -> list[Model]:
        registered = [one for one in self.library.models.values() if one.schema not in left_out]
        made = {one.name: self.model(one) for one in registered if not one.base}
        for one in registered:
            if one.base and one.base.name in made:
                made[one.base.name].other_names.append(one.name)
        schemas = {one.name: one.with_cases() for one in registered if not one.base}
        has_models = bool(made)
        for schema in self._unregistered(left_out):
            name = entity_name(schema.name or PurePath(schema.site.code.name).name.split(".")[0])
            name = schema.name if schema.name[:1].isupper() else name
            if name not in made and (schema.name or not has_models):
                made[name], schemas[name] = (
                    self.model(Registered(name, schema, schema.site)),
                    schema,
                )
                text = f"{name} is taken to be a model, stored in {quoted(made[name].collection)}."
                self.library.note("guessed", "Schemas that no model names", schema.site, text)
            else:
                self.library.note("skipped", "Schemas that no model uses", schema.site, name)
        by_name = {name: one for one in made.values() for name in (*one.other_names, one.name)}
        for name, schema in schemas.items():
            for holder in (schema, *schema.cases.values()):
                for virtual, options in holder.virtuals.items():
                    self._populate(made[name], virtual, options, by_name)
        return list(made.values())

    def _unregistered(self, left_out: set[Schema]) -> list[Schema]:
        used = {one.site for one in self.library.schemas if one.is_part}
        return [
            one
            for one in self.library.schemas
            if one.paths and not one.is_part and one not in left_out
            if one.variable or one.name or one.site not in used
            if one.options.get("_id") is not False
        ]

    def model(self, registered: Registered) -> Model:
        name, schema = registered.name, registered.with_cases()
        record = self.records.document(schema, name)
        stated = registered.collection or schema.options.get("collection", UNDEFINED)
        if isinstance(registered.collection, Unknown):
            self.library.unknown(registered.site, f"the collection of {name}", stated)
        pluralises = self.library.pluralises and schema.options.get("pluralization") is not False
        derived = collection_name(name) if pluralises else name
        model = Model(
            name, stated if isinstance(stated, str) else derived, record, f"{MODEL} {name}"
        )
        model.indexes = Indexes(self.rules).of(schema)
        model.options = {key: self._option(schema, key) for key in _COLLECTION_OPTIONS}
        if not isinstance(model.options["timeseries"], dict):
            del model.options["timeseries"]
        if expiry := model.options.pop("expireAfterSeconds") or model.options["expires"]:
            model.options["expireAfterSeconds"] = seconds(expiry)
        del model.options["expires"]
        if isinstance(key := self._option(schema, "shardKey"), dict):
            model.shard_key = key
        return model

    def _option(self, schema: Schema, key: str) -> Any:
        site = schema.options.site_of(key)
        with suppress(NotKnown):
            return self.rules.unfolder.data(schema.options.get(key), site)
        self.library.unknown(site, "this option")
        return None

    def _populate(self, model: Model, name: str, options: Object, models: dict[str, Model]) -> None:
        """A virtual says that one of its two fields refers to the other."""
        if "foreignField" not in options:
            return
        label, site = f"{model.name}.{name}", options.site
        local, foreign = options.get("localField", "_id"), options["foreignField"]
        if not (isinstance(local, str) and isinstance(foreign, str)):
            self.library.unknown(site, f"the fields that {label} matches")
            return
        if not (wanted := self.rules.model_in(options, label)):
            return
        other = models.get(wanted)
        ours, theirs = model.record.at(local), other and other.record.at(foreign)
        if not (other and ours and theirs):
            missing = f"{wanted}.{foreign}" if ours else f"{model.name}.{local}"
            text = f"{label}: {quoted(missing if other else wanted)} is not in the import."
            self.library.note("skipped", _VIRTUALS, site, text)
            return
        is_forward = local != "_id" and (
            foreign == "_id"
            or ours.is_list
            or _is_unique(other, foreign) > _is_unique(model, local)
        )
        held = (ours if is_forward else theirs).each
        meant = Reference(other.name, foreign) if is_forward else Reference(model.name, local)
        stated = held.reference or meant
        if (models.get(stated.model), stated.key) != (models[meant.model], meant.key):
            text = f"{label} matches a field that refers to {stated.model}.{stated.key}."
            self.library.note("skipped", _VIRTUALS, site, text)
            return
        # One that counts, or picks some, is no name for all of them.
        is_whole = not (is_forward or options.keys() & {"count", "match", "options", "limit"})
        held.reference = stated._replace(name_back=stated.name_back or (name if is_whole else ""))


def _is_unique(model: Model, path: str) -> bool:
    return any(index.get("unique") and list(index["key"]) == [path] for index, _ in model.indexes)
