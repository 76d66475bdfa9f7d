"""Which files of a folder of migrations to read, and in what order."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from designer.importers.sql.dialects import DIALECTS

_SQL = r"\.(?:sql|ddl|psql|pgsql)(?:\.gz)?$"
_UNDOING = re.compile(
    rf"(?:^|[/.])(?:down|undo|rollback){_SQL}|(?:^|/)(?:\d+\.undo\.|U\d[\d._]*__)[^/]*$", re.I
)
# "thumbs_down.sql" undoes nothing, so these count only beside the file that they undo.
_PAIRED = re.compile(r"(?<![a-z])(?:down(?:grade)?s?|undo|rollbacks?|revert|verify(?=/))(?![a-z])")
_DOING = ("up", "ups", "upgrade", "upgrades", "do", "deploy", "")
_BOOKKEEPING = re.compile(
    r"(?:^|/)(?:meta/(?:_journal|\d+_snapshot)\.json|migration_lock\.toml|atlas\.sum|sqitch\.plan)$"
)
_BESIDE_A_MIGRATION = re.compile(r"(?<![^/])(?:(?:snapshot|steps)\.json|metadata\.toml)$")
_FLYWAY = re.compile(rf"(?:^|/)(?:([VB])(\d[\d._]*?)|R)__[^/]*{_SQL}")
_TIMESTAMP = re.compile(
    r"(?<!\d)(20\d\d)[-_]?([01]\d)[-_]?([0-3]\d)(?:[-_t]?(\d\d)-?(\d\d)-?(\d\d)?)?(?!\d)"
)
_ENGINES = {
    "postgresql": "postgresql", "postgres": "postgresql", "pg": "postgresql", "mysql": "mysql",
    "mariadb": "mysql", "sqlserver": "sqlserver", "mssql": "sqlserver", "sqlite": "sqlite",
    "sqlite3": "sqlite", "oracle": "oracle", "h2": "", "hsqldb": "", "db2": "", "cockroach": "",
}  # fmt: skip
_ENGINE = re.compile(rf"(?<![a-z0-9])(?:{'|'.join(_ENGINES)})(?![a-z0-9])")


class Plan(NamedTuple):
    """`left_out` gives the reason for each file that is not read."""

    read: list[str]
    left_out: dict[str, str]


def plan_files(paths: Iterable[str], dialect: str | None = None) -> Plan:
    """The paths keep their folders, since some tools give every migration the same file name."""
    spelt = {path: path.replace("\\", "/") for path in paths}
    known = {_loosely(path) for path in spelt.values()}
    left_out = {path: why for path in spelt if (why := _why_not_read(spelt[path], known))}
    if len(left_out) == len(spelt):
        left_out = {}  # whoever gives nothing else means these
    kept = {path: spelt[path] for path in spelt if path not in left_out}
    left_out |= _for_other_engines(kept, dialect)
    names = sorted((path for path in kept if path not in left_out), key=lambda p: _order(kept[p]))
    # Flyway goes by version alone, whatever the folder.
    flyway = {path: found for path in names if (found := _FLYWAY.search(kept[path]))}
    by_version = iter(sorted(flyway, key=lambda path: _version(flyway[path])))
    names = [next(by_version) if path in flyway else path for path in names]
    left_out |= _before_the_baseline(flyway)
    return Plan([path for path in names if path not in left_out], left_out)


def _loosely(path: str) -> str:
    return re.sub(r"[-_./]+", "/", path.lower()).strip("/")


def _why_not_read(path: str, known: set[str]) -> str | None:
    beside = (_BESIDE_A_MIGRATION.sub(name, path) for name in ("migration.sql", "up.sql"))
    if _BOOKKEEPING.search(path) or any(o != path and _loosely(o) in known for o in beside):
        return "It is the migration tool's own record."
    lower = path.lower()
    for found in _PAIRED.finditer(lower) if re.search(_SQL, lower) else ():
        twins = (lower[: found.start()] + word + lower[found.end() :] for word in _DOING)
        if any(_loosely(twin) in known for twin in twins):
            return f"It {'checks' if found[0] == 'verify' else 'undoes'} a migration."
    return "It undoes a migration." if _UNDOING.search(path) else None


def _for_other_engines(paths: dict[str, str], dialect: str | None) -> dict[str, str]:
    """An application that runs on several databases keeps the same migrations for each."""
    # By what stands before the database's name, then by that name: each path and its remainder.
    groups: defaultdict[str, defaultdict[str, dict[str, str]]] = defaultdict(
        lambda: defaultdict(dict)
    )
    for path, spelt in paths.items():
        lower = spelt.lower()
        for found in _ENGINE.finditer(lower) if re.search(_SQL, lower) else ():
            # Any two folders of numbered files are counterparts, whatever the files are called.
            rest = re.sub(r"^/[vb]?\d.*", "/1", _ENGINE.sub("", lower[found.end() :]))
            groups[lower[: found.start()]][_ENGINES[found[0]]][path] = rest
    left_out: dict[str, str] = {}
    for engines in groups.values():
        if not (chosen := next((n for n in (dialect, *DIALECTS) if n and n in engines), None)):
            continue
        why = f"It is for another database; its counterpart for {DIALECTS[chosen].label} is read."
        for engine, files in engines.items():
            if engine != chosen and set(files.values()) & set(engines[chosen].values()):
                left_out |= dict.fromkeys(files, why)
    return left_out


def _order(path: str) -> list[str]:
    """10 comes after 9, 1.1 after 1, and times compare however they are punctuated."""
    plain = _TIMESTAMP.sub(lambda time: "".join(time.groups("00")), path.lower())
    plain = re.sub(r"(?<=\d)[._](?=\d)", "~", plain)
    return re.sub(r"\d+", lambda number: number[0].zfill(20), plain).split("/")


def _version(flyway: re.Match[str]) -> tuple[float, ...]:
    """Repeatable migrations have no version, and run last."""
    return tuple(map(int, re.findall(r"\d{1,30}", flyway[2]))) if flyway[2] else (float("inf"),)


def _before_the_baseline(flyway: dict[str, re.Match[str]]) -> dict[str, str]:
    baselines = [path for path, found in flyway.items() if found[1] == "B"]
    if not baselines:
        return {}
    latest = max(baselines, key=lambda path: _version(flyway[path]))
    return {
        path: "A baseline migration replaces it."
        for path, found in flyway.items()
        if path != latest and _version(found) <= _version(flyway[latest])
    }
