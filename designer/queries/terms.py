"""What callers of the generated functions call things. No choice of strategy changes these."""

from inflection import singularize

from designer.design.fields import Field
from designer.design.graph import Graph, Hop
from designer.design.values import Path
from designer.layout.names import Names, plural_words, unused, words


class Terms:
    """The keys of answers and of the records that an insert takes."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self._names = Names(graph, frozenset({"id"}))
        self._keys: dict[tuple[Hop, str], str] = {}

    def id(self, entity: str) -> str:
        """ "id", unless the entity has a field of that name that is not its identity."""
        taken = {field.name for field in self.fields(entity)}
        return unused("key", taken) if "id" in taken else "id"

    def has_id(self, entity: str) -> bool:
        """Whether every layout stores the entity's id, so that answers can carry it."""
        return entity in self.graph.addressed or len(self.graph.identity(entity)) == 1

    def fields(self, entity: str) -> tuple[Field, ...]:
        """Its fields and its variants', each name once. A key named id or _id is just the id."""
        identity = [field.name for field in self.graph.identity(entity)]
        absorbed = identity[0] if identity in (["id"], ["_id"]) else None
        named = {field.name: field for field in self.graph.every_field(entity)}
        return tuple(field for name, field in named.items() if name != absorbed)

    def is_link_field(self, hop: Hop | None, path: Path) -> bool:
        """Whether a path under a `with` item names a field of the link, not of the entity."""
        if hop is None or path == ("id",):
            return False
        return all(field.name != path[0] for field in self.graph.every_field(hop.other))

    def link_field(self, hop: Hop, name: str) -> str:
        """The key of a link's field, among the fields of the record across `hop`."""
        if name not in self._names.taken(hop.other):
            return name
        return self._names.style((*words(hop.name), *words(name)))

    def related(self, hop: Hop) -> str:
        """The key of the records across a hop: "comments", "author"."""
        side = self._names.side(hop)
        if words(side.objects)[-1] not in ("id", "ids"):
            return side.objects
        stem = plural_words("_".join(side.stem)) if hop.many else side.stem
        return self._free(hop, self._names.style(stem))

    def stem(self, hop: Hop) -> tuple[str, ...]:
        """The words for one record across a hop: ("author",)."""
        *rest, last = self._names.side(hop).stem
        return (*rest, singularize(last) if hop.many else last)

    def ids(self, hop: Hop) -> str:
        """The key of the id or ids across a hop: "tagIds", "authorId"."""
        return self._names.side(hop).ids

    def count(self, hop: Hop) -> str:
        side = self._names.side(hop)
        return side.counter or self._free(hop, self._names.style((*side.stem, "count")))

    def _free(self, hop: Hop, name: str) -> str:
        if (hop, name) not in self._keys:
            taken = self._names.taken(hop.source)
            taken |= {key for (other, _), key in self._keys.items() if other.source == hop.source}
            self._keys[hop, name] = unused(name, taken)
        return self._keys[hop, name]
