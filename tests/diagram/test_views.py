import pytest

from designer.advice import advise
from designer.design.identifiers import with_ids
from designer.diagram import documents_view, entities_view
from designer.examples import load_example
from tests.support.designs import random_design
from tests.support.sketch import design, entity, field, link, shared
from tests.support.small_blog import small_blog


def documents(any_design, target=None):
    return documents_view(advise(any_design, target).layout)


def notes(scene):
    """{"posts.comments.text": "string"}"""

    def walk(row, above):
        yield above + row.name, row.note
        for inner in row.rows:
            yield from walk(inner, f"{above}{row.name}.")

    return dict(pair for card in scene.cards for pair in walk(card, ""))


def arrows(scene):
    names = {row.key: row.name for card in scene.cards for row in card.walk()}
    return {(names[arrow.tail], names[arrow.head]) for arrow in scene.arrows}


@pytest.mark.parametrize(
    ("pin", "shown", "joined"),
    [
        ({"strategy": "embed"}, {"posts.notes": "embedded ≤ 8"}, set()),
        ({"strategy": "child_refs"}, {"posts.noteIds": "→ notes [≤ 8]"}, {("noteIds", "notes")}),
        (
            {"strategy": "parent_ref", "copies": ["Post.label"], "counted": True},
            {"notes.postId": "→ posts", "notes.postLabel": "copy", "posts.noteCount": "computed"},
            {("postId", "posts")},
        ),
        ({"strategy": "two_way"}, {}, {("noteIds", "notes"), ("postId", "posts")}),
        ({"strategy": "link"}, {}, {("noteId", "notes"), ("postId", "posts")}),
        ({"strategy": "subset", "size": 3}, {"posts.notes": "latest 3"}, {("postId", "posts")}),
        (
            {"strategy": "bucket", "size": 4},
            {"noteBuckets.notes": "bucket of ≤ 4"},
            {("postId", "posts")},
        ),
    ],
)
def test_documents_show_how_a_relationship_is_stored(pin, shown, joined):
    scene = documents(design(["Post", "Note"], [link("Post", "Note", 3, 8, **pin)]))
    assert shown.items() <= notes(scene).items()
    assert arrows(scene) == joined


def test_a_shared_container_shows_its_key_and_each_kind_of_document():
    shown = notes(documents(load_example("cosmicworks"), "cosmos"))
    assert shown["customers.partition key"] == "customerId"
    assert shown["customers.salesOrder.type"] == "“salesOrder”"
    assert shown["customers.salesOrder.details"].startswith("embedded")


@pytest.mark.parametrize("seed", range(40))
def test_every_stored_slot_has_a_row_of_its_own(seed):
    any_design = random_design(seed)
    layout = advise(with_ids(any_design) if seed % 2 else any_design).layout
    scene = documents_view(layout)
    for card, collection in zip(scene.cards, layout.collections, strict=True):
        slots = {s.name for root in collection.roots for _, n in root.walk() for s in n.slots}
        assert slots <= {row.name for row in card.walk()}
    for view in (scene, entities_view(any_design)):
        keys = [row.key for card in view.cards for row in card.walk()]
        assert len(keys) == len(set(keys))
        assert view.arrow_ends() <= set(keys)


def test_crows_feet_follow_the_cardinalities():
    links = [
        link("A", "B", name="owned", parents={"min": 1}),
        link("A", "B", 1, name="single", kind="one-to-one"),
        shared("A", "B", 5, 5, name="both") | {"children": {"min": 1}},
    ]
    assert [arrow.ends for arrow in entities_view(design(["A", "B"], links)).arrows] == [
        ("one", "many"),
        ("optional", "optional"),
        ("many", "some"),
    ]


def test_rows_select_the_element_that_they_come_from():
    scene = documents(small_blog())
    posts = next(card for card in scene.cards if card.name == "posts")
    selected = {row.name: row.element for row in posts.rows}
    assert (posts.element, selected["title"], selected["url"]) == (
        "Post",
        "Post.title",
        "Post.links.url",
    )
    assert selected["userId"] == selected["userName"] == "posts"


def chain():
    entities = [entity(name, area="Front" if name in "AB" else "Back") for name in "ABCD"]
    links = [
        shared("A", "B", None, None, strategy="link"),
        link("B", "C", strategy="parent_ref"),
        link("C", "D", 2, 3, strategy="embed"),
    ]
    return design(entities, links)


def entities_in(scene):
    return "".join(row.entity or "" for card in scene.cards for row in card.walk())


def test_focus_keeps_the_neighbours():
    assert entities_in(entities_view(chain()).narrowed(focus="B")) == "ABC"
    assert entities_in(documents(chain()).narrowed(focus="D")) == "BCD"
    assert entities_in(entities_view(chain()).narrowed(focus="Gone")) == "ABCD"


def test_focus_looks_through_a_collection_of_pairs():
    assert entities_in(documents(chain()).narrowed(focus="A")) == "AB"


def test_an_area_keeps_its_pairs_and_no_loose_arrows():
    scene = documents(chain()).narrowed(area="Front")
    assert (entities_in(scene), len(scene.cards), len(scene.arrows)) == ("AB", 3, 2)


def test_collapsing_keeps_boxes_and_the_rows_that_arrows_leave():
    shown = notes(documents(chain()).narrowed(area="Back", collapsed=True))
    assert list(shown) == ["cs", "cs.ds"]
    assert "cs.bId" in notes(documents(chain()).narrowed(collapsed=True))


def test_a_long_list_of_fields_is_cut_and_says_so():
    wide = design([{"name": "Wide", "fields": [field(f"f{n}") for n in range(100)]}])
    assert entities_view(wide).shortened().cards[0].rows[-1].name == "… 60 more"


def test_a_unique_field_shows_its_type_too():
    users = design([{"name": "User", "fields": [field("email") | {"unique": True}]}])
    assert notes(entities_view(users))["User.email"] == "unique · string"
    assert notes(documents(users))["users.email"] == "unique · string"
