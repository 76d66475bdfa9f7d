"""Reads the import form: its files, folders and pasted text, and what was ticked."""

import io
from typing import IO, Annotated, Any

from django.core.files.uploadedfile import UploadedFile
from django.http import HttpRequest
from pydantic import Field, TypeAdapter, ValidationError

from designer import limits
from designer.errors import InputError
from designer.importers.choosing import without
from designer.importers.folders import in_reading_order
from designer.importers.names import printable
from designer.importers.reading import PASTED, ImportOptions, import_sources
from designer.importers.recognising import KINDS
from designer.importers.report import Imported
from designer.importers.sql.dialects import DIALECTS
from designer.importers.streams import Source
from designer.text import byte_size

_LISTING = TypeAdapter(list[tuple[str, Annotated[int, Field(ge=0)]]])
_LONGEST_ENTRY = 1_000
COMMAND = "nestwise infer"


def _for_more(command: str) -> str:
    return f"For more, run “{command}” and upload the design file that it writes."


def _path(text: str) -> str:
    """A long name stays whole, since its ending says what the file is."""
    steps = (step if step.isprintable() else printable(step) for step in text.split("/"))
    return "/".join(step[:255] or "file" for step in steps)


class _Slice(io.RawIOBase):
    """One file within an upload of many."""

    def __init__(self, whole: IO[bytes], start: int, size: int) -> None:
        self._whole, self._start, self._size, self._at = whole, start, size, 0

    def readinto(self, buffer: Any) -> int:
        self._whole.seek(self._start + self._at)
        chunk = self._whole.read(min(len(buffer), self._size - self._at))
        buffer[: len(chunk)] = chunk
        self._at += len(chunk)
        return len(chunk)

    def seek(self, offset: int, whence: int = 0) -> int:
        self._at = min(offset + (0, self._at, self._size)[whence], self._size)
        return self._at


def _folder_files(
    listing: "UploadedFile[bytes]", content: "UploadedFile[bytes]", command: str
) -> list[Source]:
    """Folders come as one upload, since each upload holds a file open and loses its path.

    The `listing` has [path, bytes] for each file, in the order of the `content`.
    """
    too_many = InputError(
        f"The browser imports folders of up to {limits.IMPORT_FOLDER_FILES:,} files. "
        + _for_more(command)
    )
    damaged = InputError("The folder did not arrive whole. Choose it again.")
    if (listing.size or 0) > limits.IMPORT_FOLDER_FILES * _LONGEST_ENTRY:
        raise too_many
    try:
        entries = _LISTING.validate_json(listing.read())
    except ValidationError:
        raise damaged from None
    if len(entries) > limits.IMPORT_FOLDER_FILES:
        raise too_many
    if sum(size for _, size in entries) != content.size:
        raise damaged
    sources, start = [], 0
    for path, size in entries:
        name = _path(path)
        file: Any = _Slice(content, start, size)
        sources.append(Source(name, file, name.split("/")[0]))
        start += size
    return sorted(sources, key=lambda source: in_reading_order(source.folder))


def sources_of(request: HttpRequest, command: str = COMMAND) -> list[Source]:
    """`command` takes what is too large for the browser."""
    uploads = request.FILES
    sizes = (file.size for key in ("files", "folders", "text") for file in uploads.getlist(key))
    if sum(size or 0 for size in sizes) > limits.IMPORT_UPLOAD_BYTES:
        most = byte_size(limits.IMPORT_UPLOAD_BYTES)
        raise InputError(f"The browser imports up to {most} at a time. {_for_more(command)}")
    files = [Source(_path(file.name or ""), file) for file in uploads.getlist("files")]
    sources = sorted(files, key=lambda source: in_reading_order(source.name))
    if (listings := uploads.getlist("listing")) and (contents := uploads.getlist("folders")):
        sources = _folder_files(listings[0], contents[0], command) + sources
    # The page sends pasted text as a file, since a form's fields are limited to a few MB.
    pasted = b"".join(file.read() for file in uploads.getlist("text"))
    text = pasted or request.POST.get("text", "").encode()
    return sources + ([Source(PASTED, io.BytesIO(text))] if text.strip() else [])


def _lines(request: HttpRequest, key: str) -> frozenset[str]:
    return frozenset(request.POST.get(key, "").splitlines())


def read_form(request: HttpRequest) -> Imported:
    """Of the values seen in documents it takes those offers whose labels are lines of "enums"."""
    if not (sources := sources_of(request)):
        raise InputError("Choose a file or paste some text first.")
    chosen = request.POST.get("kind", "")
    options = ImportOptions(
        kind="sql"
        if chosen in DIALECTS
        else next((kind for kind in KINDS if kind == chosen), None),
        dialect=chosen if chosen in DIALECTS else None,
        name=request.POST.get("name", "").strip(),
        enums=_lines(request, "enums"),
        most_bytes=limits.IMPORT_UNPACKED_BYTES,
        vectors=_lines(request, "enums"),
    )
    return import_sources(sources, options)


def ticked(request: HttpRequest) -> Imported:
    """The import without the lines of "unticked", such as "entity:Film"."""
    unticked = _lines(request, "unticked")
    design, report = read_form(request)
    design = without(
        design,
        [entity.name for entity in design.entities if f"entity:{entity.name}" in unticked],
        [link.name for link in design.relationships if f"relationship:{link.name}" in unticked],
    )
    if not design.entities:
        raise InputError("Every entity is unticked, so there is nothing to import.")
    return Imported(design, report)
