"""Folders, packed files and encodings."""

import gzip
import io
import json
import os
import random
import tarfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from designer.cli import main
from designer.design.file import load_design
from designer.errors import InputError
from designer.importers import sources
from designer.importers.folders import NOT_READ
from designer.importers.reading import import_sources
from designer.importers.sources import FileWindow
from designer.importers.streams import Source, Stream
from tests.importers.support import entities, fields, imported, notes

PADDING = "-- nothing but ASCII\n" * 200


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())


def uploaded(files):
    return import_sources(
        Source(f"app/{name}", io.BytesIO(text.encode()), "app") for name, text in files.items()
    )


def test_a_folder_is_read_at_any_depth_and_names_what_it_leaves_out(tmp_path, capsys):
    unread = {
        "2_area/down.sql": "drop table plots;",
        "README.md": "create table wrong (id int);",
        "package.json": '{"name": "app"}',
        "docker-compose.yml": "services:\n  db:\n    image: postgres\n",
        "empty.json": "[]",
    }
    steps = {
        "1_init/up.sql": "create type soil as enum ('sand'); create table plots (ground soil);",
        "2_area/up.sql.gz": gzip.compress(b"alter table plots add area int;"),
        "10_loam/up.sql": "alter type soil add value 'loam';",
        "11_nothing/up.sql": "-- This is an empty migration.",
    }
    write(tmp_path / "app", steps | unread | {"node_modules/a/b.json": '{"a": 1}'})
    (tmp_path / "app" / "1_init" / "loop").symlink_to(tmp_path / "app")
    os.mkfifo(tmp_path / "app" / "pipe.sql")
    out = tmp_path / "app" / "out.json"

    for _ in range(2):  # the second time, the design itself is in the folder
        assert main(["infer", str(tmp_path / "app"), "--out", str(out)]) == 0
        [plot] = load_design(out).entities
        assert [(field.name, field.enum) for field in plot.fields] == [
            ("ground", ("sand", "loam")),
            ("area", ()),
        ]
        printed = capsys.readouterr().out
        for name in (*unread, "node_modules", "pipe.sql"):
            assert f"{tmp_path / 'app' / name}: It" in printed

    design, report = uploaded(
        {name: text for name, text in steps.items() if ".gz" not in name} | unread
    )
    assert design.entities[0].fields[0].enum == ("sand", "loam")
    named = {n.place.source for t in report.topics() if t.title == NOT_READ for n in t.notes}
    assert named == {f"app/{name}" for name in unread}


def test_a_damaged_file_in_a_folder_stops_the_import():
    with pytest.raises(InputError, match=r"app/b\.json, line 1: the file ends too early"):
        uploaded({"a.json": '{"a": 1}', "b.json": '[{"a": 1}, {"a"'})


def test_folders_tell_collections_apart_unless_they_only_count_parts():
    one = '{"a": 1}'
    result = uploaded({
        "users/part-0001.json": one, "users/part-0002.json": one, "posts/data.json": one,
        "2024/logs.json": one, "2025/logs.json": one, "blog/tags.json": one, "shop/tags.json": one,
    })  # fmt: skip
    counts = {name: entity.count for name, entity in entities(result).items()}
    assert counts == {"User": 2, "Post": 1, "Log": 2, "Tag": 1, "Tag2": 1}


def test_a_later_script_has_its_say_in_the_dialect():
    result = imported({
        "1.sql": "create table a (flag tinyint);",
        "2.sql": "create table `b` (id int auto_increment) engine=InnoDB;",
    })  # fmt: skip
    assert [note.text.split()[0] for note in result.report.understood] == ["MySQL", "MySQL"]


def test_a_packed_file_gives_the_same_design():
    text = "".join(json.dumps({"n": n}) + "\n" for n in range(50)).encode()
    in_two_members = gzip.compress(text[:99]) + gzip.compress(text[99:])
    assert imported({"a.json.gz": in_two_members}).design == imported({"a.json": text}).design


def tar():
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("a.sql"))
    return packed.getvalue()


PACKED = gzip.compress(b'{"a": 1}\n' * 1000)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (PACKED[:-9], "cut short"),
        (PACKED[:-8] + bytes(8), "is damaged"),
        (gzip.compress(PACKED), "compressed twice"),
        (tar(), "is a tar archive"),
        (gzip.compress(b"PGDMP"), "pg_restore"),
    ],
    ids=["cut", "checksum", "twice", "tar", "PostgreSQL"],
)
def test_a_packed_file_that_cannot_be_read(content, message):
    with pytest.raises(InputError, match=message):
        imported({"a.gz": content})


def test_uploads_may_unpack_only_to_so_much_in_all():
    files = {"a.json.gz": PACKED, "b.json.gz": PACKED}
    assert entities(imported(files, most_bytes=18_000))["B"].count == 1000
    with pytest.raises(InputError, match="unpack to more than 18 kB"):
        imported(files, most_bytes=17_999)


@given(
    st.text("ab\n", max_size=200),
    st.text(st.characters(exclude_categories=["Cc", "Cs"], exclude_characters="\ufeff")),
    st.integers(8, 64),
)
def test_utf_8_is_read_alike_wherever_a_chunk_ends(start, rest, size):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sources, "CHUNK_BYTES", size)
        window = FileWindow(Stream(Source("a", io.BytesIO((start + rest).encode()))))
        while window.more():
            pass
    assert window.text == start + rest


@pytest.mark.parametrize(
    ("heading", "encoding", "values"),
    [
        ("/*!40101 SET NAMES cp1251 */;", "cp1251", ("новый", "готов")),
        ("/*!40101 SET NAMES sjis */;", "shift-jis", ("表", "能")),
        ("SET client_encoding = 'LATIN2';", "iso8859-2", ("ś", "ą")),
        ("SET NAMES latin1;", "utf-8", ("é", "готов")),  # saved again by an editor
        ("SET NAMES utf8mb4;", "cp1252", ("prêt", "payé")),
        ("", "cp1251", ("новый", "готов")),
        ("", "gbk", ("已经付款", "等待发货")),
        ("", "cp1252", ("geöffnet", "gelöscht")),
    ],
)
@pytest.mark.parametrize("gap", ["", PADDING], ids=["early", "late"])
def test_other_encodings(heading, encoding, values, gap, monkeypatch):
    monkeypatch.setattr(sources, "CHUNK_BYTES", 1000)
    text = f"{heading}\n{gap}CREATE TABLE `a` (`s` ENUM{values!r});\nCREATE TABLE `b` (`n` INT);"
    result = imported({"a.sql": text.encode(encoding)})
    assert [entity.fields[0].enum for entity in result.design.entities] == [values, ()]
    assert any("Read as" in text for _, text in notes(result, "guessed")) == (encoding != "utf-8")


@pytest.mark.parametrize("size", [3, 16, 5000])
@pytest.mark.parametrize("gap", [" ", "\n"], ids=["MySQL", "MariaDB"])
def test_blobs_have_no_say_in_the_encoding(size, gap, monkeypatch):
    monkeypatch.setattr(sources, "CHUNK_BYTES", 1000)
    allowed = [byte for byte in range(128 if size < 9 else 1, 256) if byte not in b"'\\\n\r"]
    blob = bytes(random.Random(size).choices(allowed, k=size))
    dump = (
        f"CREATE TABLE `a` (`b` blob) ENGINE=InnoDB;\nINSERT INTO `a` VALUES{gap}('".encode()
        + blob
        + f"');\n{PADDING}CREATE TABLE `c` (`größe` int);".encode()
    )
    found = entities(imported({"a.sql": dump}))
    assert (found["A"].count, list(fields(found["C"]))) == (1, ["größe"])


def test_a_name_in_a_second_encoding_is_refused(monkeypatch):
    monkeypatch.setattr(sources, "CHUNK_BYTES", 1000)
    first = f"create table größen (a int);\n{PADDING}".encode()
    with pytest.raises(InputError, match="mixes encodings"):
        imported(first + 'create table b ("prêt" int);'.encode("cp1252"))


def test_a_nested_name_in_a_second_encoding_is_refused(monkeypatch):
    monkeypatch.setattr(sources, "CHUNK_BYTES", 1000)
    first = ('{"größe": 1}\n' * 500).encode()
    with pytest.raises(InputError, match="mixes encodings"):
        imported(first + '{"in": {"prêt": 1}}'.encode("cp1252"))


@pytest.mark.parametrize(
    ("encoding", "values"),
    [
        ("cp1252", ("città", "sì")),
        ("cp1252", ("non è valido", "questo campo è obbligatorio")),
        ("cp1252", ("£", "€")),
        ("iso8859-2", ("śląsk", "mąka")),
        ("cp866", ("новый", "готов")),
        ("gbk", ("男", "女")),
        ("gbk", ("已付", "未付")),
        ("big5", ("男", "女")),
        ("cp932", ("表", "能")),
    ],
)
def test_a_few_letters_are_read_right_or_refused(encoding, values):
    try:
        result = imported(f"CREATE TABLE `a` (s ENUM{values!r});".encode(encoding))
    except InputError as refusal:
        outcome = "which encoding" in str(refusal)
    else:
        outcome = result.design.entities[0].fields[0].enum
    assert outcome in (True, values)


def test_doubt_about_the_encoding_refuses_a_file_only_if_it_changes_a_name_or_rule():
    table = "create table a (s text); -- £ €\n".encode("cp1252")
    assert list(entities(imported({"1.sql": table, "2.sql": "create table né (n int);"}))) == [
        "A",
        "Né",
    ]
    change = "alter table a add check (s in ('£', '€'));".encode("cp1252")
    with pytest.raises(InputError, match=r"2.sql is not in UTF-8.* in cp\d+ is .* in cp\d+"):
        imported({"1.sql": "create table a (s text);", "2.sql": change})
