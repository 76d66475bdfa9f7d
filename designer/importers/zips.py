"""A zip archive, read like the folder that it holds."""

import zipfile
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import PurePosixPath

from designer import limits
from designer.errors import InputError
from designer.importers.folders import HIDDEN
from designer.importers.names import printable
from designer.importers.streams import Source


def unzipped(sources: list[Source], open_files: ExitStack, is_upload: bool) -> Iterator[Source]:
    """An archive within a folder or another archive is not opened."""
    for source in sources:
        if source.folder or not source.name.lower().endswith(".zip"):
            yield source
            continue
        try:
            archive = open_files.enter_context(zipfile.ZipFile(source.file))
            members = _members(archive)
            if is_upload and len(members) > limits.IMPORT_FOLDER_FILES:
                raise InputError(
                    f"{source.name} holds more than {limits.IMPORT_FOLDER_FILES:,} files. "
                    "Run “nestwise infer” on it, and upload the design file that it writes."
                )
            for name, member in members.items():
                file = open_files.enter_context(archive.open(member))
                yield Source(f"{source.name}/{name}", file, source.name)
        except (zipfile.BadZipFile, UnicodeDecodeError, ValueError) as error:
            if isinstance(error, InputError):
                raise
            raise InputError(f"{source.name} is damaged, and cannot be unpacked.") from None
        except RuntimeError:
            problem = "needs a password, or is packed in an unusual way"
            raise InputError(f"{source.name} {problem}. Unpack it first.") from None
        except OSError as error:
            raise InputError(f"Cannot read {source.name}: {error.strerror}.") from None


def _members(archive: zipfile.ZipFile) -> dict[str, zipfile.ZipInfo]:
    """A tool's own folder is one entry, so that it is named and no more."""
    found: dict[str, zipfile.ZipInfo] = {}
    for member in archive.infolist():
        path = PurePosixPath(member.filename.replace("\\", "/").lstrip("/"))
        steps = [printable(step) or "file" for step in path.parts]
        hidden = next((at for at, step in enumerate(steps) if HIDDEN.match(step)), len(steps))
        if steps and not member.is_dir():
            found.setdefault("/".join(steps[: hidden + 1]), member)
    return found
