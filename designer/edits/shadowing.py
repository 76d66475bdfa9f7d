"""Under `with`, an entity's own field goes before a link's field of the same name."""

from collections.abc import Iterator

from designer.design.graph import Graph
from designer.design.model import Design
from designer.design.operations import Include
from designer.design.values import as_path
from designer.errors import DesignError
from designer.text import quoted


def refuse_shadowing(old: Design, new: Design, name: str) -> None:
    """A field has been given that name. No operation may come to mean another field by it."""
    if not any(field.name == name for link in new.relationships for field in link.fields):
        return
    still = dict(_link_fields_used(Graph(new)))
    for use, (operation, link, entity) in _link_fields_used(Graph(old)):
        if use not in still:
            raise DesignError(
                f"{entity} and the relationship {quoted(link)} would both have a field "
                f"{quoted(name)}, and {quoted(operation)} would get the wrong one. "
                "Choose another name.",
                key="name",
            )


def _link_fields_used(graph: Graph) -> Iterator[tuple[object, tuple[str, str, str]]]:
    for operation in graph.design.operations:
        for entity, item in graph.items(operation):
            if not isinstance(item, Include):
                continue
            hop = graph.hop_of(entity, item)
            paths = [*map(as_path, item.fields), *(key.path for key in item.sort)]
            paths += (total.path for total in item.totals)
            named = {path[0] for path in paths if path}
            named -= {field.name for field in graph.every_field(hop.other)}
            for field in hop.relationship.fields:
                if field.name in named:
                    yield (
                        (operation.name, field.id, hop.toward),
                        (operation.name, hop.name, hop.other),
                    )
