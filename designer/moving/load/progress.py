"""Shows how far a load has come."""

import sys
from collections.abc import Callable
from time import monotonic

from designer.exports.literals import plain_line
from designer.text import byte_size

# Is told the stage, and how far that has come.
Progress = Callable[[str, str], None]
_SECONDS_ON_A_TERMINAL, _SECONDS_IN_A_LOG = 0.1, 10


def silent(stage: str, detail: str) -> None:
    pass


def in_bytes(progress: Progress, stage: str) -> Callable[[int], None]:
    """For a reader of files, which tells how many more bytes it has read."""
    read = 0

    def advance(size: int) -> None:
        nonlocal read
        read += size
        progress(stage, byte_size(read))

    return advance


class ProgressLine:
    """On a terminal, one line that changes. In a log, a line for each stage, and now and then."""

    def __init__(self) -> None:
        self._is_terminal = sys.stderr.isatty()
        self._stage, self._shown = "", 0.0

    def __call__(self, stage: str, detail: str) -> None:
        pause = _SECONDS_ON_A_TERMINAL if self._is_terminal else _SECONDS_IN_A_LOG
        is_new = stage != self._stage
        if is_new or monotonic() - self._shown > pause:
            self._stage, self._shown = stage, monotonic()
            has_detail = detail and (self._is_terminal or not is_new)
            text = plain_line(f"{stage}: {detail}" if has_detail else f"{stage}…")
            line = f"\r\x1b[K{text[:79]}" if self._is_terminal else f"{text}\n"
            print(line, end="", file=sys.stderr, flush=True)

    def clear(self) -> None:
        if self._is_terminal:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
