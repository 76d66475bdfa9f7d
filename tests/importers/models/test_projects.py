"""A whole application, as a folder or a zip archive."""

import io
import zipfile

import pytest

from designer.cli import main
from designer.design.file import load_design
from designer.errors import InputError
from tests.importers.support import entities, imported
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
