"""The requests that a MongoDB function makes, and those that its operation is priced at."""

import ast
from collections import Counter

from designer.targets.mongodb.queries import operation_text

KINDS = {
    "read": ("get", "find", "count", "find_one", "aggregate", "count_documents"),
    "insert": ("insert_one", "insert_many"),
    "update": ("update_one", "update_many", "_lock", "_upsert", "_update_each"),
    "delete": ("delete_one", "delete_many", "find_one_and_delete"),
}
KIND_OF = {name: kind for kind, names in KINDS.items() for name in (kind, *names)}
KIND_OF["_from_whole_buckets"] = "read"


class Recursive(Exception):
    """How many requests it makes depends on how deep the data goes."""


def priced(layout, operation):
    """By kind and collection. A step that is taken once for each of some records counts once."""
    return Counter(
        (KIND_OF[step.action], layout.collection_of(step.store).name)
        for step in layout.steps[operation]
        if step.action != "commit"
    )


def written(layout, operation):
    """The same of the function's code, with the private functions that it calls."""
    first, *private = ast.parse(operation_text(layout, operation, "python")).body
    return Counter(_requests(first, {one.name: one for one in private}, ()))


def _requests(function, private, callers):
    if function.name in callers:
        raise Recursive
    for node in ast.walk(function):
        match node:
            case ast.Dict([ast.Constant("$lookup")], [ast.Dict(_, [ast.Constant(joined), *_])]):
                yield "read", joined
            case ast.Call(ast.Name(name)) if name in private:
                yield from _requests(private[name], private, (*callers, function.name))
            case ast.Call(ast.Attribute(source, name)) | ast.Call(ast.Name(name), [source, *_]):
                match source:
                    case ast.Subscript(ast.Name("db"), ast.Constant(collection)):
                        is_new = "$setOnInsert" in ast.unparse(node)
                        yield "insert" if is_new else KIND_OF[name], collection
