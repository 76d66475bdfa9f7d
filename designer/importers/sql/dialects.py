"""What differs between the SQL dialects."""

from dataclasses import dataclass, field

NEVER = "(?!)"
COLOUR_CODE = r"\x1b\[[\d;]*+m"  # pasted along from a terminal
PLAIN_STRING = r"'[^']*+(?:''[^']*+)*+'"
ESCAPED_STRING = r"'[^'\\]*+(?:(?:\\[\s\S]|'')[^'\\]*+)*+'"
_QUOTED = r'"[^"]*+(?:""[^"]*+)*+"|`[^`]*+(?:``[^`]*+)*+`'
_BRACKETED = r"\[(?!\[\[)[^\]\n]{0,256}+(?:\]\][^\]\n]{0,256}+)*+\]"
_COMMENT = r"--[^\n]*+|/\*[\s\S]*?\*/"
_NESTED_COMMENT = r"--[^\n]*+|/\*(?:[^*/]++|/\*[\s\S]*?\*/|\*(?!/)|/(?!\*))*+\*/|/\*[\s\S]*?\*/"
_ROUTINE = (
    r"CREATE\s+(?:OR\s+(?:REPLACE|ALTER)\s+)?(?:DEFINER\s*=\s*\S+\s+)?"
    r"(?:(?:NON)?EDITIONABLE\s+|TEMP(?:ORARY)?\s+|CONSTRAINT\s+)?"
    r"(?:PROC(?:EDURE)?|FUNCTION|TRIGGER|EVENT|PACKAGE|RULE|TYPE\s+BODY)\b"
)
_NOT_A_POSTGRESQL_TYPE = (
    r"""(?:[(,\n]|add|column) ?[\w"`\[\]]+ (?:datetime|blob|nvarchar|tinyint|longtext)\b"""
    r"(?= ?[,()\n;]| not| null| default)"
)
_ROW_TRIGGER = r"trigger (?:if not exists )?\S+\s(?:before|after|instead|delete|insert|update)\b"
_TEXT_KEY = r" text (?:not null )?primary key"
_SERIAL = r"""[\w"] (?:big|small)?serial(?: primary| not|,)"""


@dataclass(frozen=True, eq=False)
class Dialect:
    """Most entries are regular expressions, matched without regard to case."""

    name: str
    label: str
    sqlglot: str
    # These three are sought in code whose strings and quoted names are emptied: '', "", ``, [].
    # A string that ends where it should only if a backslash escapes a quote in it is \''.
    signature: tuple[str, ...]  # what only this dialect has
    hints: tuple[str, ...]  # what mostly this dialect uses
    never: tuple[str, ...]  # what it refuses
    string: str = PLAIN_STRING
    quoted: str = _QUOTED
    comment: str = _COMMENT
    client_line: str = NEVER  # a command to the client program, which ends with its line
    batch_end: str = NEVER  # a line that ends any statement, a routine's body included
    routine: str = _ROUTINE
    never_in_routine: str = NEVER  # so a line that starts with it ends the routine
    block_start: str = "BEGIN"
    backslash_escapes: bool = False
    schema_is_given_on_connecting: bool = False
    bool_takes_numbers: bool = False
    types: dict[str, str] = field(default_factory=dict)


POSTGRESQL = Dialect(
    "postgresql",
    "PostgreSQL",
    "postgres",
    signature=(
        r"pg_catalog\.", "conforming_strings", "from stdin;", r"create extension\b", "plpgsql",
        r" as enum\b", r"set search_path\b", r"\ndo \$\$", r"alter table only\b",
    ),
    hints=(
        _SERIAL, r"::[a-z\"]", r"as \$\$", r" jsonb\b", r" timestamptz\b", r" bytea\b", r"\n\\c",
        r" with(?:out)? time zone", r"\w\[\]", r"public\.", r"gen_random_uuid\(",
    ),
    never=("``", _NOT_A_POSTGRESQL_TYPE, r"table \[\]"),
    string=(
        rf"(?<=[eE])(?<!\w[eE]){ESCAPED_STRING}|{PLAIN_STRING}"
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
    signature=(r"/\*!\*/", r"engine ?= ?(?:innodb|myisam|aria|memory)", r" auto_increment\b"),
    hints=(
        "``", r" unsigned\b", r"\ndelimiter ", r" enum ?\(''", r"int\(\d", r" (?:long|medium)text",
        r"\block tables ", "utf8mb4", " on update current_timestamp", r"\bdrop foreign key ",
        r" comment ''", r"\n ?(?:unique )?key \S+ ?\(\D", r" (?:modify|change) column ",
        r"\\''",
    ),
    never=(r'table (?:if not exists )?""|\n ?"" \w', r"table \[\]", _TEXT_KEY),
    string=rf'{ESCAPED_STRING}|"[^"\\]*+(?:(?:\\[\s\S]|"")[^"\\]*+)*+"',
    comment=rf"{_COMMENT}|#[^\n]*+",
    client_line=r"source\s|\\[a-z.]",
    backslash_escapes=True,
    schema_is_given_on_connecting=True,
    bool_takes_numbers=True,
    types={"serial": "long"},
)  # fmt: skip
SQLSERVER = Dialect(
    "sqlserver",
    "SQL Server",
    "tsql",
    signature=(r"\ngo ?(?:\n|$)", r"\[dbo\]", "set ansi_nulls"),
    hints=(
        r"identity ?\(\d", r"dbo\.", r"clustered\b", r"\(max\)", " uniqueidentifier", " datetime2",
        r"getdate\(", r"table \[", " nvarchar", r"\bsp_\w",
    ),
    never=("``", _ROW_TRIGGER, "table if not exists ", r" add column "),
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
    signature=(
        r"(?:\n|; ?)pragma (?!auton|exce)\w", r" autoincrement\b", "sqlite_sequence",
        "without rowid", "create virtual table",
    ),
    hints=(
        "begin transaction;", r"table if exists \[", r"table \[", r"\] integer", r"\) strict",
        r"\b(?:unixepoch|strftime|julianday)\(", r"datetime\(''", "collate nocase",
        r'"" (?:datetime|blob)\b', r" on conflict (?:replace|ignore|abort)",
        r"(?:after|before|instead of) (?:insert|delete|update) on \S+\sbegin",
        r"trigger \S+ (?:insert|delete|update) o",
    ),
    never=(r"::[a-z]", r" enum ?\(''", r"\(max\)", r" comment ''"),
    quoted=f"{_QUOTED}|{_BRACKETED}",
    client_line=r"\.[a-z]",
    bool_takes_numbers=True,
    types={"integer": "long"},
)  # fmt: skip
ORACLE = Dialect(
    "oracle",
    "Oracle",
    "oracle",
    signature=(r"pctfree \d", "segment creation", r"\d (?:byte|char)\)", " n?varchar2"),
    hints=(
        r" number ?[(,]", r"\nrem ", r"sysdate\b", r"\n/\n", r" clob\b", "null enable",
    ),
    never=("``", r"table \[\]", _TEXT_KEY),
    string=(
        r"(?<=[qQ])(?<!\w\w[qQ])'(?:\[[\s\S]*?(?:\]'|\Z)|\{[\s\S]*?(?:\}'|\Z)|![\s\S]*?(?:!'|\Z))"
        f"|{PLAIN_STRING}"
    ),
    client_line=(
        r"@|(?:rem(?:ark)?|pro(?:mpt)?|set|spool|define|undefine|whenever|conn(?:ect)?|show"
        r"|accept|pause|column|exit|exec(?:ute)?)\b"
    ),
    batch_end=r"/[ \t]*",
    routine=rf"{_ROUTINE}|DECLARE\b|BEGIN\b",
    never_in_routine=r"(?:CREATE|ALTER|COMMENT\s+ON)\s",
    schema_is_given_on_connecting=True,
    types={"integer": "long", "int": "long", "long": "string"},
)  # fmt: skip

DIALECTS = {dialect.name: dialect for dialect in (POSTGRESQL, MYSQL, SQLSERVER, SQLITE, ORACLE)}
