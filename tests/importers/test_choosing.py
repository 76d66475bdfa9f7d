import json

from designer.design.file import design_from_data
from designer.design.identifiers import with_ids
from designer.importers.choosing import add_to, without
from tests.importers.support import fields, imported

SHOP = """
create table users (id uuid primary key, mail text not null);
create table carts (id int primary key, user_id uuid not null references users, n int,
  unique (user_id, n));
"""


def test_an_unticked_relationship_leaves_its_column():
    design = imported(SHOP).design
    for smaller in (
        without(design, relationships=["cartUser"]),
        without(design, entities=["User"]),
    ):
        cart = smaller.entities[-1]
        assert smaller.relationships == ()
        assert fields(cart)["user_id"] == {"type": "uuid", "required": True}
        assert cart.unique == (("user_id", "n"),)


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
    both = add_to(mine, imported(SHOP).design)
    user, note, cart = both.entities
    assert user.replace(fields=user.fields[:1]) == mine.entities[0]
    assert [field.name for field in user.fields] == ["mail", "id"]
    assert (both.name, note, both.operations) == ("Mine", mine.entities[1], mine.operations)
    kept, added = both.relationships
    assert (kept, added.parent, cart.unique) == (
        mine.relationships[0],
        "user",
        ((added.name, "n"),),
    )
    assert add_to(both, imported(SHOP).design) == both


def test_a_field_that_is_there_keeps_its_name_beside_an_imported_relationship():
    mine = imported("create table carts (id int primary key, user_id text);").design
    both = add_to(mine, imported(SHOP).design)
    assert fields(both.entities[0])["user_id"] == fields(mine.entities[0])["user_id"]
    assert [link.parents.field for link in both.relationships] == [None]


def test_shapes_of_one_name_are_shared_only_when_alike():
    def schema(name, part):
        content = {
            "properties": {"x": {"$ref": "#/$defs/part"}},
            "$defs": {"part": {"properties": {part: {}}}},
        }
        return imported({name: json.dumps(content)}).design

    design = add_to(add_to(with_ids(schema("a", "p")), schema("b", "p")), schema("c", "q"))
    assert [entity.fields[0].shape for entity in design.entities] == ["Part", "Part", "Part2"]
    assert [shape.fields[0].name for shape in design.shapes] == ["p", "q"]
