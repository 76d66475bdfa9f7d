"""The verdict "breaking", held against the old samples and the new JSON Schemas."""

from contextlib import suppress
from random import Random

import pytest
from jsonschema import Draft202012Validator

from designer import edits
from designer.design.fields import APPLIES_TO, FIELD_TYPES, Field
from designer.design.file import design_from_data, to_data
from designer.design.identifiers import with_ids
from designer.design.model import Entity, Relationship, Variant
from designer.diff import compare
from designer.errors import InputError
from designer.exports import Export
from tests.support.designs import CONSTRAINTS, STRATEGIES, random_design
from tests.support.exports import read_json, samples
from tests.support.marks import slow_but
from tests.support.sketch import design, entity, field, link, shared

UNSET = {key: Field.model_fields[key].default for key in APPLIES_TO}


def refused(diff):
    """Why the old design's samples do not fit the new design's schemas."""
    old, new = Export(diff.old, samples=8), Export(diff.new)
    for collection in old.layout.collections:
        path = f"schemas/{collection.name}.schema.json"
        if path not in new.files:
            yield f"no {path}"
            continue
        checker = Draft202012Validator.FORMAT_CHECKER
        validator = Draft202012Validator(read_json(new, path), format_checker=checker)
        for document in samples(old, collection):
            yield from (f"{e.json_path}: {e.message}" for e in validator.iter_errors(document))


def field_change(rng, part):
    kind = rng.choice(FIELD_TYPES)
    return rng.choice([
        {"required": not part.required},
        {"nullable": not part.nullable},
        {"unique": not part.unique},
        {**UNSET, "type": kind} | ({"dimensions": 3} if kind == "vector" else {}),
        {"type": [*part.types, kind]},
        {"type": "double" if part.type == "long" else "long"},
        rng.choice(CONSTRAINTS.get(part.types[0], [{"max_items": rng.randint(1, 9)}])),
        {key: UNSET[key] for key in rng.sample(sorted(UNSET), 5)},
        {"avg_size": 50_000},
    ])  # fmt: skip


def random_edit(rng, old):
    spot = rng.choice(list(edits.spots(old)))
    part, roll = spot.part, rng.random()
    if roll < 0.03:
        return old.replace(allow_unknown_fields=not old.allow_unknown_fields)
    if roll < 0.05:
        return old.replace(naming="snake_case")
    if roll < 0.15:
        return edits.update(old, part.id, name=f"{part.name} two")
    if roll < 0.25:
        return edits.delete(old, part.id)[0]
    if roll < 0.3:
        parent, child = (rng.choice(old.entities).name for _ in "pc")
        sides = {"parents": {"min": rng.randint(0, 1)}, "children": {"max": rng.choice([3, None])}}
        return edits.add(old, Relationship(name="fresh", parent=parent, child=child, **sides))
    if isinstance(part, Field):
        depth = int(part.items is not None and rng.random() < 0.5)
        return edits.update(old, part.id, depth, **field_change(rng, part.items if depth else part))
    if isinstance(part, Relationship):
        side = {"min": rng.randint(0, 1), "max": rng.choice([1, 4, 500, None])}
        change = rng.choice([
            {"strategy": rng.choice([*STRATEGIES, None])},
            {"kind": rng.choice(["one-to-one", "one-to-many", "many-to-many"])},
            {rng.choice(["children", "parents"]): side},
            {"counted": not part.counted},
            {"parent": rng.choice(old.entities).name},
        ])  # fmt: skip
        return edits.update(old, part.id, **change)
    if isinstance(part, Entity) and roll < 0.5:
        key = [one.name for one in part.fields[: rng.randint(0, 2)]]
        return edits.update(old, part.id, **rng.choice([{"key": key}, {"standalone": True}]))
    if isinstance(part, Entity | Variant):
        fresh = Field(name=rng.choice(["fresh", "id"]), type="int", required=rng.random() < 0.3)
        return edits.add(old, fresh, part.id)
    return edits.update(old, part.id, per_second=rng.choice([0, 100_000]))


def check_seed(seed):
    """Returns the verdicts on some random edits of one random design."""
    rng = Random(seed)
    old = with_ids(random_design(seed).replace(allow_unknown_fields=seed % 3 == 0))
    verdicts = []
    for _ in range(12):
        new = None
        with suppress(InputError, ValueError):
            new = design_from_data(to_data(random_edit(rng, old)))
        if new is not None:
            diff = compare(old, new)
            if not diff.breaking:
                assert not list(refused(diff)), (seed, [one.summary for one in diff.changes])
            verdicts.append(diff)
    return verdicts


@pytest.mark.parametrize("first", slow_but(range(0, 60, 20), 0))
def test_old_samples_fit_the_new_schemas_unless_a_change_is_called_breaking(first):
    diffs = [diff for seed in range(first, first + 20) for diff in check_seed(seed) if diff.changes]
    harmless = sum(not diff.breaking for diff in diffs)
    assert min(harmless, len(diffs) - harmless) >= 25


def shop(target):
    size = {"type": "object", "fields": [field("stock", "int", id="stock", min=5, max=50)]}
    fields = [
        field("price", "int", id="price", min=10, max=99),
        field("state", id="state", enum=["new", "used"]),
        field("note", id="note", required=False, nullable=True, min_length=10, max_length=40),
        field("sizes", "array", id="sizes", items=size, min_items=2, max_items=4),
        field("maker", "object", shape="Maker"),
    ]
    cases = [{"id": name, "name": name, "fields": [field(f"{name}Code")]} for name in ("a", "b")]
    product = entity("Product", fields=fields, id="product")
    return with_ids(
        design(
            [
                product | {"variants": {"discriminator": "sort", "cases": cases}},
                entity("Photo", id="photo"),
                entity("Review", id="review"),
                entity("Tag", id="tag"),
            ],
            [
                link("Product", "Photo", 3, 5, id="photos", strategy="embed"),
                link("Product", "Review", id="reviews", strategy="parent_ref"),
                shared("Product", "Tag", 5, 50, id="tags", strategy="child_refs"),
            ],
            shapes=[{"name": "Maker", "fields": [field("city", id="city")]}],
            target=target,
        )
    )


def update(element, depth=0, **changes):
    return lambda old: edits.update(old, element, depth, **changes)


def add(element, into=None):
    return lambda old: edits.add(old, element, into)


def delete(element):
    return lambda old: edits.delete(old, element)[0]


BREAKING = {
    "required field": add(Field(name="ean", type="string", required=True), "product"),
    "required field in a shape": update("city", type="int"),
    "renamed field": update("price", name="cost"),
    "renamed nested field": update("stock", name="left"),
    "removed field": delete("price"),
    "made required": update("note", required=True, nullable=False),
    "other type": update("price", type="decimal"),
    "lower maximum": update("price", max=10),
    "higher nested minimum": update("stock", min=50),
    "shorter text": update("note", max_length=3, min_length=None),
    "fewer values": update("state", enum=["new"]),
    "pattern": update("state", pattern="^n"),
    "fewer items": update("sizes", min_items=None, max_items=1),
    "renamed entity": update("review", name="Rating"),
    "renamed embedded entity": update("photo", name="Picture"),
    "removed entity": delete("review"),
    "renamed subtype": update("a", name="c"),
    "removed subtype": delete("a"),
    "no longer embedded": update("photos", strategy="parent_ref"),
    "fewer children": update("photos", children={"max": 1}),
    "stored name": update("reviews", parents={"field": "about"}),
    "stored count": update("reviews", counted=True),
    "pairs": update("tags", strategy="link"),
    "naming style": lambda old: old.replace(naming="snake_case"),
}
HARMLESS = {
    "optional field": add(Field(name="ean", type="string"), "product"),
    "optional unique field": add(Field(name="ean", type="string", unique=True), "product"),
    "entity": add(Entity(name="Coupon")),
    "subtype": lambda old: edits.update(
        old,
        "product",
        variants=(was := old.entities[0].variants).replace(cases=(*was.cases, {"name": "c"})),
    ),
    "optional relationship": add(
        Relationship(
            name="likes", parent="Review", child="Tag", children={"max": 3}, strategy="child_refs"
        )
    ),
    "made optional": update("price", required=False),
    "made nullable": update("price", nullable=True),
    "int to long": update("price", type="long"),
    "int to double": update("stock", type="double"),
    "one more type": update("price", type=["int", "string"]),
    "wider range": update("price", min=None, max=1000),
    "more values": update("state", enum=["new", "used", "broken"]),
    "bounds that the values keep": update("state", max_length=4, pattern="^[a-z]+$"),
    "more children": update("photos", children={"avg": 3, "max": 9}),
    "renamed relationship": update("reviews", name="opinions"),
    "description": update("price", description="In cents"),
    "order": lambda old: edits.move(old, "price", 0),
    "opened": lambda old: old.replace(allow_unknown_fields=True),
}


@pytest.mark.parametrize("target", ["mongodb", "cosmos"])
@pytest.mark.parametrize("name", BREAKING)
def test_a_breaking_edit_is_blamed_and_refuses_old_samples(name, target):
    old = shop(target)
    diff = compare(old, BREAKING[name](old))
    assert any(change.breaking for change in diff.edits)
    assert all(change.key for change in diff.changes), "every break is traced to a change"
    assert list(refused(diff))


@pytest.mark.parametrize("target", ["mongodb", "cosmos"])
@pytest.mark.parametrize("name", HARMLESS)
def test_a_widening_is_listed_but_not_breaking(name, target):
    old = shop(target)
    diff = compare(old, HARMLESS[name](old))
    assert diff.edits
    assert [change for change in diff.changes if change.breaking] == []
    assert not list(refused(diff))


def overridden(target, **keys):
    return lambda old: old.replace(overrides={target: {"Review": keys}})


@pytest.mark.parametrize(
    ("target", "edit", "reason"),
    [
        ("mongodb", update("price", unique=True), "duplicates"),
        ("mongodb", update("product", unique=[["price", "state"]]), "combination"),
        ("mongodb", update("review", key=["label"]), "ids of another kind"),
        ("mongodb", update("reviews", kind="one-to-one", children={}), "clash"),
        ("mongodb", update("tags", strategy="two_way"), "lack"),
        ("mongodb", update("reviews", strategy="subset", size=3), "lack"),
        ("mongodb", update("reviews", copies=["Product.note"]), "lack"),
        ("mongodb", overridden("mongodb", ttl={"seconds": 60, "field": "at"}), "deleted"),
        ("mongodb", overridden("mongodb", indexes=[{"fields": "at", "unique": True}]), "clash"),
        ("cosmos", overridden("cosmos", partition_key="/label"), "placed by"),
        ("cosmos", update("price", type="long", max=None), "stored as text"),
        ("mongodb", lambda old: old.replace(target="cosmos"), "stored in MongoDB"),
    ],
)
def test_what_no_schema_shows_is_breaking_too(target, edit, reason):
    old = shop(target)
    diff = compare(old, edit(old))
    assert any(reason in text for change in diff.changes for text in change.reasons)
    assert any(change.breaking for change in diff.edits)


def expiring(target, **ttl):
    dates = [field("gone", "date", required=False)]
    overrides = {target: {"Note": {"ttl": ttl}}} if ttl else {}
    return design([entity("Note", fields=dates)], target=target, overrides=overrides)


@pytest.mark.parametrize(
    ("target", "before", "after", "is_breaking"),
    [
        ("mongodb", {"field": "gone", "seconds": 60}, {"field": "at", "seconds": 60}, True),
        ("mongodb", {"field": "gone", "seconds": 60}, {"field": "at", "seconds": 9000}, True),
        ("mongodb", {"field": "text", "seconds": 60}, {"field": "at", "seconds": 60}, True),
        ("mongodb", {"field": "at", "seconds": 60}, {"field": "at", "seconds": 59}, True),
        ("mongodb", {"field": "at", "seconds": 60}, {"field": "at", "seconds": 61}, False),
        ("mongodb", {"field": "at", "seconds": 60}, {}, False),
        ("cosmos", {}, {"seconds": 60}, True),
        ("cosmos", {"seconds": 60}, {"seconds": 61}, False),
    ],
)
def test_whatever_can_expire_a_document_sooner_is_breaking(target, before, after, is_breaking):
    diff = compare(expiring(target, **before), expiring(target, **after))
    assert [change.breaking for change in diff.edits] == [is_breaking]


@pytest.mark.parametrize("target", ["mongodb", "cosmos"])
def test_expiry_is_judged_for_each_kind_in_a_shared_collection(target):
    def sharing(**lifetimes):
        overrides = {name: {"collection": "all"} for name in ("Session", "Account")}
        for name, seconds in lifetimes.items():
            overrides[name]["ttl"] = {"seconds": seconds, "field": "at"}
        return design(list(overrides), target=target, overrides={target: overrides})

    assert compare(sharing(Session=60), sharing(Session=60, Account=60)).breaking
    assert compare(sharing(Session=60), sharing(Session=30)).breaking
    assert compare(sharing(), sharing(Session=60)).breaking


@pytest.mark.parametrize("target", ["mongodb", "cosmos"])
@pytest.mark.parametrize(("name", "copy"), [("tags", "Tag.text"), ("reviews", "Product.price")])
def test_a_snapshot_that_becomes_a_copy_would_be_misread(target, name, copy):
    frozen, fresh = (update(name, **{key: [copy]})(shop(target)) for key in ("snapshots", "copies"))
    diff = compare(frozen, fresh)
    assert any("as it was" in text for change in diff.edits for text in change.reasons)
    assert not compare(fresh, frozen).breaking


def test_subtypes_that_swap_names_would_be_misread():
    old = shop("mongodb")
    new = update("a", name="b")(update("b", name="a")(update("a", name="c")(old)))
    assert [change.breaking for change in compare(old, new).edits] == [True, True]


def test_another_default_changes_what_an_absent_value_means():
    old = update("note", default="nothing to say")(shop("mongodb"))
    assert not compare(shop("mongodb"), old).breaking
    assert compare(old, update("note", default="something else")(old)).breaking


def test_a_unique_index_of_one_kind_says_nothing_about_another():
    def kinds(*ruled):
        overrides = {name: {"collection": "all"} for name in ("Note", "Task")}
        for name in ruled:
            overrides[name]["indexes"] = [{"fields": ["label"], "unique": True}]
        return design(["Note", "Task"], overrides={"mongodb": overrides})

    assert [edit.breaking for edit in compare(kinds("Note"), kinds("Note", "Task")).edits] == [True]
    assert compare(kinds("Note"), kinds("Task")).breaking
    assert not compare(kinds("Note", "Task"), kinds("Note")).breaking


def test_the_order_of_fields_in_an_id_counts():
    def days(*names):
        identity = field("_id", "object", fields=[field(name) for name in names])
        return design([entity("Day", fields=[identity])])

    assert compare(days("shop", "date"), days("date", "shop")).breaking


def test_a_container_cannot_lose_a_unique_key():
    def people(target, **keys):
        overrides = {"cosmos": {"Person": {"partition_key": "/label"}}}
        return design([entity("Person", **keys)], target=target, overrides=overrides)

    for target in ("mongodb", "cosmos"):
        diff = compare(people(target, unique=[["label", "text"]]), people(target))
        assert diff.breaking is (target == "cosmos")


def test_open_schemas_forgive_a_removed_field_but_not_a_moved_one():
    old = shop("mongodb").replace(allow_unknown_fields=True)
    assert not compare(old, delete("price")(old)).breaking
    assert compare(old, update("note", name="remark")(old)).breaking
    assert compare(old, update("photos", strategy="parent_ref")(old)).breaking
    assert compare(old, old.replace(allow_unknown_fields=False)).breaking


def test_an_entity_or_object_can_be_open_or_closed_by_itself():
    closed = shop("mongodb")
    for opening, removal in (
        (update("product", allow_unknown_fields=True), delete("price")),
        (update("sizes", 1, allow_unknown_fields=True), None),
    ):
        opened = opening(closed)
        assert not compare(closed, opened).breaking
        assert [change.breaking for change in compare(opened, closed).changes] == [True]
        assert removal is None or not compare(opened, removal(opened)).breaking
    strict = update("product", allow_unknown_fields=False)(
        closed.replace(allow_unknown_fields=True)
    )
    assert compare(strict, delete("price")(strict)).breaking


def test_expiry_by_a_new_field_reaches_no_stored_document():
    new = expiring("mongodb", field="gone", seconds=60)
    assert not compare(design(["Note"]), new).breaking


def test_a_rename_that_keeps_the_stored_names_is_harmless():
    old = overridden("mongodb", collection="reviews")(shop("mongodb"))
    diff = compare(old, update("review", name="Rating")(old))
    assert [(one.summary, one.breaking) for one in diff.changes] == [
        ("Renamed the entity “Review” to “Rating”.", False)
    ]


def test_only_the_edit_at_fault_is_breaking():
    old = shop("mongodb")
    diff = compare(old, update("price", min=0, max=50, description="In cents")(old))
    assert {one.key: one.breaking for one in diff.changes} == {
        "description": False,
        "min": False,
        "max": True,
    }


def test_each_field_that_swaps_a_recursive_shape_is_blamed():
    def tree(name, kind):
        return {
            "name": name,
            "fields": [field("n", kind), field("next", "object", shape=name, required=False)],
        }

    def using(shape):
        fields = [field(name, "object", shape=shape) for name in "ab"]
        return design(
            [{"name": "Thing", "fields": fields}],
            shapes=[tree("Int", "int"), tree("Real", "double")],
        )

    assert [one.breaking for one in compare(using("Real"), using("Int")).changes] == [True, True]
    assert [one.breaking for one in compare(using("Int"), using("Real")).changes] == [False, False]
