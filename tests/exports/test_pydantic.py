import subprocess
import sys
from contextlib import contextmanager
from types import ModuleType

import bson
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from tests.support.designs import designs
from tests.support.exports import DESIGN_NAMES, as_driver_values, exported, samples, spoiled

TARGETS = ["mongodb", "cosmos"]
STANDARD = bson.CodecOptions(tz_aware=True, uuid_representation=bson.UuidRepresentation.STANDARD)


@contextmanager
def imported(export):
    sys.modules["models"] = module = ModuleType("models")
    try:
        exec(export.files["models/models.py"].text(), module.__dict__)
        yield module
    finally:
        del sys.modules["models"]


def check(export):
    is_bson = export.target.name == "mongodb"
    with imported(export) as models:
        for collection in export.layout.collections:
            read = models.COLLECTIONS[collection.name].validate_python
            documents = samples(export, collection)
            for document in as_driver_values(export, documents):
                # As a PyMongo client with default settings gives it and takes it.
                found = bson.decode(bson.encode(document, False, STANDARD)) if is_bson else document
                written = read(found).to_document()
                assert (
                    bson.decode(bson.encode(written), STANDARD) if is_bson else written
                ) == document
            for what, wrong in spoiled(export, collection, documents[0]):
                with pytest.raises(ValidationError):  # noqa: PT012
                    read(as_driver_values(export, wrong))
                    pytest.fail(f"{collection.name} took {what}")


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("name", DESIGN_NAMES)
def test_samples_go_in_and_come_out_the_same_and_wrong_ones_are_refused(name, target):
    check(exported(name, target))


@settings(max_examples=40)
@given(designs(), st.sampled_from(TARGETS), st.booleans())
def test_the_same_holds_for_random_designs(design, target, is_open):
    check(exported(design, target, samples=3, allow_unknown_fields=is_open))


def test_a_shared_container_is_a_discriminated_union():
    export = exported("every-type", "cosmos")
    [pets] = [collection for collection in export.layout.collections if "pet" in collection.name]
    with imported(export) as models:
        read = models.COLLECTIONS[pets.name].validate_python
        found = [read(item | {"_etag": "e", "_ts": 1}) for item in samples(export, pets)]
        assert {type(item).__name__ for item in found} == {"CarCat", "BikeSCat", "Dog"}
        assert found[0].system_etag == "e"
        with pytest.raises(ValidationError, match="does not match any of the expected tags"):
            read({pets.type_field: "fish"})


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("name", ["blog", "every-type"])
def test_nothing_is_undefined_or_unused(name, target):
    command = [sys.executable, "-m", "ruff", "check", "--isolated", "--select", "F,E7,E9", "-"]
    source = exported(name, target).files["models/models.py"].text().encode()
    done = subprocess.run(command, input=source, capture_output=True)
    assert done.returncode == 0, done.stdout.decode()
