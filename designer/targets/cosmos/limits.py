"""What Cosmos DB refuses, each with the page of Microsoft's documentation that says so."""

# concepts-limits
ID_BYTES = 1023
KEY_BYTES = 2048
DATABASES_AND_CONTAINERS = 500
THROUGHPUT = 1_000_000
EXCLUDED_PATHS = 1500
COMPOSITE_INDEXES = 100
COMPOSITE_PATHS = 8
JOINS = 10
# unique-keys
UNIQUE_KEYS = 10
UNIQUE_PATHS = 16
# computed-properties
COMPUTED_PROPERTIES = 20
# partial-document-update
PATCH_OPERATIONS = 10

# The query language's own words, and those that its documentation may add.
KEYWORDS = frozenset(
    """
    all and array as asc between by c case cast convert cross desc distinct else end escape exists
    false for from group having in inner insert into is join left like limit not null offset on or
    order outer over rank right select set then top true udf undefined update value when where with
    """.split()  # noqa: SIM905 (as a list it would take fifty lines)
)
