"""Loads into a folder: what is built, what does not fit, and whose folder it is."""

import json
import sqlite3
from contextlib import closing
from random import Random

import pytest

from designer import edits
from designer.advice import advise
from designer.advice.attributes import apply_suggestion, attribute_suggestions
from designer.design.file import load_design, save_design
from designer.design.identifiers import with_ids
from designer.edits.moving_in import moved_into_owners
from designer.moving.load import spool

NESTED = {
    "lineOrder": {"strategy": "embed"},
    "orderCustomer": {"strategy": "parent_ref", "counted": True, "copies": ["Customer.email"]},
    "orderTags": {"strategy": "link"},
    "visitCustomer": {"strategy": "bucket", "size": 2},
}


def add(source, *statements):
    source.write_text(source.read_text() + "\n".join(statements))
    return source


def reasons(report):
    return {(one["of"], one["reason"]): one["count"] for one in report["misfits"]}


def test_it_builds_the_layout_and_counts_what_is_stored(bench, shop):
    bench.edit(**NESTED)
    report = bench.load(shop)
    first = bench.documents("orders")[0]
    assert ([line["n"] for line in first["lines"]], first["customerEmail"]) == (
        [1, 2, 10],
        "ann@example.org",
    )
    assert [one["orderCount"] for one in bench.documents("customers")] == [2, 1]
    [buckets] = (name for name in report["documents"] if "visit" in name)
    assert [one["count"] for one in bench.documents(buckets)] == [2, 1, 1]
    stored = {name: (one["read"], one["stored"]) for name, one in report["entities"].items()}
    assert stored == {
        "Customer": (2, 2),
        "Order": (3, 3),
        "Line": (4, 4),
        "Tag": (2, 2),
        "Visit": (4, 4),
    }
    assert report["relationships"]["orderTags"]["stored"] == 3


@pytest.mark.parametrize("target", ["mongodb", "cosmos"])
@pytest.mark.parametrize("layout", [NESTED, {"visitCustomer": {"strategy": "parent_ref"}}])
def test_nothing_depends_on_the_order_or_the_form_of_the_rows(bench, shop, layout, target):
    bench.edit(**layout)
    bench.load(shop, "--target", target)
    schema, *rows = shop.read_text().split("\nINSERT")
    Random(1).shuffle(rows)
    script = "\nINSERT".join([schema, *rows])
    with closing(sqlite3.connect(bench.folder / "shop.db")) as database:
        database.executescript(
            script.replace("numeric(8,2)", "text")
            .replace("1.50", "'1.50'")
            .replace("3.00", "'3.00'")
        )
    before = (bench.folder / "shop.db").read_bytes()
    for source in (bench.write(script, "shuffled.sql"), bench.folder / "shop.db"):
        assert bench.load(source, "--target", target)["status"] == "unchanged"
    assert (bench.folder / "shop.db").read_bytes() == before


def test_renamed_elements_find_their_tables_and_columns(bench, shop):
    design = with_ids(load_design(bench.design))
    [customer, order, *_] = design.entities
    renames = {customer.id: "Order2", order.id: "Customer2", customer.fields[1].id: "placed"}
    for element, name in (renames | {design.relationships[0].id: "bought"}).items():
        design = edits.update(design, element, name=name)
    save_design(design, bench.design)
    report = bench.load(shop)
    assert [report["entities"][name]["stored"] for name in ("Order2", "Customer2")] == [2, 3]
    assert bench.documents(next(iter(report["documents"])))[0]["placed"] == "ann@example.org"


def test_a_design_without_source_names_is_matched_by_its_own(bench, shop):
    bench.load(shop)
    text = json.loads(
        bench.design.read_text(),
        object_hook=lambda part: {
            key: value for key, value in part.items() if not key.startswith("source_")
        },
    )
    bench.design.write_text(json.dumps(text))
    assert bench.load(shop)["status"] == "unchanged"
    # Adding the dump gives it the names, and finds its own again after every rename.
    for _ in range(2):
        assert bench.run("infer", shop, "--out", bench.design, "--add")[0] == 0
        design = with_ids(load_design(bench.design))
        fields = [field for entity in design.entities for field in entity.fields]
        assert (len(design.entities), len(fields), len(design.relationships)) == (5, 9, 4)
        for number, one in enumerate([*design.entities, *fields, *design.relationships]):
            design = edits.update(design, one.id, name=f"n{number}")
        save_design(design, bench.design)
    report = bench.load(shop, "--dry-run")
    assert ([one["read"] for one in report["entities"].values()], report["notes"]) == (
        [2, 3, 4, 2, 4],
        [],
    )


def test_a_foreign_key_goes_to_the_relationship_that_is_named_like_it(bench, shop):
    link = {"parent": "Customer", "child": "Order", "strategy": "parent_ref"}
    stored = [{"name": name, "parents": {"field": f"{name}Id"}} for name in ("payer", "customer")]
    entities = [{"name": name, "fields": [{"name": "id", "type": "int"}]} for name in link.values()]
    bench.edit(entities=entities[:2], relationships=[link | one for one in stored])
    assert "“payer” has no foreign key" in bench.load(shop)["notes"][0]
    assert [one["customerId"] for one in bench.documents("orders")] == [1, 1, 2]


def test_what_the_source_and_the_design_do_not_share_is_named(bench, shop):
    fields = [{"name": "name", "type": "string", "required": True}]
    add(
        shop,
        "CREATE TABLE logs (a int); INSERT INTO logs VALUES (1); ALTER TABLE tags ADD hue int;",
    )
    bench.edit(Tag={"fields": [*fields, {"name": "rank", "type": "int", "required": True}]})
    assert "Tag.rank is required" in bench.refusal(shop)
    bench.edit(
        Tag={"fields": [*fields, {"name": "rank", "type": "int", "required": True, "default": 3}]}
    )
    notes = " ".join(bench.load(shop)["notes"])
    assert [name for name in ("Tag.rank", "logs", "tags.hue") if name not in notes] == []
    assert [one["rank"] for one in bench.documents("tags")] == [3, 3]
    bench.edit(Tag={"source_table": "tagz"})
    assert "no table “tagz” for Tag. Did you mean “tags”?" in bench.refusal(shop)


def test_misfits_stop_it_until_it_is_told_where_to_write_them(bench, shop):
    bench.edit(**NESTED)
    add(
        shop,
        "INSERT INTO customers VALUES (3, 'far too long for the column@example.org');",
        "INSERT INTO orders VALUES (13, 3, '2024-02-01'), (14, 99, '2024-02-01'), (15, 1, now());",
        "INSERT INTO lines VALUES (13, 1, 1, NULL), (10, 3, -1, NULL);",
        "INSERT INTO order_tags VALUES (14, 'new'), (10, 'old');",
        "UPDATE customers SET email = 'x';",
    )
    report = bench.load(shop, status=1)
    assert (report["status"], bench.out.exists()) == ("stopped", False)
    assert reasons(report) == {
        ("A statement", "changes rows in a way that only a database could follow"): 1,
        ("Customer", "“email” has more than 20 characters"): 1,
        ("Order", "“placed” is an expression that only the database could work out"): 1,
        ("Order", "its Customer across “orderCustomer” was left out"): 1,
        ("Order", "refers across “orderCustomer” to a Customer that is not there"): 1,
        ("Line", "“price” is below the minimum, 0"): 1,
        ("Line", "its Order across “lineOrder” was left out"): 1,
        ("orderTags", "its Order was left out"): 1,
        ("orderTags", "refers to a Tag that is not there"): 1,
    }
    assert "dump.sql, line 30: id = 3" in report["misfits"][1]["examples"][0]
    assert "not a file of rejected rows" in bench.refusal(shop, "--rejects", shop)
    rejects = bench.out / "rejects.jsonl"
    for status in ("loaded", "unchanged"):
        report = bench.load(shop, "--rejects", rejects)
        assert report["status"] == status
    assert report["entities"]["Order"] == {
        "read": 6,
        "repeated": 0,
        "left_out": 3,
        "expected": 3,
        "stored": 3,
    }
    written = [json.loads(line) for line in rejects.read_text().splitlines()]
    assert len(written) == 9
    assert [one["row"]["id"] for one in written if one["of"] == "Order"] == [15, 13, 14]
    assert [one["orderCount"] for one in bench.documents("customers")] == [2, 1]


def test_a_row_that_can_do_without_its_parent_is_kept(bench):
    source = bench.infer(
        "CREATE TABLE staff (code varchar(5) PRIMARY KEY, boss varchar(5) REFERENCES staff (code))"
        " ENGINE=InnoDB;"
        "INSERT INTO staff VALUES ('ann', NULL), ('bo', 'ANN '), ('cy', 'gone');"
    )
    [misfit] = bench.load(source, "--rejects", bench.folder / "no.jsonl")["misfits"]
    assert (misfit["outcome"], misfit["examples"]) == (
        "loaded without it",
        ['code = "cy", staffBoss = "gone"'],
    )
    assert [one.get("boss") for one in bench.documents("staffs")] == [None, "ann", None]


@pytest.mark.parametrize("memory", [spool._DOCUMENT_BYTES, 1_000_000])
def test_an_oversized_document_goes_with_what_is_in_it(bench, shop, monkeypatch, memory):
    monkeypatch.setattr(spool, "_DOCUMENT_BYTES", memory)
    monkeypatch.setattr(spool, "_BATCH_BYTES", memory // 6)
    bench.edit(**NESTED)
    add(shop, *(f"INSERT INTO lines VALUES (11, {n}, 1, '{'é' * 400_000}');" for n in range(3)))
    report = bench.load(shop, "--target", "cosmos", "--rejects", bench.folder / "no.jsonl")
    [(order, one), (line, three)] = reasons(report).items()
    assert (order[0], one, line[0], three) == ("Order", 1, "Line", 3)
    assert ("larger than 2 MB" if memory > 1_000_000 else "of memory") in order[1]
    assert [one["orderCount"] for one in bench.documents("customers")] == [1, 1]


def test_a_folder_must_be_empty_or_this_loads_own(bench, shop):
    schema = bench.write(shop.read_text().partition("INSERT")[0], "schema.sql")
    assert "has no rows" in bench.refusal(schema)
    bench.out.mkdir()
    (bench.out / "orders.jsonl").write_text("mine")
    assert "is not empty: it holds orders.jsonl" in bench.refusal(shop)
    (bench.out / "orders.jsonl").unlink()
    assert bench.load(shop, "--dry-run")["status"] == "checked"
    assert bench.files() == {}
    bench.load(shop)
    whole, written = bench.files(), (bench.out / "tags.jsonl").stat().st_mtime_ns
    (bench.out / "orders.jsonl").rename(bench.out / ".nestwise-draft-killed")
    assert bench.load(shop)["status"] == "resumed"
    assert (bench.files(), (bench.out / "tags.jsonl").stat().st_mtime_ns) == (whole, written)
    changed = bench.write(shop.read_text().replace("gift", "gifts"), "changed.sql")
    assert "belongs to another load" in bench.refusal(changed)
    assert bench.files() == whole
    (bench.out / "tags.jsonl").write_text("")
    assert "tags.jsonl has changed since it was loaded" in bench.refusal(shop)


def test_answers_that_reshape_the_design_keep_its_sources(bench):
    source = bench.infer(
        """CREATE TABLE addresses (id int PRIMARY KEY, city text);
        CREATE TABLE shops (id int PRIMARY KEY, address_id int NOT NULL REFERENCES addresses,
          price_eur int, price_usd int, price_gbp int, price_nok int);
        CREATE TABLE owners (id int PRIMARY KEY, address_id int REFERENCES addresses);
        INSERT INTO addresses VALUES (1, 'Oslo'), (2, 'Rome'), (3, 'Nowhere');
        INSERT INTO shops VALUES (7, 1, 10, 11, 9, 100);
        INSERT INTO owners VALUES (8, 2), (9, NULL);"""
    )
    where = [{"field": f"price_{unit}"} for unit in ("eur", "usd", "gbp", "nok")]
    reads = [
        {"name": f"By {n}", "kind": "read", "entity": "Shop", "where": [one]}
        for n, one in enumerate(where)
    ]
    bench.edit(operations=reads)
    design = moved_into_owners(with_ids(load_design(bench.design)), "Address")
    [suggestion] = attribute_suggestions(advise(design).layout.documents.catalog)
    save_design(apply_suggestion(design, suggestion), bench.design)
    bench.edit(shopAddress={"strategy": "embed"}, ownerAddress={"strategy": "embed"})
    [unused] = bench.load(source, "--rejects", bench.folder / "no.jsonl")["misfits"]
    assert unused["examples"] == ["id = 3"]
    [shop] = bench.documents("shops")
    assert (shop["address"]["city"], shop["prices"][1]) == ("Oslo", {"name": "usd", "value": 11})
    assert [one.get("address", {}).get("city") for one in bench.documents("owners")] == [
        "Rome",
        None,
    ]


def test_a_shortcut_takes_its_links_from_the_two_that_it_joins(bench, shop):
    links = {one["name"]: one for one in json.loads(bench.design.read_text())["relationships"]}
    keys = links["orderCustomer"]["source_keys"] + links["lineOrder"]["source_keys"]
    direct = {"name": "buyer", "parent": "Customer", "child": "Line", "source_keys": keys}
    direct |= {"strategy": "parent_ref", "snapshots": ["Customer.email"]}
    bench.edit(relationships=[*links.values(), direct])
    bench.edit(lineOrder={"strategy": "parent_ref"})
    bench.load(shop)
    emails = sorted(one["customerEmail"][:2] for one in bench.documents("lines"))
    assert emails == ["an", "an", "an", "bo"]


def test_loaded_files_load_again_under_another_layout(bench, shop):
    bench.edit(lineOrder={"strategy": "embed"})
    bench.load(shop)
    old = bench.write(bench.design.read_text(), "old.design.json")
    bench.edit(lineOrder={"strategy": "parent_ref"})
    report = bench.load(bench.out, "--stored-as", old, to=bench.folder / "again")
    assert report["documents"]["lines"] == 4


@pytest.mark.parametrize(
    ("words", "to", "says"),
    [
        (["nowhere.sql"], None, "Cannot read nowhere.sql"),
        (["mysql://me:secret@host/shop"], None, "only postgresql:// and mongodb://"),
        (["postgresql://me:se/cret@host/shop"], None, "percent signs"),
        (["DUMP"], "mongo://me:secret@host/shop", "--to takes a folder"),
        (["DUMP"], "https://account.invalid/shop", "Add --target cosmos"),
        (["DUMP", "--timezone", "Mars/Base"], None, "no time zone"),
        (["DUMP", "--encoding", "hex"], None, "no encoding"),
        (["DUMP", "rows.jsonl"], None, "either SQL or documents"),
    ],
)
def test_bad_arguments_are_refused_without_their_passwords(bench, shop, words, to, says):
    problem = bench.refusal(*(shop if word == "DUMP" else word for word in words), to=to)
    assert says in problem
    assert "cret" not in problem
    assert not bench.out.exists()
