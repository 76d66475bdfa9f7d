"""Relates two entities directly that reads reached only by way of a third."""

from designer.design.graph import Graph
from designer.design.model import Design, Relationship
from designer.design.operations import Include
from designer.design.values import as_path


def with_shortcut(design: Design, first: str, second: str, direct: Relationship) -> Design:
    """Reads of `direct.child` that went across `first` and then `second` now go across `direct`."""
    graph = Graph(design)

    def rerouted(entity: str, includes: tuple[Include, ...]) -> tuple[Include, ...]:
        kept: list[Include] = []
        moved: list[Include] = []
        for include in includes:
            inner = rerouted(graph.hop_of(entity, include).other, include.with_)
            if (entity, include.relationship) == (direct.child, first):
                moved += (one for one in inner if one.relationship == second and not one.count)
                inner = tuple(one for one in inner if one not in moved)
            kept.append(include.replace(with_=inner))
        own = {field.name for field in graph.every_field(direct.parent)} | {"id"}
        for one in moved[:1]:
            fields = tuple(path for path in one.fields if as_path(path)[0] in own)
            kept.append(Include(relationship=direct.name, fields=fields).replace(with_=one.with_))
        return tuple(kept)

    operations = (
        one.replace(with_=along)
        if one.kind == "read" and (along := rerouted(one.entity or "", one.with_)) != one.with_
        else one
        for one in design.operations
    )
    return design.model_copy(
        update={"relationships": (*design.relationships, direct), "operations": tuple(operations)}
    )
