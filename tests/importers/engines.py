"""Real PostgreSQL, MariaDB and SQLite: they run a script, dump it, and say what they hold."""

import getpass
import json
import os
import re
import secrets
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from tests.support.programs import free_port, program, server


@dataclass
class Held:
    """A table as its database's catalog describes it."""

    required: dict = field(default_factory=dict)  # by column
    enums: dict = field(default_factory=dict)
    primary: tuple = ()
    uniques: set = field(default_factory=set)
    references: list = field(default_factory=list)  # (columns, parent, delete rule)
    rows: int = 0


def _run(*command, script=None):
    done = subprocess.run(command, input=script and script.encode(), capture_output=True)
    if done.returncode:
        raise RuntimeError(done.stderr.decode(errors="replace")[-2000:])
    return done.stdout


def _when_ready(action):
    """The port opens a moment before the server accepts anyone."""
    deadline = time.monotonic() + 120
    while True:
        try:
            return action()
        except RuntimeError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.2)


class Engine:
    """The three queries give one JSON array a line. Tables are named (schema, name)."""

    def create(self, script=""):
        name = f"test_{secrets.token_hex(6)}"
        self._create(name)
        self.run(name, script or "SELECT 1")
        return name

    def _rows(self, name, query):
        return [json.loads(line) for line in self.run(name, query).splitlines()]

    def catalog(self, name):
        tables = {}
        for schema, table, column, required, enum in self._rows(name, self.COLUMNS):
            held = tables.setdefault((schema, table), Held())
            held.required[column] = bool(required)
            if values := self._enum(enum):
                held.enums[column] = tuple(values)
        for schema, table, primary, columns in self._rows(name, self.KEYS):
            if (held := tables.get((schema, table))) and None not in columns:
                held.uniques.add(frozenset(columns))
                held.primary = tuple(columns) if primary else held.primary
        for schema, table, columns, *parent, rule in self._rows(name, self.REFERENCES):
            if held := tables.get((schema, table)):
                held.references.append((tuple(columns), tuple(parent), rule))
        counts = "".join(f"SELECT count(*) FROM {self._table(*table)};\n" for table in tables)
        for held, rows in zip(tables.values(), self._rows(name, counts), strict=True):
            held.rows = rows
        return tables

    def _enum(self, values):
        return values

    def _table(self, schema, table):
        return ".".join('"' + part.replace('"', '""') + '"' for part in (schema, table) if part)


_NAMES = """(SELECT json_agg(attname ORDER BY at) FROM unnest({}) WITH ORDINALITY k (number, at)
  LEFT JOIN pg_attribute ON attrelid = c.oid AND attnum = number)"""
_TABLES = """pg_class c JOIN pg_namespace n ON n.oid = relnamespace AND relkind IN ('r', 'p')
  AND NOT relispartition AND nspname !~ '^(pg_|information_schema)'"""


class PostgreSQL(Engine):
    COLUMNS = f"""SELECT jsonb_build_array(nspname, relname, attname, attnotnull OR typnotnull,
        (SELECT json_agg(enumlabel ORDER BY enumsortorder) FROM pg_enum
          WHERE enumtypid IN (t.oid, typelem, typbasetype)))
      FROM {_TABLES} JOIN pg_attribute ON attrelid = c.oid JOIN pg_type t ON t.oid = atttypid
      WHERE attnum > 0 AND NOT attisdropped ORDER BY attnum"""
    KEYS = f"""SELECT jsonb_build_array(nspname, relname, indisprimary,
        {_NAMES.format("(indkey::int2[])[0:indnkeyatts - 1]")})
      FROM {_TABLES} JOIN pg_index ON indrelid = c.oid WHERE indisunique AND indpred IS NULL"""
    REFERENCES = f"""SELECT jsonb_build_array(nspname, c.relname, {_NAMES.format("conkey")},
        p.relnamespace::regnamespace, p.relname,
        CASE confdeltype WHEN 'c' THEN 'CASCADE' WHEN 'n' THEN 'SET NULL' ELSE 'RESTRICT' END)
      FROM {_TABLES} JOIN pg_constraint ON conrelid = c.oid JOIN pg_class p ON p.oid = confrelid
      WHERE conparentid = 0"""

    def __init__(self, port):
        self.address = f"postgresql://tester@127.0.0.1:{port}"

    def _create(self, name):
        _when_ready(lambda: self.run("postgres", f"CREATE DATABASE {name}"))

    def run(self, name, script):
        address = f"{self.address}/{name}"
        return _run(program("psql"), "-XqAt", "-v", "ON_ERROR_STOP=1", address, script=script)

    def dump(self, name, flags):
        return _run(program("pg_dump"), *flags, f"{self.address}/{name}")


class MariaDB(Engine):
    COLUMNS = """SELECT json_array('', table_name, column_name, is_nullable = 'NO', column_type)
      FROM information_schema.columns WHERE table_schema = database() AND table_name NOT IN
        (SELECT table_name FROM information_schema.tables
          WHERE table_schema = database() AND table_type IN ('VIEW', 'SEQUENCE'))"""
    KEYS = """SELECT json_array('', table_name, index_name = 'PRIMARY',
        json_arrayagg(column_name ORDER BY seq_in_index))
      FROM information_schema.statistics WHERE table_schema = database() AND NOT non_unique
      GROUP BY table_name, index_name"""
    REFERENCES = """SELECT json_array('', k.table_name,
        json_arrayagg(column_name ORDER BY ordinal_position),
        '', k.referenced_table_name, delete_rule)
      FROM information_schema.key_column_usage k
        JOIN information_schema.referential_constraints r USING (constraint_schema, constraint_name)
      WHERE k.table_schema = database() AND r.constraint_schema = database()
        AND k.referenced_table_name IS NOT NULL
      GROUP BY k.table_name, constraint_name"""

    def __init__(self, port):
        self.login = ["--no-defaults", "-h127.0.0.1", f"-P{port}", "-uroot"]
        self.login.append("--default-character-set=utf8mb4")

    def _create(self, name):
        _when_ready(lambda: self.run("mysql", f"CREATE DATABASE {name} CHARACTER SET utf8mb4"))

    def run(self, name, script):
        return _run(program("mariadb"), *self.login, "-BNr", name, script=script)

    def dump(self, name, flags):
        return _run(program("mariadb-dump"), *self.login, *flags, name)

    def _enum(self, declared):
        return [value.replace("''", "'") for value in re.findall(r"'((?:[^']|'')*)'", declared)]

    def _table(self, schema, table):
        return f"`{table}`"


class SQLite(Engine):
    COLUMNS = """SELECT json_array('', t.name, c.name, c."notnull" OR c.pk, NULL)
      FROM pragma_table_list t, pragma_table_xinfo(t.name) c
      WHERE t.type = 'table' AND t.name NOT GLOB 'sqlite_*'"""
    KEYS = """SELECT json_array('', t.name, 0,
        json((SELECT json_group_array(name) FROM pragma_index_info(i.name))))
      FROM pragma_table_list t, pragma_index_list(t.name) i WHERE i."unique" AND NOT i.partial;
      SELECT json_array('', name, 1, json_group_array(part)) FROM (SELECT t.name, c.name part
        FROM pragma_table_list t, pragma_table_info(t.name) c WHERE c.pk ORDER BY 1, c.pk)
      GROUP BY name"""
    REFERENCES = """SELECT json_array('', t.name, json_group_array(k."from"),
        '', k."table", on_delete)
      FROM pragma_table_list t, pragma_foreign_key_list(t.name) k GROUP BY t.name, k.id"""

    def __init__(self, folder):
        self.folder = Path(folder)

    def _create(self, name):
        pass

    def run(self, name, script):
        return _run(program("sqlite3"), "-bail", self.folder / name, script=script)

    def dump(self, name, flags):
        return self.run(name, " ".join(flags))


@contextmanager
def postgresql():
    initdb, postgres = (Path(program(name)).resolve() for name in ("initdb", "postgres"))
    port = free_port()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        # PostgreSQL refuses to run as root.
        user = {"user": "nobody", "cwd": folder} if os.geteuid() == 0 else {}
        if user:
            shutil.chown(folder, "nobody")
        data = Path(folder) / "data"
        setup = [initdb, "-D", data, "-U", "tester", "-A", "trust", "-E", "UTF8", "--no-sync"]
        subprocess.run(setup, check=True, capture_output=True, **user)
        start = [postgres, "-D", data, "-p", str(port), "-h", "127.0.0.1", "-k", "", "-F"]
        with server(start, port, Path(folder) / "log", **user) as process:
            yield PostgreSQL(port)
            process.terminate()
            process.wait()


@contextmanager
def mariadb(*flags):
    port = free_port()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        (Path(folder) / "data" / "mysql").mkdir(parents=True)
        # With no accounts to check, it needs no system tables and starts at once.
        start = [
            shutil.which("mariadbd", path="/usr/sbin") or program("mariadbd"),
            "--no-defaults", f"--datadir={folder}/data", f"--socket={folder}/socket",
            f"--port={port}", "--bind-address=127.0.0.1", f"--user={getpass.getuser()}",
            "--skip-grant-tables", "--innodb-log-file-size=8M", "--debug-no-sync",
            "--innodb-flush-log-at-trx-commit=0", "--innodb-flush-method=nosync", *flags,
        ]  # fmt: skip
        with server(start, port, Path(folder) / "log"):
            yield MariaDB(port)


@contextmanager
def sqlite():
    with tempfile.TemporaryDirectory() as folder:
        yield SQLite(folder)


def catalog_facts(tables, joins=()):
    """The catalog in a design's terms. `joins` are the tables that became a relationship."""
    facts = set()
    for (_, name), held in tables.items():
        linked = {column for columns, _, _ in held.references for column in columns}
        if name.lower() in joins:
            facts.add((name, "joins", *sorted(parent[1] for _, parent, _ in held.references)))
            own = set(held.required) - linked - set(held.primary)
            facts |= {(name, "column", column, held.required[column]) for column in own}
            continue
        facts.add((name, "rows", held.rows))
        facts |= {(name, "unique", *sorted(map(str.lower, columns))) for columns in held.uniques}
        if held.primary and linked.isdisjoint(held.primary):
            facts.add((name, "key", *held.primary))
        for column in set(held.required) - linked:
            facts.add((name, "column", column, held.required[column]))
            if column in held.enums:
                facts.add((name, "enum", column, *held.enums[column]))
        for columns, (_, parent), rule in held.references:
            rule = rule.replace("NO ACTION", "RESTRICT").replace(" ", "_")
            required = all(held.required[column] for column in columns)
            facts.add((name, "refers", *columns, parent, rule, required))
    return {tuple(str(part).lower() for part in fact) for fact in facts}


def design_facts(result):
    """The same of an imported design. A guessed relationship counts as the column that it was."""
    design, report = result
    tables = {
        entity.name: report.origins["entity", entity.name].text.removeprefix("table ")
        for entity in design.entities
    }
    facts, columns_of, linked = set(), {}, set()
    for link in design.relationships:
        origin = report.origins["relationship", link.name].text
        if link.kind == "many-to-many":
            name = origin.removeprefix("join table ")
            facts.add((name, "joins", *sorted([tables[link.parent], tables[link.child]])))
            facts |= {(name, "column", one.name, one.required) for one in link.fields}
            continue
        name = tables[link.child]
        columns = columns_of[link.name] = origin.removeprefix(f"{name}.").split(", ")
        required = bool(link.parents.min)
        if link.inferred:
            facts.add((name, "column", *columns, required))
        else:
            linked |= {(link.child, column) for column in columns}
            facts.add((name, "refers", *columns, tables[link.parent], link.on_delete, required))
        if link.kind == "one-to-one":
            facts.add((name, "unique", *sorted(map(str.lower, columns))))
    for entity in design.entities:
        name = tables[entity.name]
        facts.add((name, "rows", entity.count or 0))
        groups = [*entity.unique, entity.key, *([f.name] for f in entity.fields if f.unique)]
        for group in filter(None, groups):
            columns = {column for part in group for column in columns_of.get(part, [part])}
            facts.add((name, "unique", *sorted(map(str.lower, columns))))
        if entity.key and not any((entity.name, part) in linked for part in entity.key):
            facts.add((name, "key", *entity.key))
        for one in (one for one in entity.fields if (entity.name, one.name) not in linked):
            facts.add((name, "column", one.name, one.required))
            if values := (one.items or one).enum:
                facts.add((name, "enum", one.name, *values))
    return {tuple(str(part).lower() for part in fact) for fact in facts}


def differences(result, tables):
    """(what only the database has, what only the design has)"""
    found = design_facts(result)
    held = catalog_facts(tables, {fact[0] for fact in found if fact[1] == "joins"})
    return sorted(held - found), sorted(found - held)
