"""What differs between the SQL dialects, and how to tell them apart."""

import re
from dataclasses import dataclass, field

NEVER = "(?!)"
_PLAIN_STRING = r"'[^']*+(?:''[^']*+)*+'"
_ESCAPED_STRING = r"'[^'\\]*+(?:(?:\\[\s\S]|'')[^'\\]*+)*+'"
_QUOTED = r'"[^"]*+(?:""[^"]*+)*+"|`[^`]*+(?:``[^`]*+)*+`'
_BRACKETED = r"\[(?!\[\[)[^\]\n]{0,256}+(?:\]\][^\]\n]{0,256}+)*+\]"
_COMMENT = r"--[^\n]*+|/\*[\s\S]*?\*/"
_NESTED_COMMENT = r"--[^\n]*+|/\*(?:[^*/]++|/\*[\s\S]*?\*/|\*(?!/)|/(?!\*))*+\*/|/\*[\s\S]*?\*/"
_ROUTINE = (
    r"CREATE\s+(?:OR\s+(?:REPLACE|ALTER)\s+)?(?:DEFINER\s*=\s*\S+\s+)?"
    r"(?:(?:NON)?EDITIONABLE\s+|TEMP(?:ORARY)?\s+|CONSTRAINT\s+)?"
    r"(?:PROC(?:EDURE)?|FUNCTION|TRIGGER|EVENT|PACKAGE|RULE|TYPE\s+BODY)\b"
)


@dataclass(frozen=True, eq=False)
class Dialect:
    """Most entries are regular expressions, matched without regard to case."""

    name: str
    label: str
    sqlglot: str
    signature: tuple[str, ...]  # what only this dialect's dump tools write
    hints: tuple[str, ...]  # what mostly this dialect uses
    string: str = _PLAIN_STRING
    quoted: str = _QUOTED
    comment: str = _COMMENT
    client_line: str = NEVER  # a command to the client program, which ends with its line
    batch_end: str = NEVER  # a line that ends any statement, a routine's body included
    routine: str = _ROUTINE
    never_in_routine: str = NEVER  # so a line that starts with it ends the routine
    block_start: str = "BEGIN"
    backslash_escapes: bool = False
    types: dict[str, str] = field(default_factory=dict)


POSTGRESQL = Dialect(
    "postgresql",
    "PostgreSQL",
    "postgres",
    signature=("postgresql database dump", r"pg_catalog\.", "conforming_strings", "from stdin;"),
    hints=(
        r"serial\b", r"::[a-z]", r"\$\$", "jsonb", "timestamptz", "bytea", r"\n\\c", r"as\s+enum",
    ),
    string=(
        rf"(?<=[eE])(?<!\w[eE]){_ESCAPED_STRING}|{_PLAIN_STRING}"
        r"|(?<![\w$])\$(?P<tag>(?:[^\W\d]\w*)?)\$[\s\S]*?\$(?P=tag)\$"
    ),
    comment=_NESTED_COMMENT,
    client_line=r"\\[a-z.!]",
    block_start=r"BEGIN(?=\s+ATOMIC)",
)  # fmt: skip
MYSQL = Dialect(
    "mysql",
    "MySQL",
    "mysql",
    signature=("mysql dump", "mariadb dump", "phpmyadmin sql", r"/\*!\d{5}", r"engine ?= ?[im]"),
    hints=("`", "auto_increment", " unsigned", r"\ndelimiter ", r" enum ?\('", r"int\(\d", "\n#"),
    string=rf'{_ESCAPED_STRING}|"[^"\\]*+(?:(?:\\[\s\S]|"")[^"\\]*+)*+"',
    comment=rf"{_COMMENT}|#[^\n]*+",
    client_line=r"source\s|\\[a-z.]",
    backslash_escapes=True,
)
SQLSERVER = Dialect(
    "sqlserver",
    "SQL Server",
    "tsql",
    signature=(r"\ngo[ \t]*(?:\n|$)", r"\[dbo\]", "set ansi_nulls"),
    hints=(
        r"identity ?\(\d", r"dbo\.", "clustered", r"\(max\)", "uniqueidentifier", "datetime2",
        r"getdate\(", r"table \[", "nvarchar",
    ),
    quoted=f"{_QUOTED}|{_BRACKETED}",
    comment=_NESTED_COMMENT,
    client_line=r":[a-z]",
    routine=rf"{_ROUTINE}|ALTER\s+(?:PROC(?:EDURE)?|FUNCTION|TRIGGER)\b",
    batch_end=r"GO(?:[ \t]+\d+)?[ \t;]*(?:--[^\n]*)?",
    types={"timestamp": "binary", "rowversion": "binary"},
)  # fmt: skip
SQLITE = Dialect(
    "sqlite",
    "SQLite",
    "sqlite",
    signature=(r"\npragma \w", r" autoincrement\b", "sqlite_sequence", "without rowid"),
    hints=("begin transaction;", r"table if exists \[", r"table \[", r"\] integer", r"\) strict"),
    quoted=f"{_QUOTED}|{_BRACKETED}",
    client_line=r"\.[a-z]",
    types={"integer": "long"},
)
ORACLE = Dialect(
    "oracle",
    "Oracle",
    "oracle",
    signature=("varchar2", r"pctfree \d", "segment creation"),
    hints=(r" number ?[(,]", r"\nrem ", r"\nprompt ", "sysdate", r"\n/\n", " clob", "null enable"),
    string=(
        r"(?<=[qQ])(?<!\w\w[qQ])'(?:\[[\s\S]*?(?:\]'|\Z)|\{[\s\S]*?(?:\}'|\Z)|![\s\S]*?(?:!'|\Z))"
        f"|{_PLAIN_STRING}"
    ),
    client_line=(
        r"@|(?:rem(?:ark)?|pro(?:mpt)?|set|spool|define|undefine|whenever|conn(?:ect)?|show"
        r"|accept|pause|column|exit|exec(?:ute)?)\b"
    ),
    batch_end=r"/[ \t]*",
    routine=rf"{_ROUTINE}|DECLARE\b|BEGIN\b",
    never_in_routine=r"(?:CREATE|ALTER|COMMENT\s+ON)\s",
    types={"integer": "long", "int": "long", "long": "string"},
)

DIALECTS = {dialect.name: dialect for dialect in (POSTGRESQL, MYSQL, SQLSERVER, SQLITE, ORACLE)}


def recognise_dialect(start: str) -> Dialect:
    """The likeliest dialect. Plain standard SQL reads as PostgreSQL."""
    # Rows can say anything, so they get no vote.
    text = re.sub(r"(?<=from stdin;)\n[\s\S]*?(?:\n\\\.|\Z)", "", "\n" + start.lower())
    text = re.sub(r"'[^'\n]*'", "''", text)

    def score(dialect: Dialect) -> int:
        signed = sum(bool(re.search(mark, text)) for mark in dialect.signature)
        return 4 * signed + sum(bool(re.search(hint, text)) for hint in dialect.hints)

    return max(DIALECTS.values(), key=score)
