"""Streams the documents of a file: arrays, one per line or concatenated, JSON or shell syntax."""

import json
import re
from collections.abc import Iterator
from typing import Any

from pydantic_core import from_json

from designer.errors import InputError
from designer.importers.documents.shell import COMMENT, CUT_SHORT, TOO_DEEP, Malformed, read_value
from designer.importers.sources import Window

# What a terminal shows around results: prompts with their commands, and the paging hint.
_CHATTER = (
    r"""Type "it" for more|switched to db \S+"""
    r"""|[\w .:@-]{0,80}(?:\[[\w: ]{1,40}\][\w .-]{0,80})?>[^\n]*+"""
    r"|\.\.\. \d+ more items?|```\w*"
)
_BETWEEN = re.compile(rf"(?:[\s,;\ufeff\x1a\x1e]++|{COMMENT}|{_CHATTER})*+")
_OPENING = re.compile(r'\{\s*(?:"[^"\\\n]{0,40}")?')
_NAME = re.compile(r"""(?:("(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+')|([\w$]++))\s*+:""")
_MARGIN = 300
TOO_LONG = object()
_decode = json.JSONDecoder(strict=False).raw_decode

Document = dict[str, Any]


def next_value(text: str, at: int = 0) -> int:
    """Where it starts: past blanks, commas, comments and a terminal's own words."""
    gap = _BETWEEN.match(text, at)
    return gap.end() if gap else at


def next_text(window: Window) -> str:
    """Moves on to the next value, and gives how it begins; nothing at the end of the file."""
    while True:
        start = next_value(window.text, window.at)
        if window.ended or not _is_at_edge(window.text, start):
            window.at = start
            return window.text[start : start + _MARGIN]
        window.more()


def _is_at_edge(text: str, start: int) -> bool:
    return start > len(text) - _MARGIN or text.startswith("/*", start)


def read_whole(window: Window, most: int | None = None) -> Any:
    """The value that begins here; or TOO_LONG, with nothing used, past `most` characters."""
    while (found := _attempt(window, window.at)) is None:
        if most is not None and len(window.text) - window.at > most:
            return TOO_LONG
        window.more()
    if most is not None and found[1] - window.at > most:
        return TOO_LONG
    value, window.at = found
    return value


def member_names(window: Window) -> Iterator[str]:
    """Those of the object that begins here. The caller reads the value after each."""
    if not next_text(window).startswith("{"):
        raise refusal(window, Malformed("an object, {…}, should begin here", window.at))
    window.at += 1
    while not (opening := next_text(window)).startswith("}"):
        if (name := _NAME.match(window.text, window.at)) is None:
            problem = "a field's name should stand here" if len(opening) == _MARGIN else CUT_SHORT
            raise refusal(window, Malformed(problem, window.at))
        window.at = name.end()
        yield name[2] or (read_value(name[1], 0)[0] if "\\" in name[1] else name[1][1:-1])
    window.at += 1


def document_batches(window: Window, one_list: bool = False) -> Iterator[list[Document]]:
    """A window's worth of documents at a time, to the end of the file or of the list."""
    in_array = False
    seam = ""
    batch: list[Document] = []
    while True:
        if seam and not batch:
            batch = _read_at_once(window, seam)
        after_document = False
        while True:
            text = window.text
            start = next_value(text, window.at)
            if not window.ended and _is_at_edge(text, start):
                break
            if start == len(text):
                if in_array:
                    raise refusal(window, Malformed(CUT_SHORT, window.at))
                yield batch
                return
            if text[start] == ("]" if in_array else "["):
                in_array, after_document, window.at = not in_array, False, start + 1
                if one_list and not in_array:
                    yield batch
                    return
                continue
            if (opening := _OPENING.match(text, start)) is None:
                raise refusal(window, Malformed("a document, {…}, should begin here", start))
            if (found := _attempt(window, start)) is None:
                break
            if after_document and not seam:
                seam = text[window.at - 1 : opening.end()]
            batch.append(found[0])
            after_document, window.at = True, found[1]
        if batch:
            yield batch
            batch = []
        window.more()


def _read_at_once(window: Window, seam: str) -> list[Document]:
    """All whole documents in the window with one call of a fast parser; none if it objects.

    `seam` is how one document ends and the next begins. Text that starts between documents and
    parses as a list of them must also end between documents, so a wrong cut cannot mislead.
    """
    cut = window.text.rfind(seam, window.at) + 1
    joint = seam[: seam.index("{") + 1]
    if not cut or not ("," in joint or "\n" in joint):
        return []
    piece = window.text[window.at : cut].lstrip(", \t\n")
    try:
        batch = from_json(f"[{piece if ',' in joint else piece.replace(joint, '},{')}]")
    except ValueError:
        return []
    if set(map(type, batch)) != {dict}:
        return []
    window.at = cut
    return list(batch)


def _attempt(window: Window, start: int) -> tuple[Any, int] | None:
    """The value at `start` and its end; None if it goes on beyond the window."""
    try:
        return _decode(window.text, start)
    except json.JSONDecodeError as error:
        stops = error.pos > len(window.text) - _MARGIN or error.msg.startswith("Unterminated")
        if stops and not window.ended:
            return None
    except RecursionError:
        raise refusal(window, Malformed(TOO_DEEP, start)) from None
    except ValueError:
        raise refusal(window, Malformed("a number has too many digits", start)) from None
    try:
        return read_value(window.text, start, exactly=window.is_read_exactly)
    except Malformed as fault:
        if fault.wants_more and not window.ended:
            return None
        raise refusal(window, fault) from None


def refusal(window: Window, fault: Malformed) -> InputError:
    return InputError(f"{window.place(fault.position)}: {fault}.")
