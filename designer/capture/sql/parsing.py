"""From the text of a statement, with its placeholders, to sqlglot's tree."""

import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from math import ceil

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

# Its warnings quote the statement, which must not reach the server's log.
logging.getLogger("sqlglot").propagate = False
logging.getLogger("sqlglot").addHandler(logging.NullHandler())

# Every placeholder becomes this text, since a text may stand wherever a value can.
PARAMETER = "\x01"
LONGEST = 100_000
# MySQL keeps so many bytes of a statement's tokens, or a multiple if it is told to.
_DIGEST_BYTES = 1024
_LONG_TOKEN = 40

_VALUE = f"'{PARAMETER}'"
_PIECE = re.compile(
    r"""(?P<kept>'(?:[^'\\]|\\.)*+'|"[^"]*+"|`[^`]*+`|::|@@\w*)
    |(?P<comment>--[^\n]*+|/\*(?:(?!\*/).)*+(?:\*/)?)
    |(?P<value>\$\d+|\?(?![|&])|%(?:\(\w+\))?s\b|(?<![\w\]])[:@][A-Za-z_]\w*|\.\.\.)""",
    re.X | re.S,
)
_LIST = re.compile(rf"\b(IN\s*\(\s*{_VALUE})(?:\s*,\s*{_VALUE}(?:::\w+)?)++", re.I)
_MORE_ROWS = re.compile(rf"(?<=\))(?:\s*,\s*\((?:\s*(?:{_VALUE}(?:::\w+)?|DEFAULT)\s*,?)++\s*\))++")
_WORK = re.compile(r"[\s(]*(SELECT|WITH|INSERT|UPDATE|DELETE|REPLACE|MERGE|CALL)\b", re.I)
# How PostgreSQL itself checks and follows foreign keys, which the design's writes price.
_KEY_CHECK = re.compile(r'\bONLY "[^"]+"\."[^"]+".*OPERATOR\(pg_catalog\.=\)', re.S)
_DIGEST_TOKEN = re.compile(r"`([^`]*)`|\(\.\.\.\)|\(\?\)|\?, \.\.\.|\S+")


class Unsupported(Exception):
    """The message is a sentence of our own, with no value from the statement."""


def is_work(text: str) -> bool:
    """False for transactions, settings and schema changes, and for the database's own checks."""
    return bool(_WORK.match(text)) and not _KEY_CHECK.search(text)


def tidied(text: str) -> str:
    """Without comments, with one kind of placeholder, and with long lists of them cut to one."""

    def piece(found: re.Match[str]) -> str:
        return found["kept"] or (" " if found["comment"] else f" {_VALUE}")

    text = _MORE_ROWS.sub("", _LIST.sub(r"\1", _PIECE.sub(piece, text)))
    return text.strip()


def digest_room(digests: Iterable[str]) -> int:
    """How many bytes the server keeps of a statement, going by the longest."""
    longest = max(map(_bytes_of, digests), default=0)
    return max(1, ceil((longest - _LONG_TOKEN) / _DIGEST_BYTES)) * _DIGEST_BYTES


def _bytes_of(digest: str) -> int:
    return sum(4 + len(name.encode()) if name else 2 for name in _DIGEST_TOKEN.findall(digest))


def is_cut_short(digest: str, room: int) -> bool:
    """Some versions of MySQL mark the cut. For the others, its tokens fill the `room`."""
    if digest.endswith("...") and not digest.endswith("?, ..."):
        return True
    if re.search(r" \.\.\. (?!\*/|, |\)|FOR |OFFSET )", digest.replace("?, ...", "?")):
        return True  # The sys views leave out the middle.
    is_whole = re.search(r"\b(LIMIT \?(, \.\.\.| OFFSET \?)?|FOR UPDATE)$", digest)
    return _bytes_of(digest) >= room - _LONG_TOKEN and not is_whole


def _respelt(text: str) -> str:
    """What a digest spells in a way that MySQL itself would not take, and REPLACE."""
    text = re.sub(r"\bDISTINCTROW\b", "DISTINCT", text)
    text = re.sub(r"`(\w+)` \(", _function_or_table, text)
    text = re.sub(rf"\bIS (NOT )?\s*{_VALUE}", r"IS \1NULL", text)
    text = re.sub(r"\bSQL_TSI_|\(\s*_charset\s*\)", "", text)
    if re.match(r"REPLACE\b", text, re.I):
        return f"INSERT{text[len('REPLACE') :]} ON DUPLICATE KEY UPDATE _ = 1"
    return text


def _function_or_table(found: re.Match[str]) -> str:
    """A digest quotes the names of most functions."""
    before = found.string[max(found.start() - 10, 0) : found.start()]
    return found[0] if re.search(r"(INTO|INSERT|REPLACE|IGNORE|\.) $", before) else f"{found[1]}("


def statements_in(text: str, dialects: Sequence[str]) -> Iterator[exp.Expr]:
    """`text` is `tidied`. It is read in the first dialect that takes all of it."""
    if len(text) > LONGEST:
        raise Unsupported(f"It is over {LONGEST:,} characters long.")
    for dialect in dialects:
        try:
            trees = sqlglot.parse(_respelt(text) if dialect == "mysql" else text, read=dialect)
        # On odd input its parser also fails in ways of Python's own.
        except (SqlglotError, RecursionError, ValueError, LookupError, TypeError, AttributeError):
            continue
        return filter(None, trees)
    raise Unsupported("Its SQL could not be read.")
