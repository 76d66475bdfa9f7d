import json
import subprocess

import pytest
from hypothesis import given, settings

from tests.support.designs import designs
from tests.support.exports import DESIGN_NAMES, exported, samples, spoiled, write
from tests.support.programs import NODE_MODULES, node_package, program

TARGETS = ["mongodb", "cosmos"]
CONSTRUCTORS = {
    "$oid": "new bson.ObjectId()",
    "$date": "new Date()",
    "$numberDecimal": 'new bson.Decimal128("1")',
    "$numberLong": "new bson.Long(1)",
}


def source(value):
    if isinstance(value, list):
        return f"[{', '.join(map(source, value))}]"
    if not isinstance(value, dict):
        return json.dumps(value)
    if "$binary" in value:
        return "new bson.UUID()" if value["$binary"]["subType"] == "04" else "new bson.Binary()"
    members = (f"{json.dumps(name)}: {source(inner)}" for name, inner in value.items())
    return CONSTRUCTORS.get(next(iter(value), "")) or f"{{{', '.join(members)}}}"


def uses(export):
    """Each sample as a value of its type, and wrong ones that the compiler must refuse."""
    yield 'import * as bson from "mongodb";\nimport type { Collections } from "./types";'
    for collection in export.layout.collections:
        kind, documents = f"Collections[{json.dumps(collection.name)}]", samples(export, collection)
        yield from (f"void (({source(document)}) satisfies {kind});" for document in documents)
        for what, wrong in spoiled(export, collection, documents[0]):
            # Types know no lengths or ranges, and every object has what Object.prototype has.
            if not what.startswith(("long", "large")) and "'constructor'" not in what:
                yield f"// @ts-expect-error\nvoid (({source(wrong)}) satisfies {kind});"


def compile_all(exports, folder):
    compiler = node_package("typescript") / "bin" / "tsc"
    (folder / "node_modules").symlink_to(NODE_MODULES)
    for number, export in enumerate(exports):
        models = write(export, folder / str(number), "models/types.ts") / "models"
        (models / "uses.ts").write_text("\n".join(uses(export)), encoding="utf-8")
    options = {"strict": True, "noEmit": True, "skipLibCheck": True, "module": "preserve"}
    (folder / "tsconfig.json").write_text(json.dumps({"compilerOptions": options}))
    done = subprocess.run([program("node"), compiler, "-p", folder], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[:5000] + done.stderr


@pytest.mark.parametrize("target", TARGETS)
def test_tsc_accepts_the_samples_and_refuses_wrong_ones(target, tmp_path):
    exports = [exported(name, target) for name in DESIGN_NAMES]
    compile_all([*exports, exported("every-type", target, allow_unknown_fields=True)], tmp_path)


def test_the_same_holds_for_random_designs(tmp_path):
    exports = []

    @settings(max_examples=20)
    @given(designs())
    def collect(design):
        exports.extend(exported(design, target, samples=2) for target in TARGETS)

    collect()
    compile_all(exports, tmp_path)
