"""The file of the rows that did not fit: one line of JSON for each, with its reason."""

import os
from pathlib import Path

from designer.errors import InputError
from designer.records.staging.misfits import Misfits

_START = b'{"of": '


def check_rejects_file(path: Path) -> None:
    """Only an earlier file of its kind is replaced, and never a source or a design."""
    try:
        if path.exists():
            with path.open("rb") as file:
                if not path.is_file() or file.read(len(_START)) not in (b"", _START):
                    raise InputError(f"{path} exists, and is not a file of rejected rows.")
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None


def write_rejects(path: Path, misfits: Misfits) -> None:
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("w", encoding="utf-8", newline="\n") as file:
            file.writelines(f"{line}\n" for line in misfits.lines())
        draft.replace(path)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
