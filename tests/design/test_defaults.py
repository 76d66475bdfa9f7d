import pytest

from designer import edits
from designer.advice import advise
from designer.design.defaults import default_fault
from designer.design.fields import Field
from designer.design.identifiers import with_ids
from designer.edits.retype import retyped
from designer.errors import DesignError
from tests.support import sketch
from tests.support.exports import exported

POINT = {"type": "object", "fields": [{"name": "x", "type": "int", "required": True}]}
TAGS = {"type": "array", "items": {"type": "string", "enum": ["a", "b"]}, "max_items": 2}


@pytest.mark.parametrize(
    ("keys", "fits", "unfit", "why"),
    [
        ({"type": "int"}, 9.0, 9.99, "not of type int"),
        ({"type": "int"}, 0, 2**31, "not of type int"),
        ({"type": "int"}, 1, True, "not of type int"),
        ({"type": "bool"}, False, 0, "not of type bool"),
        ({"type": "string"}, "", 5, "not of type string"),
        ({"type": "string", "enum": ["available"]}, "available", "availble", "allowed values"),
        ({"type": "any", "enum": [1]}, 1, True, "allowed values"),
        ({"type": "decimal", "enum": [1.5]}, "1.50", 2, "allowed values"),
        ({"type": "decimal", "min": 0.01}, "0.01", 0, "below the minimum, 0.01"),
        ({"type": "date", "max": "2024-01-01"}, "2024-01-01T01:00+02:00", "2024-01-02", "above"),
        ({"type": "date"}, "2024-01-31", "now", "not of type date"),
        ({"type": "string", "max_length": 2}, "éé", "abc", "at most 2 characters"),
        ({"type": "string", "pattern": "^[A-Z]{2}$"}, "NL", "nl", "pattern"),
        ({"type": "string", "format": "email"}, "a@example.com", "a@", "not in email format"),
        ({"type": "string", "format": "date"}, "2024-02-29", "2023-02-29", "not in date format"),
        ({"type": "string", "format": "phone", "max_length": 1}, "?", "??", "at most 1"),
        ({"type": ["int", "string"], "min": 5}, "1", 1, "below the minimum"),
        (TAGS, [], ["a", "c"], "holds “c”, which is not one of the allowed values"),
        (TAGS, ["a", "b"], ["a", "b", "a"], "at most 2 items"),
        (POINT, {"x": 1}, {}, "lacks “x”"),
        (POINT, {"x": 1}, {"x": None}, "cannot be null"),
    ],
)
def test_a_default_must_be_a_value_that_its_field_allows(keys, fits, unfit, why):
    assert default_fault(Field(**keys, default=fits), {}) is None
    assert why in default_fault(Field(**keys, default=unfit), {})


@pytest.mark.parametrize(
    ("was", "default", "now", "becomes"),
    [
        ("double", 9.99, "int", None),
        ("double", 10.0, "int", 10),
        ("long", 2**40, "int", None),
        ("string", "5", "int", 5),
        ("string", "007", "int", None),
        ("decimal", "9.99", "double", 9.99),
        ("decimal", "0.12345678901234567890123", "double", None),
        ("string", "true", "bool", True),
        ("int", 1, "bool", None),
        ("int", 5, "string", "5"),
        ("string", "2024-01-31", "date", "2024-01-31"),
        ("string", "soon", "date", None),
    ],
)
def test_a_new_type_converts_the_default_or_clears_it(was, default, now, becomes):
    field = retyped(Field(name="n", type=was, default=default), (now,), {})
    assert repr(field.default) == repr(becomes)


def with_status(**keys):
    status = sketch.field("status", id="status", required=False, enum=["available", "sold"], **keys)
    return with_ids(sketch.design([sketch.entity("Pet", fields=[status])]))


def test_an_edit_can_neither_set_an_unfit_default_nor_make_one_unfit():
    design = with_status(default="sold")
    with pytest.raises(DesignError, match="“availble” is not one of the allowed") as fault:
        edits.update(design, "status", default="availble")
    assert fault.value.key == "default"
    for change in ({"enum": ["available"]}, {"min_length": 5}, {"pattern": "^a"}):
        with pytest.raises(DesignError, match="Change or clear the default first"):
            edits.update(design, "status", **change)


def test_a_discriminators_default_follows_the_variant_that_it_names():
    variants = {"discriminator": "kind", "cases": [{"id": "cat", "name": "cat"}]}
    pet = sketch.entity("Pet", fields=[sketch.field("kind", default="cat")], variants=variants)
    design = edits.update(with_ids(sketch.design([pet])), "cat", name="feline")
    kind = design.entities[0].fields[-1]
    assert kind.default == "feline"
    with pytest.raises(DesignError, match="allowed values"):
        edits.update(design, kind.id, default="cat")


@pytest.mark.parametrize("target", ["mongodb", "cosmos"])
def test_a_stored_unfit_default_is_a_finding_that_blocks_no_edit_and_reaches_no_export(target):
    design = with_status(default="availble")
    design = edits.update(design, "status", name="state", max_length=20)
    [finding] = [one for one in advise(design).findings if one.code == "bad-default"]
    assert (finding.severity, finding.place.path) == ("warning", ("state",))
    files = exported(design, target).files
    # The comment that closes mongoose.mjs describes the design, to read it back.
    texts = {path: file.text().partition("/* @nestwise")[0] for path, file in files.items()}
    assert [path for path, text in texts.items() if "availble" in text] == ["README.md"]
    assert finding.message in files["README.md"].text()
    files = exported(with_status(default="sold"), target).files
    assert '"default": "sold"' in files["schemas/pets.schema.json"].text()
