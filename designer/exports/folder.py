"""Writes an export into a folder that may hold an earlier one, and other people's files.

A list in the folder records what was exported, with checksums. Only a file on that list, unchanged
since, is ever overwritten or removed; any other that is in the way is renamed.
"""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import file_digest
from itertools import count
from pathlib import Path, PurePosixPath
from tempfile import mkdtemp

from designer.errors import InputError
from designer.exports import readme
from designer.exports.registry import Export

RECORD = ".nestwise-export.json"
SECOND_README = "README.nestwise.md"


def write_folder(export: Export, folder: Path) -> list[Path]:
    """Returns the files that were set aside. If any file cannot be made, nothing is changed."""
    try:
        earlier = _recorded(folder)
        files = dict(export.files)
        if readme.PATH not in earlier and _is_another_readme(folder / readme.PATH):
            files[SECOND_README] = files.pop(readme.PATH)
        for path in files:
            _check_way(folder, path)
        with _workspace(folder) as drafts:
            for path, file in files.items():
                (drafts / path).parent.mkdir(parents=True, exist_ok=True)
                with (drafts / path).open("w", encoding="utf-8", newline="\n") as draft:
                    draft.writelines(file.chunks())
            checksums = {path: _checksum(drafts / path) for path in files}
            (drafts / RECORD).write_text(json.dumps(checksums, indent=1) + "\n", encoding="utf-8")
            return _move_in(drafts, folder, checksums, earlier)
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}.") from None


def _recorded(folder: Path) -> dict[str, object]:
    """The earlier export's files. The list is only a file, so it cannot lead out of the folder."""
    try:
        listed = json.loads((folder / RECORD).read_bytes())
    except (OSError, ValueError, RecursionError):
        return {}
    root = folder.resolve()
    return {
        path: checksum
        for path, checksum in (listed.items() if isinstance(listed, dict) else ())
        if "\0" not in path
        and (root / path).resolve() == root / path
        and root in (root / path).parents
        and (root / path).is_file()
    }


def _is_another_readme(path: Path) -> bool:
    return path.is_symlink() or (path.exists() and readme.MARK.encode() not in path.read_bytes())


def _check_way(folder: Path, path: str) -> None:
    for parent in PurePosixPath(path).parents[:-1]:
        place = folder / parent
        if place.is_symlink() or (place.exists() and not place.is_dir()):
            raise InputError(f"{place} must be a plain folder. Move it, or choose another --out.")


@contextmanager
def _workspace(folder: Path) -> Iterator[Path]:
    """A scratch folder inside `folder`, which is made if need be and unmade if it stays empty."""
    made = [place for place in (folder, *folder.parents) if not place.exists()]
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is not a folder.")
    folder.mkdir(parents=True, exist_ok=True)
    drafts = Path(mkdtemp(prefix=".nestwise-", dir=folder))
    try:
        yield drafts
    finally:
        shutil.rmtree(drafts)
        for place in made:
            with suppress(OSError):
                place.rmdir()


def _move_in(
    drafts: Path, folder: Path, checksums: dict[str, str], earlier: dict[str, object]
) -> list[Path]:
    renamed = []
    # Stale files go first: where case is ignored, Posts.json may be the new posts.json.
    for path in [path for path in earlier if path not in checksums]:
        if _checksum(folder / path) == earlier[path]:
            (folder / path).unlink()
        else:
            renamed.append(set_aside(folder / path))
        with suppress(OSError):
            (folder / path).parent.rmdir()
    for path, checksum in checksums.items():
        place = folder / path
        is_plain = place.is_file() and not place.is_symlink()
        is_ours = is_plain and _checksum(place) in (checksum, earlier.get(path))
        if not is_ours and (place.is_symlink() or place.exists()):
            renamed.append(set_aside(place))
        place.parent.mkdir(parents=True, exist_ok=True)
        (drafts / path).replace(place)
    (drafts / RECORD).replace(folder / RECORD)
    return renamed


def set_aside(path: Path) -> Path:
    names = (
        path.with_name(f"{path.name}.bak{number if number > 1 else ''}") for number in count(1)
    )
    return path.rename(next(name for name in names if not (name.exists() or name.is_symlink())))


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()
