"""What decides the partition that a document lives in."""

from typing import Literal, NamedTuple
from zlib import crc32

from designer.design.fields import Field
from designer.design.graph import Hop
from designer.design.values import Path


class Key(NamedTuple):
    """The first level of a partition key, which is stored at `path`.

    `id`: the document's own. `constant`: its type, so all share one partition. `field`: one of its
    fields. `parent`: the id of its parent across `hop`. `ancestor`: the id of the record at the
    end of `way`, carried down to it. `synthetic`: see `Recipe`.
    """

    kind: Literal["id", "constant", "field", "parent", "ancestor", "synthetic"] = "id"
    path: Path = ()
    hop: Hop | None = None
    way: tuple[Hop, ...] = ()
    recipe: "Recipe | None" = None
    # The type of the ancestor's id, and whether it is text. Here, so that the key changes with it.
    id_type: tuple[Field, bool] | None = None

    @property
    def parts(self) -> "tuple[Key, ...]":
        """The keys whose values decide this one's."""
        return (self.recipe.base, self.recipe.by) if self.recipe else (self,)

    @property
    def parent_hops(self) -> list[Hop]:
        """The hops to the parents whose ids a document must hold, to have this key."""
        return [hop for part in self.parts for hop in (part.hop, *part.way[:1]) if hop]

    @property
    def carried(self) -> "Key | None":
        """The ancestor's id that it is, or is made from."""
        return self.parts[0] if self.parts[0].way else None


class Recipe(NamedTuple):
    """A synthetic key: the value of `base`, then one of that many suffixes, hashed from `by`."""

    base: Key
    suffixes: int
    by: Key

    @property
    def text(self) -> str:
        by = ".".join(self.by.path) or "id"
        return (
            f"{'.'.join(self.base.path)} and a suffix from 1 to {self.suffixes}, hashed from {by}"
        )


OWN_ID = Key()
CONSTANT = Key("constant")


def synthetic_value(base: object, by: object, suffixes: int) -> str:
    """From stored values: ("acme", "e1", 50) → "acme.17". The generated functions have the same."""
    start, source = ("" if value is None else str(value) for value in (base, by))
    return f"{start}.{crc32(source.encode()) % suffixes + 1}"
