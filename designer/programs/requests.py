"""Which calls in generated code are requests to MongoDB. They are written as for PyMongo."""

import ast

CURSORS = frozenset({"find", "aggregate"})
# The position of the argument that holds what a request stores.
STORED_ARGUMENT = {
    "insert_one": 0, "insert_many": 0, "update_one": 1, "update_many": 1, "replace_one": 1,
    "find_one_and_update": 1, "find_one_and_replace": 1,
}  # fmt: skip
REQUESTS = CURSORS.union(
    STORED_ARGUMENT,
    ("find_one", "count_documents", "distinct", "delete_one", "delete_many", "find_one_and_delete"),
)


def takes_session(node: ast.Call) -> bool:
    """A request does, and so does any function that is given `db` or one of its collections."""
    match node.func:
        case ast.Attribute(owner, method):
            # A helper that stands in for a collection was given the session already.
            return method in REQUESTS and not isinstance(owner, ast.Call)
    return any(map(_is_database, node.args))


def _is_database(node: ast.expr) -> bool:
    match node:
        case ast.Name("db") | ast.Subscript(ast.Name("db")):
            return True
    return False
