"""Keeps text that may have been read in the wrong encoding out of a design's names and rules.

In a row or a comment it does no harm, so a file is not refused for that.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from designer.caching import cached_property
from designer.errors import InputError
from designer.importers.draft import Draft
from designer.importers.report import Report, SourcePlace
from designer.importers.sources import FileWindow
from designer.text import quoted

_WAY_ON = "Save it as UTF-8 and try again."
_NOT_ASCII = re.compile(r"[^\0-\x7f]+")
_GREEK_TO_THAI = r"[\u0370-\u0e7f]"
_TWO_ALPHABETS = re.compile(rf"[A-Za-z]{_GREEK_TO_THAI}|{_GREEK_TO_THAI}[A-Za-z]")


@dataclass
class _Doubt:
    source: str
    encoding: str
    rivals: list[str]
    evidence: bytes

    @cached_property
    def _folded(self) -> str:
        return self.evidence.decode(self.encoding, "replace").casefold()

    def may_have_given(self, text: str, place: SourcePlace | None) -> bool:
        """One entity may be made by several files, and in another case than they have."""
        is_its_own = place is not None and place.source == self.source
        return is_its_own or all(run.casefold() in self._folded for run in _NOT_ASCII.findall(text))

    def refuse_if_ambiguous(self, text: str) -> None:
        saved = text.encode(self.encoding, "ignore")
        for rival in self.rivals:
            other = saved.decode(rival, "replace")
            if other != saved.decode(self.encoding) and not _is_nonsense(other, text):
                raise InputError(
                    f"{self.source} is not in UTF-8, and its text does not tell which encoding it "
                    f"is in: {quoted(text[:60])} in {self.encoding} is {quoted(other[:60])} in "
                    f"{rival}. {_WAY_ON}"
                )


class Decodings:
    def __init__(self) -> None:
        self._garbled: list[str] = []
        self._doubts: list[_Doubt] = []

    def add(self, window: FileWindow, report: Report) -> None:
        """Takes a file that has been read to its end."""
        if window.is_garbled:
            self._garbled.append(window.name)
        if window.encoding and not window.encoding.startswith(("utf", "ascii")):
            text = f"Read as {window.encoding}. If a name looks wrong, save the file as UTF-8."
            report.note("guessed", "Files that are not in UTF-8", SourcePlace(window.name), text)
            if window.rivals:
                doubt = _Doubt(window.name, window.encoding, window.rivals, window.evidence)
                self._doubts.append(doubt)

    def doubt(self) -> str:
        """For the end of a refusal: a wrong guess can turn part of a character into a quote."""
        return "".join(
            f" {one.source} was read as {one.encoding}, which may be the wrong encoding. {_WAY_ON}"
            for one in self._doubts[:1]
        )

    def refuse_misread_names(self, draft: Draft) -> None:
        if not (self._garbled or self._doubts):
            return
        parts = {"entity": draft.entities, "relationship": draft.relationships, "": draft.shapes}
        for kind, elements in parts.items():
            for name, element in elements.items():
                origin = draft.report.origins.get((kind, name))
                for text in _texts_beyond_ascii(element):
                    self._check(text, origin.place if origin else None)

    def _check(self, text: str, place: SourcePlace | None) -> None:
        if self._garbled and "\ufffd" in text:
            where = place if place and place.source in self._garbled else self._garbled[0]
            raise InputError(
                f"{where}: {quoted(text[:60])} is garbled, because the file mixes encodings. "
                f"{_WAY_ON}"
            )
        for doubt in self._doubts:
            if doubt.may_have_given(text, place):
                doubt.refuse_if_ambiguous(text)


def _is_nonsense(other: str, text: str) -> bool:
    """Nobody writes a word in two alphabets, so a Greek last letter casts no doubt on "café"."""
    return bool(_TWO_ALPHABETS.search(other)) and not _TWO_ALPHABETS.search(text)


def _texts_beyond_ascii(data: object) -> Iterator[str]:
    if isinstance(data, dict):
        data = [value for key, value in data.items() if key != "description"]
    if isinstance(data, list | tuple):
        for item in data:
            yield from _texts_beyond_ascii(item)
    elif isinstance(data, str) and not data.isascii():
        yield data
