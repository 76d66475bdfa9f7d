"""Reads the import form: its files, its pasted text and what was unticked."""

import io

from django.http import HttpRequest

from designer import limits
from designer.design.model import Design
from designer.errors import InputError
from designer.importers.choosing import without
from designer.importers.names import printable
from designer.importers.reading import PASTED, Options, import_sources, in_reading_order
from designer.importers.recognising import KINDS
from designer.importers.report import Imported
from designer.importers.sources import Source
from designer.importers.sql.dialects import DIALECTS
from designer.text import byte_size


def sources_of(request: HttpRequest) -> list[Source]:
    files = request.FILES.getlist("files")
    # The page sends pasted text as a file, since a form's fields are limited to a few MB.
    pasted = request.FILES.getlist("text")
    if sum(file.size or 0 for file in files + pasted) > limits.IMPORT_UPLOAD_BYTES:
        raise InputError(
            f"The browser imports up to {byte_size(limits.IMPORT_UPLOAD_BYTES)} at a time. "
            "For more, run “nestwise infer” and upload the design file that it writes."
        )
    sources = [Source(printable(file.name or "") or "file", file) for file in files]
    sources.sort(key=lambda source: in_reading_order(source.name))
    text = b"".join(file.read() for file in pasted) or request.POST.get("text", "").encode()
    return sources + ([Source(PASTED, io.BytesIO(text))] if text.strip() else [])


def read_form(request: HttpRequest) -> Imported:
    if not (sources := sources_of(request)):
        raise InputError("Choose a file or paste some text first.")
    chosen = request.POST.get("kind", "")
    options = Options(
        kind="sql"
        if chosen in DIALECTS
        else next((kind for kind in KINDS if kind == chosen), None),
        dialect=chosen if chosen in DIALECTS else None,
        name=request.POST.get("name", "").strip(),
        enums="no_values" not in request.POST,
    )
    return import_sources(sources, options)


def ticked(request: HttpRequest, imported: Imported) -> Design:
    """The imported design without the lines of "unticked", such as "entity:Film"."""
    unticked = set(request.POST.get("unticked", "").splitlines())
    design, report = imported
    design = without(
        design,
        [entity.name for entity in design.entities if f"entity:{entity.name}" in unticked],
        [link.name for link in design.relationships if f"relationship:{link.name}" in unticked],
        [guess for guess in report.enums if f"enum:{guess.label}" in unticked],
    )
    if not design.entities:
        raise InputError("Every entity is unticked, so there is nothing to import.")
    return design
