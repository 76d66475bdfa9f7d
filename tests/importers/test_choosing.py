from designer.importers.choosing import without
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
