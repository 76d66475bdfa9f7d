"""A whole application, as a folder or a zip archive."""

import io
import json
import zipfile

import pytest

from designer import limits
from designer.cli import main
from designer.design.file import load_design
from designer.errors import InputError
from designer.targets import TARGET_LABELS
from tests.importers.support import entities, imported, notes
from tests.importers.test_files import uploaded, write


def model(name):
    return f"const m = require('mongoose'); m.model('{name}', new m.Schema({{a: String}}))"


PROJECT = {
    "package.json": "{}",
    "src/user.js": model("User"),
    "src/test/exam.js": model("Exam"),
    "src/server.js": "require('express')().listen(80)",
    "src/locales/en.json": '{"hello": "Hello"',
    "seeds/users.json": '[{"a": "made up"}]',
    "src/user.spec.js": model("Spec"),
    "test/helper.js": model("Helper"),
    "dist/user.js": model("Built"),
    "node_modules/a/index.js": model("Dependency"),
}


def zipped(files, top="shop/"):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(top + name, text)
    return packed.getvalue()


@pytest.mark.parametrize("source", ["shop", "shop.zip"])
def test_only_its_own_models_are_read_and_the_rest_is_named(source, tmp_path, capsys):
    write(tmp_path / "shop", PROJECT)
    (tmp_path / "shop.zip").write_bytes(zipped(PROJECT))
    out = tmp_path / "a.design.json"
    assert main(["infer", str(tmp_path / source), "--out", str(out), "--verbose"]) == 0
    design, printed = load_design(out), capsys.readouterr().out
    assert design.name == "shop"
    assert {one.name: one.count for one in design.entities} == {"User": None, "Exam": None}
    assert [name for name in PROJECT if name.split("/a/")[0] not in printed] == []


def test_a_folder_that_is_no_application_has_its_data_and_scripts_read():
    script = "db.users.createIndex({a: 1}, {unique: true})"
    result = uploaded({"user.js": model("User"), "users.js": "{a: 'x'}", "init.js": script})
    [user] = result.design.entities
    assert (user.count, user.fields[1].unique) == (1, True)


def test_files_chosen_one_by_one_find_each_other():
    user = "import {Schema} from 'mongoose'; import {MOST} from '../config/limits';"
    user += "const userSchema = new Schema({a: {type: Number, max: MOST}})"
    result = imported({"user.ts": user.encode("utf-16"), "limits.ts": "export const MOST = 7"})
    assert entities(result)["User"].fields[1].max == 7


def test_an_archive_that_cannot_be_read():
    whole = zipped({"user.js": model("User") + " " * 9_000})
    for content, options, message in (
        (whole[:-30], {}, "is damaged"),
        (whole[:60] + bytes(9) + whole[69:], {}, "is damaged"),
        (whole, {"most_bytes": 5_000}, "unpack to more than"),
    ):
        with pytest.raises(InputError, match=message):
            imported({"a.zip": content}, **options)


def test_the_packages_of_a_monorepo_find_each_other():
    user = "import m from 'mongoose'; import {paths} from '@shop/core';"
    user += "import {MOST} from 'rules/dist/sizes.js';"
    user += "m.model('User', new m.Schema({...paths, age: {type: Number, max: MOST}}))"
    files = {
        "apps/web/user.ts": user,
        "packages/core/package.json": '{"name": "@shop/core", "main": "dist/all.js"}',
        "packages/core/src/all.ts": "export const paths = {name: String}",
        "packages/rules/package.json": '\n{"name": "rules"}',
        "packages/rules/src/sizes.ts": "export const MOST = 7",
    }
    name, age = entities(imported({"a.zip": zipped(files)}))["User"].fields[1:3]
    assert (name.name, age.max) == ("name", 7)


def test_every_target_keeps_the_name_of_the_collection():
    overrides = imported({"a.js": model("BlogPost")}).design.overrides
    assert {overrides[target]["BlogPost"].collection for target in TARGET_LABELS} == {"blogposts"}


QUOTED = "mongoose.model(name, new Schema({a: String}))"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("dump", f"CREATE TABLE posts (a text);\nCOPY posts (a) FROM stdin;\n{QUOTED}\n\\.\n"),
        ("posts.js", json.dumps([{"a": QUOTED}])),
        ("posts.yaml", f"type: object\ndescription: Like {QUOTED[:26]}(\nproperties:\n  a: {{}}"),
        ("init.js", f"// {QUOTED}\ndb.createCollection('posts', {{validator: {{$jsonSchema: "
         "{bsonType: 'object', properties: {a: {bsonType: 'string'}}}}})"),
    ],
)  # fmt: skip
def test_other_sources_may_quote_models(name, text):
    assert list(entities(imported({name: text}))) == ["Post"]


@pytest.mark.parametrize(
    "code",
    [
        "{" * 200 + "a()" + "}" * 200,
        "export const " + "[" * 2000 + "a" + "]" * 2000 + " = b",
        "import {A} from './0'; A()",
    ],
    ids=["blocks", "pattern", "exports"],
)
def test_what_nests_too_deep_gets_a_note(code):
    chain = {f"{n}.ts": f"export {{A}} from './{n + 1}'" for n in range(300)}
    result = imported({"user.ts": f"{model('User')};\n{code}", **chain})
    assert list(entities(result)) == ["User"]
    assert any("nest too deep" in text for _, text in notes(result, "skipped"))


def test_a_file_that_is_too_long_is_said_to_be():
    long = model("Long") + " " * limits.IMPORT_CODE_BYTES
    with pytest.raises(InputError, match="longer than"):
        imported({"long.js": long})
    result = imported({"a.zip": zipped({"long.js": long, "user.js": model("User")})})
    assert ["longer than" in text for _, text in notes(result, "skipped")] == [True]
