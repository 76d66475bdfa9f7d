"""Rules that one entity, object or array has for itself, in every export that enforces them."""

import pytest
from jsonschema import Draft202012Validator
from pydantic import ValidationError
from pymongo.errors import WriteError

from tests.exports.test_pydantic import imported
from tests.support.exports import as_driver_values, create_collections, exported, read_json
from tests.support.sketch import design, field

INNER = [field("n", "int")]
FIELDS = [
    field("open", "object", fields=INNER, allow_unknown_fields=True),
    field("shut", "object", fields=INNER, allow_unknown_fields=False),
    field("tags", "array", items={"type": "string", "unique": True}),
    field("nothing", "any", nullable=True, enum=[None]),
]
GOOD = {
    "_id": {"$oid": "a1" * 12},
    "open": {"n": 1, "more": 2},
    "shut": {"n": 1},
    "tags": ["a", "b"],
    "nothing": None,
}


@pytest.mark.parametrize("is_open", [True, False])
def test_an_object_has_the_say_over_the_design(is_open, mongo_database):
    thing = {"name": "Thing", "fields": FIELDS}
    export = exported(design([thing], allow_unknown_fields=is_open))
    wrong = [GOOD | {"shut": {"n": 1, "more": 2}}, GOOD | {"nothing": 1}]
    repeated = GOOD | {"tags": ["a", "a"]}

    schema = Draft202012Validator(read_json(export, "schemas/things.schema.json"))
    assert [one for one in (GOOD, *wrong, repeated) if schema.is_valid(one)] == [GOOD]

    create_collections(mongo_database, export.advice)
    for document in (*wrong, repeated):
        with pytest.raises(WriteError):
            mongo_database.things.insert_one(as_driver_values(export, document))
    mongo_database.things.insert_one(as_driver_values(export, GOOD))

    with imported(export) as models:
        models.Thing.model_validate(as_driver_values(export, GOOD))
        for document in wrong:
            with pytest.raises(ValidationError):
                models.Thing.model_validate(as_driver_values(export, document))
    assert export.files["models/types.ts"].text().count("[other: string]") == 1 + is_open
    own = 'strict: "throw" }' if is_open else "strict: false }"
    assert export.files["models/mongoose.mjs"].text().count(own) == 1
