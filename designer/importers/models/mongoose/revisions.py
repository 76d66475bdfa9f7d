"""Finds what has been edited in an exported file, so that its comment never overrules the code.

An edited field is read from the code alone. Any other edit that the comment would hide is a
`Misfit`, since the relationships are spelt out there.
"""

from collections.abc import Container, Iterable, Iterator
from typing import NoReturn

from designer.importers.javascript.syntax import Site, text_of
from designer.importers.models.mongoose.annotations import Annotations, Misfit, checksum
from designer.importers.models.mongoose.library import Mongoose, name_in
from designer.importers.models.mongoose.schemas import Path, Schema
from designer.text import quoted


class Revisions:
    """`schemas` are those that were exported, by their variables."""

    def __init__(self, file: str, notes: Annotations, library: Mongoose) -> None:
        self.file, self.notes, self.library = file, notes, library
        own = {one.variable: one for one in library.schemas if one.site.code.name == file}
        named = [one.variable for one in notes.entities]
        named += [str(shape["variable"]) for shape in notes.shapes if "variable" in shape]
        for variable in (*notes.written, *named):
            if variable not in own or variable not in notes.written:
                self._refuse(f"There is no schema {quoted(variable[:200])}.")
        self.schemas = {variable: own[variable] for variable in notes.written}
        self._named = {own[variable] for variable in named}
        self._edited = {schema: self._edited_paths(schema) for schema in self.schemas.values()}

    def settle(self) -> None:
        """Takes the edited fields out of the notes, and the implied indexes out of the schemas."""
        self._check_models()
        self._check_references()
        self._check_links()
        self._drop_implied_indexes()
        for variable, schema in self.schemas.items():
            stated = self.notes.fields.get(variable, {})
            for name, note in list(stated.items()):
                if name in self._edited[schema] or self._holds_edits(schema.paths.get(name)):
                    stated[name] = {"unique": True} if note.get("unique") else {}

    def _refuse(self, why: str) -> NoReturn:
        raise Misfit(self.file, why)

    def _refuse_path(self, schema: Schema, name: str) -> NoReturn:
        label = f"{schema.variable or schema.name}.{name}".removeprefix(".")
        self._refuse(f"{quoted(label[:200])} is new or changed, and bears on a relationship.")

    def _edited_paths(self, schema: Schema) -> set[str]:
        written = self.notes.written[schema.variable]
        for name, options in schema.virtuals.items():
            if written.get(name) != _checksum(options.site):
                self._refuse_path(schema, name)
        now = {name: _checksum(one.site) for name, one in schema.paths.items() if not one.is_set}
        names = (written.keys() - schema.virtuals.keys()) | schema.paths.keys()
        return {name for name in names if written.get(name) != now.get(name, "")}

    def _check_models(self) -> None:
        models = self.library.models
        now = {
            name
            for name, model in models.items()
            if self.file in (model.site.code.name, model.schema.site.code.name)
            or (model.base and model.base.name in self.notes.models)
        }
        if changed := sorted(now ^ set(self.notes.models)):
            self._refuse(f"The model {quoted(changed[0][:200])} is new or gone.")
        for entity in self.notes.entities:
            if entity.model and entity.model not in now:
                self._refuse("The comment is damaged.")
        series = sum("timeseries" in schema.options for schema in self.schemas.values())
        if series != sum(bool(link.get("time_series")) for link in self.notes.relationships):
            self._refuse("A time series is new or gone.")

    def _check_references(self) -> None:
        """One from another file would not find its model among the others."""
        ours = _within(self.schemas.values())
        for schema in _within(self.library.schemas):
            for name, path in schema.paths.items():
                if schema in self._edited and name not in self._edited[schema]:
                    continue
                stated = [one.options for one in (path, path.innermost)]
                targets = [name_in(one["ref"]) for one in stated if "ref" in one]
                if any(schema in ours or one in self.notes.models for one in targets):
                    self._refuse_path(schema, name)

    def _check_links(self) -> None:
        """The paths that only serve a relationship, and the schemas within them."""
        for entity in self.notes.entities:
            schema = self.schemas[entity.variable]
            for name in (*entity.derived, *entity.renamed):
                if name in self._edited[schema] or self._holds_edits(schema.paths.get(name)):
                    self._refuse_path(schema, name)
        models = (one for one in self.library.models.values() if one.schema in self._named)
        own = _within([*self._named, *(case for one in models for case in one.cases.values())])
        # The others are buckets, links and the base of a shared collection.
        for schema, names in self._edited.items():
            for name in () if schema in own else sorted(names):
                self._refuse_path(schema, name)

    def _holds_edits(self, path: Path | None) -> bool:
        """Entities and shapes are read from their own schemas, wherever they are held."""
        inner = path.innermost.schema if path else None
        return any(map(self._edited.get, _within([inner] if inner else [], self._named)))

    def _drop_implied_indexes(self) -> None:
        left = set(self.notes.implied_indexes)
        for schema in self.library.schemas:
            if schema.site.code.name == self.file:
                calls = [(_checksum(call.site), call) for call in schema.indexes]
                schema.indexes = [call for its, call in calls if its not in left]
                left -= {its for its, _ in calls}
        if left:
            self._refuse("A unique index is changed or gone.")


def _checksum(site: Site) -> str:
    return checksum(text_of(site.node))


def _within(schemas: Iterable[Schema], but: Container[Schema] = ()) -> dict[Schema, None]:
    """These and all that they hold, without entering those in `but`."""
    found: dict[Schema, None] = {}
    pending = list(schemas)
    for schema in pending:
        if schema not in found and schema not in but:
            found[schema] = None
            pending += _held_by(schema)
    return found


def _held_by(schema: Schema) -> Iterator[Schema]:
    yield from filter(None, (path.innermost.schema for path in schema.paths.values()))
    yield from schema.cases.values()
