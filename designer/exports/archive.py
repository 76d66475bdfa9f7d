"""An export as a zip file."""

from typing import IO
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from designer.exports.registry import Export


def write_zip(export: Export, into: IO[bytes]) -> None:
    """The same export always gives the same bytes: no entry carries today's date."""
    with ZipFile(into, "w") as archive:
        for file in export.files.values():
            entry = ZipInfo(file.path)
            entry.compress_type = ZIP_DEFLATED
            entry.external_attr = 0o100644 << 16
            with archive.open(entry, "w") as content:
                for chunk in file.chunks():
                    content.write(chunk.encode())
