"""Sources that describe one collection make one entity, together or in either order."""

import json
from random import Random

import pytest
from bson import json_util

from designer.advice import advise
from designer.advice.today import layout_today
from designer.design.file import design_from_data, to_data, write_design
from designer.design.identifiers import with_ids
from designer.examples import load_example
from designer.exports import Export
from designer.importers.merging.pair import DISAGREEMENTS
from tests.importers.models.test_mongoose import START, ends
from tests.importers.support import entities, fields, imported, notes
from tests.importers.test_adding import added
from tests.importers.test_documents import oid

CODE = {
    "models.js": START
    + """mongoose.model('Client', new Schema({name: {type: String, required: true}}));
    const bill = new Schema({
      number: {type: String, required: true, unique: true, maxlength: 12},
      state: {type: String, enum: ['open', 'paid']},
      total: {type: Number, min: 0},
      due: {type: Date, required: true},
      client: {type: Id, ref: 'Client', required: true},
      lines: [{sku: {type: String, maxlength: 8}}],
      extra: {},
    }, {collection: 'invoices'});
    bill.index({client: 1, due: -1});
    mongoose.model('Invoice', bill);"""
}
CLIENTS = [{"_id": oid(n), "name": "Name"} for n in range(4)]
INVOICES = [
    {
        "_id": oid(100 + n),
        "number": f"N-{n:03}",
        "state": "private" if n == 3 else "open",
        "total": "none" if n == 5 else n,
        "client": oid(n % 4),
        "lines": [{"_id": oid(1000 + 2 * n + k), "sku": "abc"} for k in range(2)],
        "extra": {"text": "x" * 100},
        "legacy": True,
    }
    for n in range(20)
]
DATA = {"clients.json": json_util.dumps(CLIENTS), "invoices.json": json_util.dumps(INVOICES)}


def merge(first, second, is_together):
    if is_together:
        return imported(first | second)
    result = imported(second)
    return result._replace(design=added(with_ids(imported(first).design), result))


def disagreements(result):
    topics = (one for one in result.report.topics() if one.title == DISAGREEMENTS)
    return {note.text for topic in topics for note in topic.notes}


WAYS = [(CODE, DATA, True), (DATA, CODE, True), (CODE, DATA, False), (DATA, CODE, False)]
each_way = pytest.mark.parametrize(
    "way", WAYS, ids=["together", "data first", "adding data", "adding code"]
)


@each_way
def test_rules_come_from_the_code_and_figures_from_the_data(way):
    result = merge(*way)
    made = entities(result)
    assert {name: (one.count, one.assumed, one.observed) for name, one in made.items()} == {
        "Client": (4, False, False), "Invoice": (20, False, False), "Line": (40, False, False),
    }  # fmt: skip
    invoice = {
        n: {k: v for k, v in f.items() if k != "id"} for n, f in fields(made["Invoice"]).items()
    }
    assert invoice["number"] == {
        "type": "string", "required": True, "unique": True, "max_length": 12, "avg_size": 5,
    }  # fmt: skip
    assert invoice["total"] == {"type": "double", "nullable": True, "min": 0}
    assert (invoice["state"]["enum"], invoice["legacy"]) == (["open", "paid"], {"type": "bool"})
    assert (invoice["due"]["required"], invoice["extra"]["type"]) == (True, "any")
    assert 100 < invoice["extra"]["avg_size"] < 120
    assert fields(made["Line"])["sku"]["max_length"] == 8
    assert {
        (one.child, one.children.avg, one.children.seen, one.parents.min, one.inferred, one.assumed)
        for one in result.design.relationships
    } == {("Invoice", 5, 5, 1, False, False), ("Line", 2, 2, 1, False, False)}
    [index] = result.design.overrides["mongodb"]["Invoice"].indexes
    assert index.fields == ("client", "-due")
    assert disagreements(result) >= {
        "Invoice.total is double, but some documents hold string.",
        "Invoice.due is required, but no document has it.",
        "Invoice.legacy is in the documents, but is not declared. It is kept, as optional.",
    }
    assert "private" not in write_design(result.design) + str(result.report.topics())


def test_values_that_break_a_rule_are_counted():
    text = (
        "Invoice.state breaks a rule in at least 1 place: a value is not one of the allowed values."
    )
    assert text in disagreements(imported(CODE | DATA))


@each_way
def test_adding_either_again_changes_nothing(way):
    design = merge(*way).design
    assert added(design, imported(CODE)) == added(design, imported(DATA)) == design


@pytest.mark.parametrize("way", range(4))
def test_a_reference_that_only_the_code_knows_takes_the_place_of_a_field(way):
    data = {"invoices.json": DATA["invoices.json"]}
    first, _, is_together = WAYS[way]
    result = merge(*((CODE, data) if first is CODE else (data, CODE)), is_together)
    assert ("Client", None, "Invoice", "client") in ends(result)
    assert "client" not in fields(entities(result)["Invoice"])
    assert result.design.overrides["mongodb"]["Invoice"].indexes[0].fields == ("client", "-due")


def test_what_somebody_has_set_or_relies_on_stays():
    data = to_data(with_ids(imported({"invoices.json": DATA["invoices.json"]}).design))
    data["entities"][0]["fields"][1]["max_length"] = 7
    read = {"name": "Find", "kind": "read", "entity": "Invoice"}
    data["operations"] = [read | {"where": [{"field": "client"}, {"field": ["extra", "text"]}]}]
    mine = design_from_data(data)
    both = added(mine, imported(CODE))
    was, now = fields(mine.entities[0]), fields(both.entities[0])
    assert (now["number"]["max_length"], now["number"]["unique"]) == (7, True)
    assert (now["extra"], now["client"]["type"]) == (was["extra"], "objectId")
    assert all(now[name]["id"] == field["id"] for name, field in was.items())
    assert both.operations == mine.operations


def test_the_collection_counts_for_more_than_the_name():
    code = {"a.js": START + "mongoose.model('Bill', new Schema({n: Number}), 'invoices')"}
    data = {"invoices.json": '{"n": 1}', "bills.json": '[{"m": 1}, {"m": 2}]'}
    for way in ((code, data, True), (code, data, False), (data, code, False)):
        design = merge(*way).design
        homes = design.overrides["mongodb"]
        assert {homes[one.name].collection: one.count for one in design.entities} == {
            "invoices": 1, "bills": 2,
        }  # fmt: skip


@pytest.mark.parametrize(
    "other",
    [
        {"a.sql": "create table invoices (number varchar(12) not null);"},
        {"invoice.schema.json": json.dumps(
            {"type": "object", "properties": {"number": {"type": "string", "maxLength": 12}}})},
    ],
    ids=["table", "schema"],
)  # fmt: skip
@pytest.mark.parametrize("is_together", [True, False])
def test_tables_and_schemas_merge_with_documents_too(other, is_together):
    for pair in ((other, DATA), (DATA, other)):
        made = entities(merge(*pair, is_together))
        assert made.keys() == {"Client", "Invoice", "Line"}
        number = fields(made["Invoice"])["number"]
        assert (made["Invoice"].count, number["max_length"], number["avg_size"]) == (20, 12, 5)


def random_path(random, depth):
    """A definition, and a way to make up its values."""
    model = random.choice("AB")
    kinds = [
        ("String", lambda: "text"),
        ("{type: Number, required: true}", lambda: random.choice([1, 2.5])),
        ("{}", lambda: random.choice([1, {"x": 1}, [{"y": 2}]])),
        ("Id", lambda: oid(random.randrange(6))),
        (f"{{type: Id, ref: '{model}', unique: {random.choice(['true', 'false'])}}}",
         lambda: oid(random.randrange(6) + 50 * (model == "B"))),
    ]  # fmt: skip
    if depth < 2:
        inner, make = random_paths(random, depth + 1)
        item, one = random.choice(kinds)
        kinds += [
            (inner, make),
            (f"[{inner}]", lambda: [make(), make()]),
            (f"[{item}]", lambda: [one(), one()]),
            (f"{{type: Map, of: {item}}}", lambda: {"k": one()}),
        ]
    return random.choice(kinds)


def random_paths(random, depth):
    names = random.sample(["a", "as", "b", "bs", "c", "id", "items"], 3)
    paths = {name: random_path(random, depth) for name in names}
    text = ", ".join(f"{name}: {path}" for name, (path, _) in paths.items())
    # The documents do not always follow the code.
    makers = {
        n: m if random.random() < 0.8 else random_path(random, depth)[1]
        for n, (_, m) in paths.items()
    }
    return f"{{{text}}}", lambda: {n: make() for n, make in makers.items() if random.random() < 0.9}


def check_any_merge(seed):
    random, code, data = Random(seed), START, {}
    for name, start in (("A", 0), ("B", 50)):
        paths, make = random_paths(random, 0)
        code += f"mongoose.model('{name}', new Schema({paths}), '{name.lower()}s');"
        documents = [{"_id": oid(start + n)} | make() for n in range(6)]
        data[f"{name.lower()}s.json"] = json_util.dumps(documents)
    code = {"a.js": code}

    def stored(design):
        homes = {one.name: one for one in layout_today(design).collections}
        return {(name, slot.name) for name in ("as", "bs") for slot in homes[name].roots[0].slots}

    wanted = stored(imported(code).design) | stored(imported(data).design)
    for way in ((code, data, True), (code, data, False), (data, code, False)):
        design = merge(*way).design
        assert stored(design) == wanted
        homes = design.overrides["mongodb"]
        tops = [one for one in design.entities if one.name in homes and homes[one.name].collection]
        assert [(one.count, one.observed) for one in tops] == [(6, False)] * 2
    advise(design)


@pytest.mark.parametrize("seed", [*range(6), 15, 24, 33, 69, 86])
def test_any_code_and_documents_give_all_their_fields_once(seed):
    check_any_merge(seed)


@pytest.mark.parametrize("is_together", [True, False])
def test_copies_counts_and_subsets_in_documents_are_no_new_fields(is_together):
    files = Export(advise(load_example("blog"), "mongodb"), samples=10).files
    code = {"mongoose.mjs": files["models/mongoose.mjs"].text()}
    data = {path: file.text() for path, file in files.items() if path.startswith("samples/")}
    alone, both = imported(code), merge(code, data, is_together)
    assert {name: list(fields(one)) for name, one in entities(both).items()} == {
        name: list(fields(one)) for name, one in entities(alone).items()
    }
    assert ends(both) == ends(alone)
    assert not any(one.assumed for one in both.design.entities)
    assert both.report.topics() == []


def test_a_text_that_is_too_long_to_be_remembered_is_still_held_to_its_limit():
    code = "mongoose.model('Post', new Schema({title: {type: String, maxlength: 400}}))"
    result = imported({"post.js": code, "posts.json": json.dumps([{"title": "a" * 500}])})
    text = "Post.title holds at most 400 characters, but one document has 500."
    assert notes(result, "skipped") == [(1, text)]
