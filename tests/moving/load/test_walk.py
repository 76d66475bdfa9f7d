"""The commands of the manual's walk, run as they are printed."""

import os
import re
import subprocess
import sys

import pytest

from tests.support.programs import ROOT, program


@pytest.mark.slow
def test_the_walk(tmp_path, mongo_uri, mongo_database):
    program("mongosh")
    walk = (ROOT / "docs" / "loading.md").read_text(encoding="utf-8").partition("\n## Sources")[0]

    def blocks(language):
        return "".join(re.findall(rf"(?s)```{language}\n(.*?)```", walk))

    (tmp_path / "shop.sql").write_text(blocks("sql"))
    command = f'nestwise() {{ "{sys.executable}" "{ROOT / "manage.py"}" "$@"; }}\n'
    done = subprocess.run(
        ["bash", "-ec", command + blocks("sh")],
        cwd=tmp_path,
        env=os.environ | {"URI": f"{mongo_uri}/{mongo_database.name}", "HOME": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert blocks("text") in done.stdout
    assert mongo_database.customers.find_one() == {"_id": 1, "mail": "ann@example.org"}
