"""The advice on an imported schema: what is expected of it, its starter workload, its questions."""

import json
import random

import pytest

from designer.advice import advise
from designer.advice.guide import answered, guide, outcomes
from designer.advice.starter import starter_workload
from designer.cli import main
from designer.design.file import build, load_design, read_design, save_design, write_design
from designer.design.identifiers import with_ids
from designer.design.operations import Operation
from designer.design.validation import validate
from designer.layout.model import key_paths
from tests.importers.support import imported, notes
from tests.support import sketch
from tests.support.garden import ROWS, SCHEMA, garden
from tests.support.programs import shared

TARGETS = ["mongodb", "cosmos"]
OWNER = "buyerPremises:owner", "Yes, each has one owner"


def embedded(advice):
    return {name for name, choice in advice.choices.items() if choice.strategy == "embed"}


def answer(design, key, label):
    return answered(advise(design), design, key, label)[0]


def real(name):
    return imported({name: shared(f"inputs/sql/{name}").read_bytes()}).design


def reasons(advice, name):
    return " ".join(advice.recommendation(name).reasons)


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("rows", [False, True])
def test_what_can_be_bounded_is_held_and_no_validator_limits_it(target, rows):
    advice = advise(garden(rows), target)
    assert embedded(advice) == {"saleRowSale", "blurbPlant"}
    held = {advice.choices[name].strategy for name in ("plantHabits", "plantBreeders")}
    assert held == {"child_refs"}
    arrays = [slot for place in advice.layout.places() for slot in place.node.slots if slot.many]
    assert len(arrays) == 4
    assert {slot.most for slot in arrays} == {None}
    assert "look like parts of their Sale" in reasons(advice, "saleRowSale")
    assert "pile up" in reasons(advice, "plantNotePlant")
    assert not [finding for finding in advice.findings if finding.severity == "error"]


def test_the_report_gives_the_grounds_of_each_expectation():
    said = [text for _, text in notes(imported(SCHEMA), "guessed") if "expects at most" in text]
    assert len(said) == 4


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        ("kind enum('a', 'b', 'c') not null", 3),
        ("kind enum('a', 'b', 'c')", None),
        ("kind boolean not null", 2),
        ("kind tinyint not null", 256),
        ("kind int not null check (kind between 1 and 12)", 12),
        ("kind int not null", None),
    ],
)
def test_a_unique_rule_bounds_by_the_values_that_it_leaves(column, expected):
    sql = f"""create table hives (id int primary key, name text);
        create table checks (id int primary key, hive_id int not null references hives,
        due date not null, {column}, unique (hive_id, kind));"""
    [link] = imported(sql, dialect="mysql").design.relationships
    assert (link.children.expected, link.children.max) == (expected, None)


def test_rows_raise_what_is_expected():
    many = ", ".join(f"(3, {plant})" for plant in range(400))
    design = imported(f"{SCHEMA}{ROWS} insert into sale_rows (sale_id, plant_id) values {many};")[0]
    [link] = [one for one in design.relationships if one.name == "saleRowSale"]
    assert (link.children.seen, link.children.expected) == (400, 800)


def test_a_key_that_every_row_fills_may_partition_and_stays_nullable():
    advice = advise(starter_workload(garden(rows=True)), "cosmos")
    sales = advice.layout.home("Sale")
    assert key_paths(sales.collection) == ("/buyer_id",)
    [key] = [slot for slot in sales.node.slots if slot.name == "buyer_id"]
    assert key.nullable
    assert "Every Sale in the data has its Buyer, but the source" in reasons(advice, "saleBuyer")


@pytest.mark.parametrize(
    ("sql", "why"),
    [
        (SCHEMA, "The source allows a Sale with no Buyer"),
        (f"{SCHEMA}{ROWS} insert into sales (id) values (0);", "Some Sales have no Buyer"),
    ],
)
def test_without_such_rows_the_key_is_ruled_out_for_the_true_reason(sql, why):
    advice = advise(starter_workload(imported(sql).design), "cosmos")
    keys = advice.keys(advice.layout.home("Sale").collection)
    assert [key.ruled_out.startswith(why) for key in keys if key.paths == ("/buyer_id",)] == [True]


def test_lines_that_may_have_no_owner_are_embedded_only_once_the_user_says_that_none_is():
    sql = """create table kits (id int primary key, name text);
        create table kit_parts (id int primary key, kit_id int references kits, size int);
        insert into kits values (1, 'a'); insert into kit_parts values (1, 1, 2), (2, 1, 3);"""
    design = imported(sql).design
    assert not embedded(advise(design))
    assert embedded(advise(answer(design, "kitPartKit:parent", "Always (enforced)")))


def test_the_starter_workload_goes_by_what_each_entity_is_for():
    started = validate(starter_workload(garden()))
    about = {}
    for operation in started.operations:
        about.setdefault(operation.entity, {})[operation.name] = operation
    assert set(about["Habit"]) == {"List the Habits", "Add a Habit", "Rename a Habit"}
    assert set(about["PlantNote"]) == {"List the PlantNotes of a Plant", "Add a PlantNote"}
    assert {"Find a Buyer by email", "Show a Buyer"} < set(about["Buyer"])
    assert "List the Plants of a Habit" in about["Plant"]
    assert about.keys().isdisjoint({"SaleRow", "Blurb"})
    assert [along.relationship for along in about["Sale"]["Add a Sale"].with_] == ["saleRowSale"]
    assert about["Sale"]["Update a Sale"].fields == ("sent_at",)
    assert all(operation.assumed for operation in started.operations)
    assert starter_workload(started) == started
    assert advise(started).choices["plantHabits"].copies == (("Habit", "name"),)


def test_a_design_drawn_by_hand_keeps_its_own_limits():
    links = [sketch.link("Post", "Comment"), sketch.link("Post", "Image", 2, 5)]
    started = starter_workload(sketch.design(["Post", "Comment", "Image"], links))
    assert {o.entity for o in started.operations} == {"Post", "Comment"}
    assert embedded(advise(started)) == {"image"}
    assert not advise(started).questions


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("with_own", [False, True])
def test_a_guess_never_overrules_the_rows_but_the_same_operation_confirmed_does(target, with_own):
    by_plant = {"where": [{"relationship": "saleRowPlant"}], "limit": 20}
    listing = build(Operation, sketch.operation("read", "SaleRow", 5000, **by_plant))
    along = [{"relationship": "saleRowSale"}]
    own = build(Operation, sketch.operation("read", "Sale", 1, along=along, where=sketch.BY_ID))

    def advice(operation):
        operations = (operation, own) if with_own else (operation,)
        return advise(garden(rows=True).replace(operations=operations), target)

    assert "saleRowSale" in embedded(advice(listing.replace(assumed=True)))
    assert "saleRowSale" not in embedded(advice(listing))


@pytest.mark.parametrize("with_own", [False, True])
def test_a_saving_on_guessed_operations_alone_changes_no_strategy_and_says_so(with_own):
    show = sketch.operation(
        "read", "Post", 1, where=sketch.BY_ID, along=[{"relationship": "image"}]
    )

    def advice(assumed):
        edit = sketch.operation("update", "Image", 500, fields=["label"], assumed=assumed)
        images = sketch.link("Post", "Image", 40, 100)
        entities = ["Post", sketch.entity("Image", 400_000, size=1500)]
        return advise(
            sketch.design(entities, [images], [edit, show] if with_own else [edit]), "cosmos"
        )

    assert not embedded(advice(assumed=False))
    kept = advice(assumed=True).recommendation("image")
    assert kept.choice.strategy == "embed"
    [other] = [one for one in kept.alternatives if one.choice.strategy == "parent_ref"]
    assert (other.cost < 1, other.why_not.startswith("Only guessed operations")) == (True, True)


@pytest.mark.parametrize("target", TARGETS)
def test_details_move_into_each_owner_with_all_their_values(target):
    before = with_ids(starter_workload(garden().replace(target=target)))
    assert guide(advise(before))[0].key == OWNER[0]
    after = answer(before, *OWNER)
    layout = advise(after).layout
    for owner, is_required in (("Buyer", True), ("Grower", False)):
        [slot] = [slot for slot in layout.home(owner).node.slots if slot.name == "premises"]
        assert {"street", "town", "postcode", "county_id"} <= {s.name for s in slot.node.slots}
        assert slot.required == is_required
    assert not [o.name for o in after.operations if "Premise" in (o.entity or "")]
    assert len({entity.id for entity in after.entities} - {None}) == len(after.entities)


def test_details_that_the_user_reads_on_their_own_are_not_offered_to_move():
    read = build(Operation, sketch.operation("read", "Premise", 1, where=sketch.BY_ID))
    advice = advise(garden().replace(operations=(read,)))
    assert OWNER[0] not in [question.key for question in advice.questions]


def test_guesses_follow_an_answer_but_for_those_that_the_user_changed_or_deleted():
    started = starter_workload(garden())
    kept = [
        one.replace(per_second=7, assumed=False) if one.name == "Show a Plant" else one
        for one in started.operations
        if one.name != "List the Habits"
    ]
    after = answer(
        started.replace(operations=kept), "saleRowSale:most-children", "There is no limit"
    )
    operations = {one.name: one for one in after.operations}
    assert "List the SaleRows of a Sale" in operations
    assert not operations["Add a Sale"].with_
    assert operations["Show a Plant"].per_second == 7
    assert "List the Habits" not in operations


def test_advise_lists_the_questions_and_takes_answers(tmp_path, capsys):
    save_design(garden(), path := tmp_path / "garden.design.json")
    assert main(["advise", str(path)]) == 0
    assert f"--answer {OWNER[0]}=1  {OWNER[1]}. Embed the" in capsys.readouterr().out
    for wrong in ("nothing=1", f"{OWNER[0]}=9", OWNER[0]):
        assert main(["advise", str(path), "--answer", f"{OWNER[0]}=2", "--answer", wrong]) == 2
        assert load_design(path) == garden()
    assert main(["advise", str(path), "--json", "--answer", f"{OWNER[0]}=1"]) == 0
    assert OWNER[0] not in [one["key"] for one in json.loads(capsys.readouterr().out)["questions"]]
    assert "BuyerPremises" in [entity.name for entity in load_design(path).entities]


def random_schema(chance):
    columns = [
        "name text not null", "happened date not null", "created_at timestamp", "amount int",
        "street text, town text, code text", "kind boolean not null",
    ]  # fmt: skip
    names, tables = [], []
    for number in range(chance.randint(3, 7)):
        start = chance.choice(["", *names])
        names.append(f"{start}{chance.choice(['item', 'thing', 'log'])}{'abcdefg'[number]}_"[:40])
    for name in names:
        keys = [
            f"k{n}_id int {chance.choice(['', 'not null', 'not null', 'unique'])} references "
            f"{chance.choice(names)} {chance.choice(['', 'on delete cascade'])}"
            for n in range(chance.choice([0, 1, 1, 2, 2]))
        ]
        own = chance.sample(columns, chance.randint(0, 2))
        pair = ["unique (k0_id, k1_id)"] if len(keys) == 2 and chance.random() < 0.5 else []
        parts = ", ".join(["id int primary key", *keys, *own, *pair])
        tables.append(f"create table {name} ({parts});")
    return "\n".join(tables)


@pytest.mark.parametrize(
    "seeds", [range(8), pytest.param(range(8, 100), marks=pytest.mark.slow)], ids=["few", "many"]
)
def test_any_schema_gets_guesses_that_move_nothing_and_questions_that_end(seeds):
    for seed in seeds:
        chance = random.Random(seed)
        bare = imported(random_schema(chance)).design.replace(target=chance.choice(TARGETS))
        assert not any(link.children.max or link.parents.max for link in bare.relationships)
        design = validate(starter_workload(bare))
        advice = advise(design)
        assert embedded(advice) == embedded(advise(bare)), seed
        for _ in range(40):
            if not (asked := guide(advice)):
                break
            label = chance.choice(list(outcomes(advice, asked[0]))).answer.label
            design, _ = answered(advice, design, asked[0].key, label)
            advice = advise(design, earlier=advice)
        assert not asked, seed
        assert advise(read_design(write_design(design).encode())).choices == advice.choices, seed


@pytest.mark.parametrize("target", TARGETS)
def test_northwind_keeps_its_lines_in_the_order_and_its_orders_by_customer(target):
    advice = advise(starter_workload(real("northwind.sqlserver.sql")), target)
    assert embedded(advice) == {"orderDetailOrder"}
    if target == "cosmos":
        assert key_paths(advice.layout.home("Order").collection) == ("/CustomerID",)


@pytest.mark.parametrize("target", TARGETS)
def test_a_film_holds_its_actors_and_the_first_answer_moves_the_addresses(target):
    design = real("sakila.mysql.sql").replace(target=target)
    first = guide(advise(design))[0]
    advice = advise(answer(design, first.key, first.answers[0].label))
    assert {advice.choices[n].strategy for n in ("filmActor", "filmCategory")} == {"child_refs"}
    assert {"customerAddress", "staffAddress", "storeAddress"} < embedded(advice)


def test_guesses_partition_nothing_by_a_lookup_list():
    advice = advise(starter_workload(real("chinook.sqlite.sql")), "cosmos")
    by_parent = {name for name, choice in advice.choices.items() if choice.partitioned}
    assert "invoiceCustomer" in by_parent
    assert by_parent.isdisjoint({"trackGenre", "trackMediaType"})
