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
_MARGIN = 300
_decode = json.JSONDecoder(strict=False).raw_decode

Document = dict[str, Any]


def next_value(text: str, at: int = 0) -> int:
    """Where it starts: past blanks, commas, comments and a terminal's own words."""
    gap = _BETWEEN.match(text, at)
    return gap.end() if gap else at


def document_batches(window: Window) -> Iterator[list[Document]]:
    """A window's worth of documents at a time."""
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
            if not window.ended and (start > len(text) - _MARGIN or text.startswith("/*", start)):
                break
            if start == len(text):
                if in_array:
                    raise refusal(window, Malformed(CUT_SHORT, window.at))
                yield batch
                return
            if text[start] == ("]" if in_array else "["):
                in_array, after_document, window.at = not in_array, False, start + 1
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
        return read_value(window.text, start)
    except Malformed as fault:
        if fault.wants_more and not window.ended:
            return None
        raise refusal(window, fault) from None


def refusal(window: Window, fault: Malformed) -> InputError:
    return InputError(f"{window.place(fault.position)}: {fault}.")
