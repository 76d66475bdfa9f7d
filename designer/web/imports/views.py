"""Previews an import, then makes a design of it or adds it to one."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_GET, require_POST

from designer import limits
from designer.adding import Added, add_to
from designer.design.file import build
from designer.design.model import Design
from designer.design.sentences import describe_relationship
from designer.errors import InputError
from designer.importers.folders import HIDDEN, SUFFIXES
from designer.importers.report import Imported
from designer.importers.sql.dialects import DIALECTS
from designer.targets import TARGET_LABELS
from designer.text import counted, listed
from designer.web import store
from designer.web.access import Level, Opened, design_view, signed_in
from designer.web.advice.cache import advice_for
from designer.web.imports.uploads import COMMAND, read_form, ticked
from designer.web.responses import go_to

_FORM = {
    "command": COMMAND,
    "dialects": list(DIALECTS.values()),
    "most_bytes": limits.IMPORT_UPLOAD_BYTES,
    "most_files": limits.IMPORT_FILES,
    "most_in_folders": limits.IMPORT_FOLDER_FILES,
    "suffixes": " ".join(SUFFIXES),
    "hidden": HIDDEN.pattern,
}
_STORED_TODAY = {
    "embed": "embedded today",
    "parent_ref": "a reference today",
    "child_refs": "a list of ids today",
    "two_way": "on both sides today",
}


@require_GET
def page(request: HttpRequest) -> HttpResponse:
    return render(request, "imports/page.html", {"frame": "base.html", **_FORM})


@require_GET
@design_view(Level.EDIT)
def page_of_design(request: HttpRequest, opened: Opened) -> HttpResponse:
    context: dict[str, Any] = {"frame": "design/page.html", "tab": "import", **_FORM}
    return opened.render("imports/page.html", **context)


@require_POST
def preview(request: HttpRequest) -> HttpResponse:
    return _preview(request, None)


@require_POST
@design_view(Level.EDIT)
def preview_for_design(request: HttpRequest, opened: Opened) -> HttpResponse:
    return _preview(request, opened)


def _preview(request: HttpRequest, opened: Opened | None) -> HttpResponse:
    try:
        design, report = imported = read_form(request)
        added = _added(opened.design, imported) if opened else Added(design, {}, {})
    except InputError as error:
        return render(request, "imports/preview.html", {"problem": str(error)}, status=422)
    context = {
        "opened": opened,
        "imported": design,
        "report": report,
        "topics": report.topics(),
        "targets": TARGET_LABELS,
        "entities": [
            (entity, report.origins["entity", entity.name], added.entities.get(entity.name))
            for entity in design.entities
        ],
        "relationships": [
            (
                link,
                report.origins["relationship", link.name],
                describe_relationship(link),
                _STORED_TODAY.get(link.stored_as or ""),
                added.relationships.get(link.name),
            )
            for link in design.relationships
        ],
    }
    return render(request, "imports/preview.html", context)


def _added(design: Design, imported: Imported) -> Added:
    return add_to(design, imported, lambda one: advice_for(one).layout)


def _summary(imported: Imported) -> str:
    names = [note.place.source for note in imported.report.understood]
    source = listed(names) if len(names) <= 3 else counted(len(names), "file")
    return f"Imported {counted(len(imported.design.entities), 'entity')} from {source}"


@require_POST
def create(request: HttpRequest) -> HttpResponse:
    imported = ticked(request)
    design = imported.design
    target = request.POST.get("target", design.target)
    design = design.replace(target=build(Design, {"name": design.name, "target": target}).target)
    project = store.create(signed_in(request), design, _summary(imported))
    return go_to(request, project.get_absolute_url())


@require_POST
@design_view(Level.EDIT)
def add(request: HttpRequest, opened: Opened) -> HttpResponse:
    imported = ticked(request)
    if opened.edit(lambda old: (_added(old, imported).design, _summary(imported))) is None:
        raise InputError("The design already holds all of this, so nothing was added.")
    return go_to(request, opened.project.get_absolute_url())
