"""The figures and types that a dump's rows decide."""

import pytest

from designer.importers import sources
from designer.importers.sql.rows import MEASURED_ROWS
from tests.importers.support import entities, fields, imported, links, notes


def vans(column, rows, depots="(1), (2)"):
    return imported(
        f"""create table depots (id int primary key); insert into depots values {depots};
        create table vans (id int auto_increment primary key, depot_id int {column}); {rows};"""
    )


def figures(result):
    [link] = result.design.relationships
    return link.parents.min, link.parents.avg, link.children.avg, link.children.seen


@pytest.mark.parametrize(
    "rows",
    [
        "insert into vans (id) values (2), (3), (4)",
        "insert into vans values (2, default), (3, DEFAULT), (4, null)",
        "insert into vans set id = 2; insert into vans default values; insert vans () values ()",
    ],
)
def test_a_column_that_a_row_leaves_out_has_its_default(rows):
    rows += "; insert into vans (depot_id) values (1)"
    assert figures(vans("references depots", rows)) == (0, 0.25, 0.5, 1)
    assert figures(vans("default 2 references depots", rows.replace("null", "2")))[2:] == (2, 3)


def test_rows_that_are_not_measured_still_weigh():
    many = ",".join(["(1, 1)"] * 3 * MEASURED_ROWS)
    few = ",".join(["(1)"] * MEASURED_ROWS)
    rows = f"insert into vans values {many}; insert into vans (id) values {few}"
    assert figures(vans("references depots", rows))[1] == 0.75


@pytest.mark.parametrize("stray", ["0", "'0'", "-1", "77"])
def test_a_value_that_matches_no_parent_is_no_parent(stray):
    rows = f"insert into vans values (1, {stray}), (2, {stray}), (3, {stray}), (4, '1')"
    assert figures(vans("not null", rows)) == (0, 0.25, 0.5, 1)


def test_zero_is_a_parent_only_where_one_has_that_id():
    rows = "insert into vans values (1, 0), (2, 0), (3, 4999)"
    for first, expected in ((0, (1, 2)), (1, (0, 1))):
        depots = ",".join(f"({number})" for number in range(first, 5000))
        assert figures(vans("not null", rows, depots))[::3] == expected


def test_a_guess_that_the_rows_refute_is_not_made():
    result = vans("", "insert into vans values (1, 70), (2, 80)")
    assert (links(result), list(fields(entities(result)["Van"]))) == ({}, ["id", "depot_id"])


@pytest.mark.parametrize(
    ("table", "column", "is_link"),
    [
        ("accounts", "providerAccountId", False),
        ("accounts", "bank_account_id", False),
        ("api_keys", "key_id", False),
        ("accounts", "parent_account_id", True),
        ("comments", "reply_to_comment_id", True),
    ],
)
def test_a_table_is_guessed_to_refer_to_itself_only_by_a_word_of_kinship(table, column, is_link):
    result = imported(f"create table {table} (id text primary key, {column} text not null);")
    assert [link.parents.min for link in result.design.relationships] == ([0] if is_link else [])


def test_rows_stay_with_their_table_and_columns():
    result = imported(
        """create table a (gone text, kept text); insert into a values ('x', 'abcd');
        alter table a drop gone; alter table a rename to b; insert into b values ('ab');
        create table a (x int); insert into a values (1); drop table a; create table a (x int);"""
    )
    assert (entities(result)["A"].count, entities(result)["B"].count) == (None, 2)
    assert fields(entities(result)["B"])["kept"]["avg_size"] == 3
    assert notes(result, "skipped") == []


@pytest.mark.parametrize(
    ("column", "last", "expected"),
    [
        ("tinyint(1)", "1", "bool"),
        ("tinyint(1)", "'3'", "int"),
        ("boolean", "-1", "int"),
        ("tinyint(1) default 2", "1", "int"),
        ("tinyint(1) check (x in (0, 1, 2))", "1", "int"),
        ("tinyint(1) check (x between 0 and 5)", "1", "int"),
    ],
)
def test_tinyint_1_is_a_boolean_unless_it_holds_more(column, last, expected):
    rows = "('a,(', 0)," * (MEASURED_ROWS + 5)
    text = f"create table `t` (s text, x {column}); insert into t values {rows} ('b', {last});"
    assert fields(entities(imported(text))["T"])["x"]["type"] == expected


def test_an_enum_without_values_allows_any_text_and_is_reported():
    result = imported("create type e as enum (); create table t (a e, b e[]);")
    found = fields(entities(result)["T"])
    assert (found["a"].get("enum"), found["b"]["items"]) == (None, {"type": "string"})
    assert sum("has no values" in text for _, text in notes(result, "guessed")) == 2


def copied(command, *lines):
    return "\n".join([command, *lines, "\\.\n"])


@pytest.mark.parametrize(
    "rows",
    [
        copied("copy vans from stdin (format csv, header);", "id,n,d", '1,"a,""b\n","1"', "2,,"),
        copied("COPY vans FROM stdin WITH CSV DELIMITER AS ';' NULL 'x';", "1;a,b;1", "2;;x"),
        copied("copy vans from stdin (delimiter '|', header false);", "1|a\\|b|1", "2|c|\\N"),
        copied("\\copy vans from stdin csv", "1,it's,1", "2,,"),
        "insert all into vans values (1, 'into', 1) into vans (id) values (2) select * from dual;",
    ],
)
def test_rows_in_other_forms_than_a_dump_has(rows):
    result = imported(
        "create table depots (id int primary key); insert into depots values (1);\n"
        f"create table vans (id int, note text, depot_id int references depots);\n{rows}"
    )
    assert (entities(result)["Van"].count, figures(result)) == (2, (0, 0.5, 1, 1))
    assert notes(result, "skipped") == []


def test_a_value_of_several_lines_is_one_row_wherever_a_chunk_ends(monkeypatch):
    rows = (f'{n},"one\n""two""\n\nthree"' for n in range(200))
    text = copied("create table a (id int, s text);\ncopy a from stdin csv;", *rows)
    for size in range(600, 630):
        monkeypatch.setattr(sources, "CHUNK_BYTES", size)
        assert entities(imported(text))["A"].count == 200
