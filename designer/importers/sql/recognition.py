"""Tells SQL from other text, and its dialects apart, by the code alone."""

import re
from collections.abc import Set

from designer.importers.sql.dialects import DIALECTS, ESCAPED_STRING, NEVER, PLAIN_STRING, Dialect

_DEFINITION = re.compile(
    r"\b(?:create\s+(?:\w+\s+){0,3}(?:table|database|schema|type|function|view|procedure|index)"
    r"|alter\s+table|insert\s+into|from\s+stdin|drop\s+table)\b",
    re.I,
)
_OPENING = re.compile(
    r"\s*(?:(?:create|alter|drop)\s+(?:\w+\s+){0,3}(?:type|domain|index|view|schema|sequence"
    r"|extension|trigger|policy|function|procedure|role|database)\s|comment\s+on\s|rename\s+table\s"
    r"|update\s+\S+\s+set\s|delete\s+from\s|(?:replace|insert\s+\w+|insert\s+or\s+\w+)\s+into\s"
    r"|do\s+\$|pragma\s+\w|exec(?:ute)?\s+\S*sp_"
    r"|(?:select|with|set|grant|revoke|truncate|begin|call|use|vacuum|analyze)\b[^;]*;)"
)


def _not_code(string: str) -> re.Pattern[str]:
    return re.compile(
        r"(?=[-/#'\"`$f\[\n])(?:(?P<rows>from stdin\b[^\n]*+[\s\S]*?(?:\n\\\.|\Z))"
        r"|(?P<remark>\n(?:rem|prompt) [^\n]*+)"
        r"|(?P<versioned>/\*m?!\d{5}[\s\S]*?(?:\*/|\Z))"
        r"|(?P<comment>--[^\n]*+|/\*[\s\S]*?(?:\*/|\Z)|(?<!\S)#(?![>#]|\w+\s*\()[^\n]*+)"
        r"|(?P<body>(?<![\w$])(?<!delimiter )\$(?P<tag>\w*)\$(?!\s*delimiter\b)"
        r"[\s\S]*?(?:\$(?P=tag)\$|\Z))"
        rf"|(?P<string>{string}|'[\s\S]*+)"
        r"""|(?P<name>"[^"]*+"|`[^`]*+`|(?<![\w\])])\[(?!dbo\])[^\]\n]++\]))"""
    )


_READINGS = (_not_code(PLAIN_STRING), _not_code(ESCAPED_STRING))
_STAND_INS = {
    "rows": "from stdin;", "versioned": "/*!*/", "comment": " ", "body": "$$", "string": "''",
    "remark": "\nrem ",
}  # fmt: skip


def looks_like_sql(text: str) -> bool:
    return bool(_DEFINITION.search(text) or _OPENING.match(_code(text)))


def _code(text: str) -> str:
    """In lower case, with comments, rows, strings and quoted names emptied."""

    def emptied(found: re.Match[str]) -> str:
        is_escaped = found.re is _READINGS[1] and found.lastgroup == "string" and "\\'" in found[0]
        if is_escaped and text[found.start() - 1] != "e":  # PostgreSQL's E'…' has escapes too
            return "\\''"
        return _STAND_INS.get(found.lastgroup or "") or found[0][0] + found[0][-1]

    text = "\n" + text.lower()
    codes = [reading.sub(emptied, text) for reading in _READINGS[: 1 + ("\\'" in text)]]
    # Whether \' ends a string depends on the dialect. The wrong reading runs strings into words.
    return re.sub(r"[ \t]+", " ", min(codes, key=lambda code: len(re.findall(r"''\w", code))))


def marks_in(start: str) -> frozenset[str]:
    """The dialects' marks that the start of a file shows."""
    # A dump repeats itself, and no mark is longer than a line.
    code = "\n".join(dict.fromkeys(_code(start).split("\n")))
    marks = {mark for d in DIALECTS.values() for mark in (*d.signature, *d.hints, *d.never)}
    return frozenset(mark for mark in marks if re.search(mark, code))


def likeliest_dialect(marks: Set[str]) -> Dialect:
    """Plain standard SQL reads as PostgreSQL."""

    def score(dialect: Dialect) -> int:
        signed, hinted, denied = (
            len(marks & set(group)) for group in (dialect.signature, dialect.hints, dialect.never)
        )
        return 6 * signed + hinted - 3 * denied

    # In a tie, T-SQL and PL/SQL lose: a routine read as theirs swallows what follows it.
    return max(DIALECTS.values(), key=lambda one: (score(one), one.batch_end == NEVER))


def dialect_of_file(marks: Set[str], of_import: Dialect) -> Dialect:
    """That of the whole import, unless the file is unmistakably another database's."""
    own = likeliest_dialect(marks)
    is_foreign = marks.isdisjoint(of_import.signature) and not marks.isdisjoint(own.signature)
    return own if is_foreign else of_import
