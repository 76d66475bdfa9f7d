"""Adding an import to a design changes nothing that is there, and loses nothing unsaid."""

import json
from random import Random

import pytest

from designer.adding import add_to
from designer.advice import advise
from designer.cli import main
from designer.design.file import design_from_data, load_design, save_design
from designer.design.identifiers import with_ids
from designer.examples import load_example
from designer.importers.report import Imported, ImportNote, Report, SourcePlace
from tests.importers.support import fields, imported, notes
from tests.importers.test_choosing import SHOP
from tests.importers.verdicts import exported_check
from tests.support.designs import random_design
from tests.support.every_operation import EVERY

QUOTING = """CREATE TABLE posts (id int primary key); CREATE TABLE comments (id int primary key,
  quoted_post_id int references posts(id), score int not null);"""


def lay_out(design):
    return advise(design).layout


def added(design, result):
    return add_to(design, result, lay_out).design


def unsourced(part):
    """Without the source names, which an import of tables gives to what lacks them."""
    blank = {"source_table": (), "source_keys": (), "source_column": None}
    changes = {key: value for key, value in blank.items() if hasattr(part, key)}
    for key in ("entities", "relationships", "fields", "cases"):
        if hasattr(part, key):
            changes[key] = tuple(map(unsourced, getattr(part, key)))
    if getattr(part, "variants", None):
        changes["variants"] = unsourced(part.variants)
    return part.model_copy(update=changes)


def stored(layout):
    """Where each value is stored, and as what."""

    def described(slot):
        return slot.name, slot.role, slot.hop and slot.hop.name, slot.field and slot.field.type

    return {
        (place.collection.name, *(above.name for above in place.slots), *described(slot))
        for place in layout.places()
        for slot in place.node.slots
    }


def test_a_second_reference_is_a_second_relationship_and_the_ids_stay(tmp_path, capsys):
    blog, out = load_example("blog"), tmp_path / "blog.design.json"
    save_design(blog, out)
    (tmp_path / "more.sql").write_text(QUOTING)
    assert main(["infer", str(tmp_path / "more.sql"), "--add", "--out", str(out)]) == 0
    both = load_design(out)
    *_, quoted = both.relationships
    assert (len(both.relationships), quoted.parents.field) == (6, "quoted_post_id")
    before, after = stored(advise(blog).layout), stored(advise(both).layout)
    assert before <= after
    assert {entry[-4] for entry in after - before} == {"score", "quoted_post_id"}
    assert "Post keeps its own ids, not the imported “id”" in capsys.readouterr().out


def test_the_relationships_that_a_design_has_are_recognised():
    blog = load_example("blog")
    result = imported("""create table posts (id int primary key, title int);
        create table tags (id int primary key);
        create table comments (id int primary key, post_id int references posts);
        create table tag_posts (tag_id int references tags, post_id int references posts,
          primary key (tag_id, post_id));""")
    assert unsourced(added(blog, result)) == blog
    assert (1, "Post.title keeps its type, not int.") in notes(result, "skipped")


@pytest.mark.parametrize("is_open", [True, False])
def test_an_added_schema_is_as_open_as_it_was(is_open):
    mine = design_from_data(
        {"format": 2, "name": "A", "entities": [{"name": "Z"}], "allow_unknown_fields": not is_open}
    )
    schema = {"properties": {"a": {"type": "string"}}, "additionalProperties": is_open}
    both = added(mine, imported(json.dumps(schema)))
    assert (both.allow_unknown_fields, both.entities[0]) == (not is_open, mine.entities[0])
    assert exported_check(both.replace(entities=both.entities[1:]))({"more": 1}) == is_open


def hostile_tables(layout, random):
    """Tables of the design's entities and of others, with columns named like what it stores."""
    names = sorted({entry[-4] for entry in stored(layout)} | {"id", "_id", "type", "extra"})
    tables = [name for name in layout.graph.entities if name.isalnum()] + ["types", "fresh"]
    tables = random.sample(tables, min(3, len(tables)))
    script = []
    for table in tables:
        columns = [
            '"{}" int {}'.format(
                name.replace('"', '""'),
                random.choice(["", "unique", "not null", f'references "{random.choice(tables)}"']),
            )
            for name in random.sample(names, 3)
        ]
        script.append(f'create table "{table}" (nr int primary key, {", ".join(columns)});')
    return imported("\n".join(script), dialect="postgresql")


def as_import(design):
    origin = ImportNote(SourcePlace("other.json"), "a test")
    origins = {("entity", entity.name): origin for entity in design.entities}
    origins |= {("relationship", link.name): origin for link in design.relationships}
    return Imported(design, Report(origins=origins))


def check_adding(seed):
    mine = with_ids(random_design(seed)) if seed % 2 else random_design(seed)
    # Locked, since new relationships may rightly change the advice on old ones.
    mine = advise(mine).locked()
    layout = advise(mine).layout
    other = random_design(seed + 10**6, pins=False, operations=False)
    result = hostile_tables(layout, Random(seed)) if seed % 3 else as_import(other)
    both, entities, twins = add_to(mine, result, lay_out)

    for was, now in zip(mine.entities, unsourced(both).entities, strict=False):
        assert now.replace(fields=now.fields[: len(was.fields)]) == was
    for was, now in zip(mine.relationships, unsourced(both).relationships, strict=False):
        sides = {side: now.side(side).replace(named_after=None) for side in ("children", "parents")}
        assert now.replace(**sides) == was
    assert (both.operations, both.shapes[: len(mine.shapes)]) == (mine.operations, mine.shapes)
    assert both.decisions == mine.decisions
    for target, overrides in mine.overrides.items():
        assert overrides.items() <= both.overrides[target].items()
    after = advise(both).layout
    assert stored(layout) - stored(after) == set()

    said = " ".join(note.text for topic in result.report.topics() for note in topic.notes)
    assert len(both.entities) == len(mine.entities) + len(result.design.entities) - len(entities)
    kept_out = said.count("is left a plain field")
    assert len(both.relationships) - len(mine.relationships) == (
        len(result.design.relationships) - len(twins) - kept_out
    )
    for entity in result.design.entities:
        name = entities.get(entity.name, entity.name)
        for field in entity.fields if name in after.graph.entities else ():
            is_there = after.graph.field_at(name, (field.name,))
            is_id = field.name in ("id", "_id") and f"{name} keeps its own ids" in said
            assert is_there or is_id or f"{name}.{field.name} " in said or field.type == "objectId"
    again = added(both, result)
    assert (again.entities, again.relationships) == (both.entities, both.relationships)


def test_any_import_leaves_any_design_as_it_was():
    for seed in (*range(100), 448):  # in 448, a new side would take the name of a copy
        check_adding(seed)


def test_adding_removes_and_changes_nothing():
    mine = with_ids(design_from_data({
        "format": 1,
        "name": "Mine",
        "entities": [
            {"name": "user", "count": 5, "fields": [{"name": "mail", "type": "int"}]},
            {"name": "Note"},
        ],
        "relationships": [{"name": "cartUser", "parent": "user", "child": "Note"}],
        "operations": [{"name": "Read", "kind": "read", "entity": "user"}],
    }))  # fmt: skip
    both = added(mine, imported(SHOP))
    user, note, cart = both.entities
    assert (unsourced(user), user.source_table) == (mine.entities[0], ("users",))
    assert (both.name, note, both.operations) == ("Mine", mine.entities[1], mine.operations)
    kept, new = both.relationships
    assert (kept, new.parent, cart.unique) == (
        mine.relationships[0],
        "user",
        ((new.name, "n"),),
    )
    assert added(both, imported(SHOP)) == both


def test_a_field_that_is_there_keeps_its_name_beside_an_imported_relationship():
    mine = imported("create table carts (id int primary key, user_id text);").design
    both = added(mine, imported(SHOP))
    assert fields(both.entities[0])["user_id"] == fields(mine.entities[0])["user_id"]
    assert [link.parents.field for link in both.relationships] == [None]


def test_shapes_of_one_name_are_shared_only_when_alike():
    def schema(name, part):
        content = {
            "properties": {"x": {"$ref": "#/$defs/part"}},
            "$defs": {"part": {"properties": {part: {}}}},
        }
        return imported({name: json.dumps(content)})

    design = added(added(with_ids(schema("a", "p").design), schema("b", "p")), schema("c", "q"))
    assert [entity.fields[0].shape for entity in design.entities] == ["Part", "Part", "Part2"]
    assert [shape.fields[0].name for shape in design.shapes] == ["p", "q"]


def test_a_field_in_another_case_or_spacing_is_not_added_again():
    mine = imported("create table posts (title text, createdAt date);").design
    result = imported(
        "create table Posts (Id int primary key, Title text, created_at date, Score int);"
    )
    assert list(fields(added(mine, result).entities[0])) == ["title", "createdAt", "Score"]
    assert (1, "Post.created_at is taken to be the design’s “createdAt”.") in notes(
        result, "skipped"
    )


def test_an_import_leaves_every_operation_meaning_what_it_did():
    more = {"format": 2, "name": "More", "entities": [
        {"name": "Product", "fields": [
            {"name": "revenue", "type": "int"}, {"name": "quantity", "type": "int"},
        ]},
        {"name": "Visit", "fields": [{"name": "referrer", "type": "string", "required": True}]},
        {"name": "Campaign"},
    ], "relationships": [
        {"name": "campaign", "parent": "Campaign", "child": "Visit", "parents": {"min": 1}},
    ]}  # fmt: skip
    both = added(EVERY, as_import(design_from_data(more)))
    assert both.operations == EVERY.operations
    by_name = {entity.name: entity.fields for entity in both.entities}
    assert [one.name for one in by_name["Product"][-2:]] == ["productRevenue", "productQuantity"]
    assert (by_name["Visit"][-1].name, by_name["Visit"][-1].required) == ("referrer", False)
    assert both.relationships[-1].parents.min == 0
