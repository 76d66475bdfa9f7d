"""Reads a `mongod` or `mongos` log, or an export of `system.profile`, into a recording."""

import re
from collections.abc import Iterator
from itertools import chain

from designer.capture.mongodb.recordings.entries import (
    QUERY_LINE,
    Document,
    as_document,
    is_log_line,
    is_profiled,
    number,
)
from designer.capture.mongodb.recordings.overlaps import Line
from designer.capture.mongodb.recordings.recording import Recording, Setting, Stretch, parsed
from designer.errors import InputError
from designer.importers.documents.reader import document_batches, next_value
from designer.importers.sources import Window
from designer.text import counted

BLOCK_CHARACTERS = 2_000_000

_LOG_LINE = re.compile(r'^[^{\[\n]{0,200}\{ ?"(?:t|attr)": ?[{"][^\n]*"msg": ?"', re.M)
_OPTIONS, _PROFILER_CHANGED = 21951, 48742


def is_log(head: str) -> bool:
    """One entry a line, as the server writes it."""
    return bool(_LOG_LINE.search(head))


def is_documents(head: str) -> bool:
    return bool(re.match(r"\{|\[\s*[{\]]", head[next_value(head) :]))


def read_log(window: Window, recording: Recording) -> None:
    recording.begin(Stretch(window.name))
    block: list[Line] = []
    size = count = foreign = 0
    last = ""
    for count, line in enumerate(chain.from_iterable(_lines(window)), 1):
        if not line.endswith("}") and not (line := line.rstrip(" \t,")).endswith("}"):
            foreign += line not in ("", "[", "]")
        elif '"Slow query"' in line:
            block.append((count, line))
            size += len(line)
            if size > BLOCK_CHARACTERS:
                recording.add(block)
                block, size = [], 0
        elif '"ctx"' not in line:
            foreign += 1
        elif ("21951" in line or "48742" in line) and (change := _change_in(parsed(line))):
            recording.add(block)
            block, size = [], 0
            _change_setting(recording, *change)
        last = line or last
    is_cut = '{"t"' in last and not parsed(last)
    if is_cut and block and block[-1][1] is last:
        block.pop()
    recording.add(block)
    if is_cut:
        recording.notes.append(f"{window.name} is cut short. Its last line was left out.")
    if foreign := foreign - (is_cut and not last.endswith("}")):
        recording.notes.append(
            f"{window.name} is mixed with other text, or damaged: {counted(foreign, 'line')} of "
            f"{count:,} could not be read as MongoDB's."
        )


def _lines(window: Window) -> Iterator[list[str]]:
    while not window.ended:
        if (end := window.text.rfind("\n", window.at)) >= 0:
            yield window.text[window.at : end].split("\n")
            window.at = end + 1
        window.more()
    if rest := window.text[window.at :].removesuffix("\n"):
        yield rest.split("\n")


def _change_in(line: Document) -> tuple[Setting | None, Setting] | None:
    """What the server logged until this line, if it says, and what it logs from there on."""
    facts, kind = as_document(line.get("attr")), number(line.get("id"))
    if kind == _PROFILER_CHANGED:
        return Setting.of(facts.get("from")), Setting.of(facts.get("to"))
    if kind == _OPTIONS:
        given = as_document(facts.get("options")).get("operationProfiling")
        return None, Setting.of(given, "slowOpThresholdMs", "slowOpSampleRate")
    return None


def _change_setting(recording: Recording, before: Setting | None, after: Setting) -> None:
    stretch = recording.stretches[-1]
    stretch.setting = before or stretch.setting
    # A restart also begins a stretch, so that the time in which the server was down does not count.
    if after != before:
        recording.begin(Stretch(stretch.source, after))


def read_documents(window: Window, recording: Recording) -> None:
    """A profile, or a log that was put into a list or spread over lines."""
    documents = chain.from_iterable(document_batches(window))
    if (first := next(documents, None)) is None:
        raise InputError(f"{window.name} holds no entry. Was the profiler switched on?")
    if not (is_profiled(first) or is_log_line(first)):
        raise InputError(
            f"{window.name} holds documents, but no MongoDB log or profile. An export of "
            "system.profile needs all its fields. To import data, use “nestwise infer”."
        )
    recording.begin(Stretch(window.name, is_profile=is_profiled(first)))
    recording.add_documents(
        one for one in chain([first], documents) if is_profiled(one) or _is_query(one)
    )


def _is_query(line: Document) -> bool:
    return number(line.get("id")) == QUERY_LINE
