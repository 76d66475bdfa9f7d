"""A design with every type, constraint and kind of document, under names that cause trouble."""

from tests.support.sketch import design, field, link, shared

NASTY = 'Ends */ a """ comment \\ \u2028 throw new Error("ran") \n# raise SystemExit ${x} `y` "'
UUID = "0f8fad5b-d9cb-469f-a165-70867728950e"


def optional(name, type="string", **keys):
    return field(name, type, required=False, **keys)


def array(items, **keys):
    return {"type": "array", "items": items, "avg_items": 2, **keys}


SHAPES = [
    {"name": "a/b ~Address", "description": NASTY, "fields": [field("city"), optional("zip")]},
    {
        "name": "Tree",
        "fields": [
            field("n", "int"),
            optional("branches", **array({"type": "object", "shape": "Tree"})),
        ],
    },
    {"name": "Nest", **array({"type": "object", "shape": "Nest"})},
    {"name": "Code", "type": "string", "pattern": r"(?i)\A[a-c]\d{2}\u00e9\Z", "nullable": True},
]
TYPES = [
    field("price", "decimal", min=0.01, max=0.03, description=NASTY),
    field("rate", "decimal", enum=["1.50", 2]),
    field("big", "long", min=2**62, max=2**63 - 1),
    field("small", "long", enum=[1, 2]),
    field("ratio", "double", enum=[1, 1.0, 2.5]),
    field("stars", "int", min=1, max=5, default=3),
    field("born", "date", min="1920-01-01", max="1960-01-01"),
    field("day", "date", enum=["2024-01-31"]),
    field("token", "uuid", enum=[UUID]),
    field("owner", "objectId"),
    field("flag", "bool", enum=[True]),
    field("blob", "binary", min_length=2, max_length=8),
    field("spot", "geoPoint"),
    field("embedding", "vector", dimensions=4, similarity="dot", nullable=True),
    field("blank", max_length=0),
    field("letters", pattern=r"^\p{Lu}[[:digit:]]/\-$"),
    optional("email", format="email", unique=True),
    optional("nickname", unique=True, nullable=True),
    field("size", enum=["S", "M", "S"], nullable=True),
    field("mixed", ["string", "int", "date", "array"], nullable=True),
    field("anything", "any"),
    field("pick", "any", enum=["a", 1, True]),
    field("open", "object"),
    field("address", "object", shape="a/b ~Address"),
    field("tree", "object", shape="Tree"),
    optional("nest", "object", shape="Nest"),
    field("code", "object", shape="Code"),
    field("grid", **array(array({"type": "double", "nullable": True}, max_items=3), min_items=1)),
    field("stock", "map", items={"type": "object", "fields": [field("count", "int")]}, max_items=4),
    field("lists", "map", items=array({"type": "string"})),
]
NAMES = [
    "a.b", "$price", "__proto__", "constructor", "class", "type", "str", "model_config", "save",
    "errors", "a_b", "aB", "2024", "ts", "ttl", "顧客", "schema", "parent", "required",
]  # fmt: skip
CASES = [
    {"name": "car", "description": NASTY, "fields": [field("doors", "int"), field("extra", "int")]},
    {"name": "bike's", "fields": [optional("gears", "int"), field("extra")]},
]
VARIANTS = {"discriminator": "kind", "cases": CASES}
AT = field("at", "date")
EVERY_TYPE = design(
    [
        {"name": "Thing", "description": NASTY, "fields": TYPES},
        {
            "name": "Date",
            "fields": [field(name, "int") for name in NAMES],
            "unique": [["class", "2024"]],
        },
        {"name": "Vehicle", "fields": [field("plate")], "key": ["plate"], "variants": VARIANTS},
        {"name": "Part", "fields": [field("name")], "variants": VARIANTS},
        {"name": "Seat", "fields": [field("row", "int"), field("place")], "key": ["row", "place"]},
        {"name": "Trip", "fields": [AT, field("km", "double")]},
        {"name": "Reading", "fields": [AT, field("value", "double")]},
        {"name": "Repair", "fields": [AT, field("id", "long")]},
        {"name": "Cat", "fields": [field("name", unique=True)], "variants": VARIANTS},
        {"name": "Dog", "fields": [field("id", "int"), field("name", unique=True)]},
        {"name": "顧客", "fields": [field("顧客")]},
    ],
    [
        link("Vehicle", "Part", most=4, strategy="embed"),
        link("Vehicle", "Trip", strategy="bucket", size=2),
        link("Vehicle", "Reading", strategy="bucket", time_series=True),
        link("Vehicle", "Repair", strategy="subset", size=2, counted=True),
        link("Seat", "Dog", strategy="parent_ref"),
        shared("顧客", "Vehicle", 3, 9, strategy="child_refs", fields=[field("since", "date")]),
        shared("Cat", "Dog", 3, 9, name="friends", strategy="link"),
    ],
    name=NASTY.replace("\n", "").replace("\u2028", ""),
    shapes=SHAPES,
    overrides={
        target: {"Cat": {"collection": "pet's [home]"}, "Dog": {"collection": "pet's [home]"}}
        for target in ("mongodb", "cosmos")
    },
)
