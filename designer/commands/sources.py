"""For the commands that read a user's files: finding them, progress, and saving the design."""

import re
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from designer.design.file import save_design, write_design
from designer.design.model import Design
from designer.errors import InputError
from designer.importers.folders import files_in
from designer.importers.reading import PASTED
from designer.importers.streams import Source

_LONG_INPUT_BYTES = 5_000_000


def files_and_uris(sources: list[str], out: Path) -> tuple[list[Source], list[str]]:
    """A folder gives its files, but for `out` and its backup."""
    uris = [source for source in sources if re.match(r"mongodb(\+srv)?://", source)]
    return [file for source in sources if source not in uris for file in _files(source, out)], uris


def _files(source: str, out: Path) -> list[Source]:
    if "://" in source or re.search(r":[^\\/]*@", source):
        # Not repeated in the message: it may hold a password.
        raise InputError("Only mongodb:// and mongodb+srv:// addresses can be read.")
    if source == "-":
        return [Source(PASTED, sys.stdin.buffer)]
    path = Path(source)
    if not path.is_dir():
        return [Source(str(path), path)]
    ours = (out.resolve(), Path(f"{out}.bak").resolve())
    if not (files := [file for file in files_in(path) if Path(file.name).resolve() not in ours]):
        raise InputError(f"{path} holds no file.")
    return files


def _size(source: Source) -> int:
    is_file = isinstance(source.file, Path) and source.file.is_file()
    return Path(source.name).stat().st_size if is_file else 0


@contextmanager
def progress(files: Iterable[Source]) -> Iterator[Callable[[int], None] | None]:
    """A bar on a terminal; in a log, a line for each tenth of a very long input."""
    total = sum(map(_size, files))
    if total >= _LONG_INPUT_BYTES and sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import Progress

        with Progress(console=Console(stderr=True), transient=True) as bar:
            task = bar.add_task("Reading", total=total)
            yield lambda size: bar.advance(task, size)
        return
    done = 0

    def advance(size: int) -> None:
        nonlocal done
        if 10 * (done + size) // total > 10 * done // total:
            say(f"Read {min(100, 100 * (done + size) // total)}%")
        done += size

    yield advance if total >= 10 * _LONG_INPUT_BYTES else None


def say(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def printable(text: str) -> str:
    """A file's own text must not steer the terminal."""
    return re.sub("[\x00-\x1f\x7f-\x9f]", " ", text)


def save_with_backup(design: Design, out: Path) -> None:
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        if out.is_file() and out.read_bytes() not in (b"", write_design(design).encode()):
            say(f"The earlier {out.name} is kept as {shutil.copy(out, f'{out}.bak')}.")
    except OSError as error:
        raise InputError(f"Cannot write {out}: {error.strerror}.") from None
    save_design(design, out)
