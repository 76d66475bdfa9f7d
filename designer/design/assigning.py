"""Which fields an update sets."""

from typing import NamedTuple

from designer.design.graph import Graph, Hop
from designer.design.operations import Include, Operation
from designer.design.values import Path, as_path


class Assigned(NamedTuple):
    """`paths`: the entity's own, each with a value from the caller; none if the caller chooses.

    `fields`: the top-level fields that may change. `of_link`: those of the link that led here.
    """

    paths: tuple[Path, ...]
    fields: tuple[str, ...]
    of_link: tuple[str, ...]


def assigned(graph: Graph, entity: str, write: Operation | Include, via: Hop | None) -> Assigned:
    keys = {field.name for field in graph.identity(entity)}
    own = dict.fromkeys(field.name for field in graph.every_field(entity))
    raised = write.increments if isinstance(write, Operation) else ()
    if not write.fields and not raised:
        # MongoDB never changes an _id, even one that is not the identity.
        return Assigned((), tuple(name for name in own if name not in {*keys, "_id"}), ())
    named = [
        path for path in dict.fromkeys(map(as_path, (*write.fields, *raised))) if path != ("id",)
    ]
    named = [
        p for p in named if p[0] not in keys and all(p[:n] not in named for n in range(len(p)))
    ]
    paths = tuple(path for path in named if via is None or path[0] in own)
    of_link = dict.fromkeys(path[0] for path in named if path not in paths)
    return Assigned(paths, tuple(dict.fromkeys(path[0] for path in paths)), tuple(of_link))
