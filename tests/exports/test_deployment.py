"""Container resources, the ARM template and Bicep."""

import json
import re
import subprocess

import pytest
from hypothesis import given, settings, strategies
from jsonschema import Draft4Validator
from referencing import Registry
from referencing.jsonschema import DRAFT4

from designer.advice import advise
from designer.design.storage import CAPACITY_LABELS
from designer.targets.cosmos.exports.deployment import API_VERSION, INDEX_API_VERSION
from tests.support import tenancy
from tests.support.designs import designs
from tests.support.exports import DESIGN_NAMES, exported, read_json, samples
from tests.support.programs import program, shared
from tests.support.sketch import design, entity, field, operation

SCHEMAS = "https://schema.management.azure.com/schemas"
DOCUMENT_DB = f"{SCHEMAS}/2025-10-15/Microsoft.DocumentDB.json"
PATH = r'(/(\w+|"([^"\\]|\\.)+"|\[\]))+'
NAME = r'(\w+|"([^"\\]|\\.)+")'
TUPLE = rf"(/{NAME})+/\[\]/\{{{NAME}(/{NAME})*(, {NAME}(/{NAME})*)+\}}/\?"


@pytest.fixture(scope="module")
def arm():
    files = {
        DOCUMENT_DB: "Microsoft.DocumentDB.2025-10-15.json",
        f"{SCHEMAS}/common/definitions.json": "common-definitions.json",
    }
    return Registry().with_resources(
        (uri, DRAFT4.create_resource(json.loads(shared(f"arm-schema/{name}").read_bytes())))
        for uri, name in files.items()
    )


def check(export, arm):
    template = read_json(export, "deploy/azuredeploy.json")
    for resource in template["resources"]:
        kind = resource["type"].removeprefix("Microsoft.DocumentDB/").replace("/", "_")
        Draft4Validator(
            {"$ref": f"{DOCUMENT_DB}#/resourceDefinitions/{kind}"}, registry=arm
        ).validate(resource)
        check_options(resource["properties"].get("options"))
    _, *containers = template["resources"]
    for container, collection in zip(containers, export.layout.collections, strict=True):
        resource = container["properties"]["resource"]
        assert resource == read_json(export, f"containers/{collection.name}.json")
        check_what_the_schema_lacks(resource, arm)
        for item in samples(export, collection):
            for path in collection.key:
                value = item
                for name in path:
                    value = value[name]
                assert isinstance(value, str | int | float)


def check_options(options):
    match options:
        case {"throughput": throughput, **rest} if not rest:
            assert throughput in range(400, 1_000_001, 100)
        case {"autoscaleSettings": {"maxThroughput": most}, **rest} if not rest:
            assert most in range(1000, 1_000_001, 1000)
        case _:
            assert options is None


def check_what_the_schema_lacks(resource, arm):
    definitions = arm.contents(DOCUMENT_DB)["definitions"]
    key, policy = resource["partitionKey"], resource["indexingPolicy"]
    assert resource.keys() <= definitions["SqlContainerResource"]["properties"].keys()
    assert key.keys() <= definitions["ContainerPartitionKey"]["properties"].keys()
    assert policy.keys() <= definitions["IndexingPolicy"]["properties"].keys()
    assert re.fullmatch(r"[^/\\?#]{0,254}[^/\\?# ]", resource["id"])
    assert (key["kind"], len(key["paths"])) in [("Hash", 1), ("MultiHash", 2), ("MultiHash", 3)]
    computed = [f"/{one['name']}/?" for one in resource.get("computedProperties", [])]
    included = [one["path"] for one in policy["includedPaths"]]
    assert [path for path in included if not re.fullmatch(TUPLE, path)] == ["/*", *computed]
    assert all(
        re.fullmatch(f"{PATH}/[?*]", one["path"], re.ASCII) for one in policy["excludedPaths"]
    )
    composites = policy.get("compositeIndexes", [])
    assert all(2 <= len(composite) <= 8 for composite in composites)
    unique = [one["paths"] for one in resource.get("uniqueKeyPolicy", {}).get("uniqueKeys", [])]
    assert len(unique) <= 10
    assert sum(map(len, unique)) <= 16
    paths = [one["path"] for composite in composites for one in composite]
    for path in [*key["paths"], *paths, *(path for paths in unique for path in paths)]:
        assert re.fullmatch(PATH, path, re.ASCII)


@pytest.mark.parametrize("name", DESIGN_NAMES)
def test_the_template_is_valid(name, arm):
    check(exported(name, "cosmos"), arm)


@pytest.mark.parametrize("sketch", [tenancy.tasks, tenancy.events, tenancy.sales])
def test_so_it_is_under_keys_that_items_are_given(sketch, arm):
    check(exported(sketch(), "cosmos", samples=3), arm)


def test_a_secondary_index_has_a_template_of_its_own(arm):
    export = exported(tenancy.sales().replace(capacity={"mode": "shared"}), "cosmos")
    [index] = read_json(export, "deploy/secondary-indexes.json")["resources"]
    resource, options = index["properties"]["resource"], index["properties"]["options"]
    assert resource == read_json(export, "containers/salesByProductId.json")
    assert resource.pop("materializedViewDefinition") == {
        "sourceCollectionId": "sales",
        "definition": "SELECT c.at, c.customerId, c.id, c.label, c.productId FROM c",
    }
    assert list(options) == ["autoscaleSettings"]
    check_options(options)
    check_what_the_schema_lacks(resource, arm)
    assert "salesByProductId" in export.files["diagram.svg"].text()


@settings(max_examples=25)
@given(design=designs(), mode=strategies.sampled_from(list(CAPACITY_LABELS)))
def test_the_same_holds_for_random_designs(arm, design, mode):
    check(exported(design.replace(capacity={"mode": mode}), "cosmos", samples=2), arm)


def test_conditions_on_one_element_get_a_tuple_index(arm):
    def policy_of(*where):
        members = [field("size"), field("in stock", "int"), field("price", "decimal")]
        sizes = field("sizes", "array", items={"type": "object", "fields": members})
        search = operation("read", "Shoe", 1, where=[{"field": ["sizes", "size"]}, *where])
        export = exported(design([entity("Shoe", fields=[sizes])], operations=[search]), "cosmos")
        check(export, arm)
        policy = read_json(export, "containers/shoes.json")["indexingPolicy"]
        assert "compositeIndexes" not in policy
        return [one["path"] for one in policy["includedPaths"]]

    stock = {"field": ["sizes", "in stock"], "op": "range", "value": [1, None]}
    assert policy_of(stock) == ["/*", '/sizes/[]/{size, "in stock"}/?']
    assert policy_of(stock | {"op": "ne", "value": 0}) == ["/*"]
    assert policy_of({"field": ["sizes", "price"], "op": "range"}) == ["/*"]


def orders():
    sort = [{"field": "unit price", "descending": True}, {"field": "at"}]
    override = {"partition_key": ["/label", "/id"], "ttl": {"seconds": 60}, "collection": "o'{0}"}
    return design(
        [
            entity(
                "Order",
                size=900,
                fields=[field("unit price", "double"), field("id"), field("it's", "decimal")],
            )
        ],
        operations=[
            operation("read", "Order", 1, sort=sort, limit=5),
            operation("read", "Order", 1, "by id", sort=[{"field": "id"}], limit=5),
            operation("read", "Order", 1, "dear", sort=[{"field": "it's"}], limit=5),
        ],
        overrides={"cosmos": {"Order": override}},
    )


def test_keys_indexes_and_time_to_live():
    resource = read_json(exported(orders(), "cosmos"), "containers/o'{0}.json")
    assert resource["partitionKey"] == {
        "paths": ["/label", "/id"],
        "kind": "MultiHash",
        "version": 2,
    }
    assert resource["defaultTtl"] == 60
    assert {"path": "/text/?"} in resource["indexingPolicy"]["excludedPaths"]
    assert resource["indexingPolicy"]["compositeIndexes"] == [
        [{"path": '/"unit price"', "order": "descending"}, {"path": "/at", "order": "ascending"}]
    ]


@pytest.mark.parametrize("case", ["plain", "locked", "searched", "locked earlier"])
def test_a_long_array_is_indexed_and_charged_for_only_if_it_is_wanted(case):
    numbers = field("embedding", "array", items={"type": "double"}, avg_items=1536, max_items=1536)
    operations = [operation("insert", "Chunk", 20)]
    if case == "searched":
        operations.append(operation("read", "Chunk", 1, where=[{"field": "embedding"}]))
    sketch = design([entity("Chunk", fields=[numbers])], [], operations, target="cosmos")
    if case == "locked":
        sketch = advise(sketch).locked()
    elif case == "locked earlier":
        collections = {"Chunk": {"name": "chunks", "key": "/id"}}
        sketch = sketch.replace(decisions={"cosmos": {"collections": collections}})
    export, is_wanted = exported(sketch, "cosmos"), case in ("searched", "locked earlier")
    excluded = read_json(export, "containers/chunks.json")["indexingPolicy"]["excludedPaths"]
    assert ({"path": "/embedding/*"} in excluded) is not is_wanted
    assert (export.advice.operations["insert Chunk"].cost > 1536 * 0.2) is is_wanted


@pytest.mark.slow
def test_bicep_compiles_to_the_arm_template(tmp_path):
    paid = [orders().replace(capacity={"mode": mode}) for mode in CAPACITY_LABELS]
    exports = [exported(one, "cosmos") for one in ("shared/awkward", "every-type", *paid)]
    pairs = [(export, "main.bicep", "azuredeploy.json") for export in exports]
    pairs += [
        (exported("blog-platform", "cosmos"), "secondary-indexes.bicep", "secondary-indexes.json")
    ]
    modules = []
    for number, (export, bicep, _) in enumerate(pairs):
        # The compiler checks properties only for the API versions that are older than itself.
        source = export.files[f"deploy/{bicep}"].text().replace(API_VERSION, "2024-05-15")
        (tmp_path / f"m{number}.bicep").write_text(source, encoding="utf-8")
        body = f"{{ name: 'm{number}', params: {{ accountName: 'a' }} }}"
        modules.append(f"module m{number} 'm{number}.bicep' = {body}")
    (tmp_path / "all.bicep").write_text("\n".join(modules))
    command = [program("bicep"), "build", "--no-restore", "--stdout", tmp_path / "all.bicep"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=1200)
    assert (done.returncode, done.stderr) == (0, "")
    for (export, _, arm), module in zip(pairs, json.loads(done.stdout)["resources"], strict=True):
        compiled, written = module["properties"]["template"], read_json(export, f"deploy/{arm}")
        version = "2024-05-15" if arm == "azuredeploy.json" else INDEX_API_VERSION
        assert compiled["parameters"] == written["parameters"]
        assert compiled["resources"] == [
            one | {"apiVersion": version} for one in written["resources"]
        ]
