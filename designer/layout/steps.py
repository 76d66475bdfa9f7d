"""One request to the database, as the cost model sees it."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from designer.design.graph import Hop
from designer.design.values import Path
from designer.layout.documents import Store


class Term(NamedTuple):
    """Something of an entity to look up or sort by.

    Its id (neither `path` nor `hop`), a field, the id across a hop, or with `counting` how many
    are across it. In a collection of pairs `entity` is empty.
    """

    entity: str
    path: Path = ()
    hop: Hop | None = None
    counting: bool = False
    descending: bool = False


class Lookup(NamedTuple):
    """What an index would need to serve a step. `among`: compared with a list of values."""

    equal: tuple[Term, ...] = ()
    among: tuple[Term, ...] = ()
    sort: tuple[Term, ...] = ()
    range: tuple[Term, ...] = ()


Action = Literal["get", "find", "count", "insert", "update", "delete", "commit"]
# Why a step is taken. All but the first two are upkeep that the layout makes the application owe.
Purpose = Literal[
    "main", "related", "ids", "copies", "count", "subset", "pairs", "buckets", "cleanup",
    "check", "lock", "mark", "transaction", "shard key", "new id", "feed", "index",
]  # fmt: skip


@dataclass(slots=True)
class Step:
    """`get` fetches whole documents by their id; `find` and `count` use an index or scan.

    `documents`: how many are loaded or written. `lookups`: how many separate values are sought.
    `requests`: round trips where the database can batch lookups. `returned`: bytes sent back.
    `keys`: index entries read by a read, or changed by a write. `values`: scalar values written.
    `routed`: the partition is known. `hop`: the relationship that causes the step.
    """

    action: Action
    store: Store
    entity: str
    documents: float
    size: float
    purpose: Purpose = "main"
    hop: Hop | None = None
    lookups: float = 1
    requests: float = 1
    returned: float = 0
    keys: float = 0
    values: float = 0
    routed: bool = True
    scan: bool = False
    limited: bool = False
    lookup: Lookup | None = None
    # An update that only sets top-level values.
    flat: bool = False
    # The secondary index that it goes to, instead of the store's own container.
    secondary: str | None = None

    @property
    def writes(self) -> bool:
        return self.action in ("insert", "update", "delete")
