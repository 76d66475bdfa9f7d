"""What decides the partition that a document lives in."""

from typing import Literal, NamedTuple

from designer.design.graph import Hop
from designer.design.values import Path


class Key(NamedTuple):
    """The first level of a partition key.

    `id`: the document's own. `constant`: its type, so all share one partition. `field`: one of its
    fields, at `path`. `parent`: the id of its parent across `hop`.
    """

    kind: Literal["id", "constant", "field", "parent"] = "id"
    path: Path = ()
    hop: Hop | None = None


OWN_ID = Key()
CONSTANT = Key("constant")
