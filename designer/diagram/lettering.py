"""How wide text is drawn. It depends on no installed font, so every machine draws alike."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

# Advances of Inter, the app's typeface, in hundredths of an em.
_BY_WIDTH = {
    22: "'", 24: "ijl", 26: "I", 28: " !,.:;·", 32: "|", 36: "()/[\\]ft{}", 38: "r", 42: '"“”',
    46: "-1^_", 50: "*?`", 52: "s", 54: "Jkxz", 56: "Lacvy", 58: "7Fenu", 60: "25Eghopq",
    62: "0689Zbd", 64: "#$&34PRSTX", 66: "+<=>BKY~≤−", 68: "AV", 72: "CD", 74: "GHU", 76: "NOQ",
    82: "%w…", 86: "m", 88: "M", 94: "@W", 96: "→",
}  # fmt: skip
_ADVANCES = {character: width for width, group in _BY_WIDTH.items() for character in group}
_BOLD = 1.05
LONGEST = 44
# XML cannot carry these at all.
_UNWRITABLE = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")


def writable(text: str) -> str:
    return _UNWRITABLE.sub("\ufffd", text)


def clipped(text: str) -> str:
    return writable(text if len(text) <= LONGEST else text[: LONGEST - 1] + "…")


def _advance(character: str) -> int:
    base = unicodedata.normalize("NFD", character)[0]
    if base in _ADVANCES:
        return _ADVANCES[base]
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0
    if unicodedata.east_asian_width(character) in ("W", "F"):
        return 100
    return 70 if character.isupper() else 58


@lru_cache(maxsize=16_384)
def text_width(text: str, size: float, bold: bool = False) -> float:
    """Of the text as it is shown, which is clipped."""
    return sum(map(_advance, clipped(text))) * size * (_BOLD if bold else 1) / 100


def wrapped(text: str, size: float, width: float) -> Iterator[str]:
    """Lines no wider than `width`, broken at spaces where there are any."""
    for paragraph in text.expandtabs(4).splitlines() or [""]:
        line = ""
        for character in paragraph:
            line += character
            if len(line) > LONGEST or text_width(line.rstrip(), size) > width:
                cut = line.rfind(" ") + 1 or len(line) - 1
                yield line[:cut].rstrip()
                line = line[cut:]
        yield line.rstrip()
