"""Reads the Mongoose models in an application's files."""

import re
from collections import Counter

from designer.importers.draft import Draft
from designer.importers.javascript.finding import Finder
from designer.importers.javascript.syntax import Code, Site, text_of
from designer.importers.models.entities import add_models
from designer.importers.models.files import USES_MONGOOSE, CodeFiles
from designer.importers.models.mongoose.exported import Rebuilder, annotations_in
from designer.importers.models.mongoose.library import Mongoose
from designer.importers.models.mongoose.models import Models
from designer.importers.models.mongoose.records import Records
from designer.importers.models.mongoose.rules import Rules
from designer.importers.models.mongoose.schemas import Schema
from designer.importers.report import ImportNote, Report, SourcePlace
from designer.text import counted

_USES = re.compile(USES_MONGOOSE)


class _Files:
    def __init__(self, files: CodeFiles, report: Report) -> None:
        self._files, self._report = files, report
        self.find = Finder(files.sources, files.loose, files.text).find
        self.parsed: dict[str, Code] = {}

    def code(self, name: str) -> Code:
        if name not in self.parsed:
            start = "module.exports = " if name.endswith(".json") else ""
            self.parsed[name] = Code(name, start + self._files.text(name))
            self._check(self.parsed[name])
        return self.parsed[name]

    def _check(self, code: Code) -> None:
        """A fault elsewhere may only be syntax that is newer than the grammar."""
        for node in code.faults():
            site, top = Site(code, node), node
            while top.parent is not None and top.parent.parent is not None:
                top = top.parent
            if _USES.search(text_of(site.statement().node)) or (top == node == code.root):
                raise site.refusal()
            if site.statement().node == top:
                text = f"{site.statement().excerpt} may be read only in part."
                self._report.note("skipped", "Code that is not valid", site.place, text)


def read_mongoose(files: CodeFiles, drafts: list[Draft], report: Report) -> None:
    """Adds a draft for each file that Nestwise exported, and one for all the others."""
    names = files.using_mongoose
    exported = {name: notes for name in names if (notes := annotations_in(name, files.text(name)))}
    code = _Files(files, report)
    library = Mongoose(report, code, set(exported))
    for name in names:
        library.program.read(code.code(name))
    library.program.explore(_USES, set(names), with_helpers=True)
    library.nest.finish()
    library.finish()
    stated = {
        (name, variable): fields
        for name, notes in exported.items()
        for variable, fields in notes.fields.items()
    }
    models = Models(Records(Rules(library), stated))
    rebuilt: set[Schema] = set()
    for name, notes in exported.items():
        rebuilder = Rebuilder(name, notes, models, Draft.beside(report))
        rebuilder.add()
        drafts.append(rebuilder.draft)
        rebuilt |= set(rebuilder.schemas.values())
    drafts.append(draft := Draft.beside(report))
    add_models(models.declared(rebuilt), draft)
    schemas = Counter(one.code.name for one in {schema.site for schema in library.schemas})
    for name in code.parsed:
        what = counted(schemas[name], "Mongoose schema") if name in schemas else "what models use"
        files.read.append(ImportNote(SourcePlace(name), what))
