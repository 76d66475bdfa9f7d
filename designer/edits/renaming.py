"""What a name or path of the old design is called after an edit; None when it is gone."""

from collections.abc import Mapping

from designer.caching import cached_property
from designer.design.fields import Field, follow
from designer.design.graph import Graph
from designer.design.model import Design, Entity
from designer.design.values import Path
from designer.edits.tree import spots


class Renaming:
    def __init__(self, old: Design, new_names: Mapping[str, str | None]) -> None:
        """`new_names` is by element id."""
        self.graph = Graph(old)
        self.new_names = new_names

    @staticmethod
    def discriminator_id(entity: Entity) -> str:
        """Stands in for the id of a discriminator that is not a declared field."""
        return f"\0{entity.id}"

    @cached_property
    def old_names(self) -> set[str]:
        design = self.graph.design
        return {spot.part.name for spot in spots(design) if spot.part.id in self.new_names} | {
            entity.variants.discriminator
            for entity in design.entities
            if entity.variants and self.discriminator_id(entity) in self.new_names
        }

    @cached_property
    def subtypes(self) -> dict[tuple[str, Path], dict[str, str | None]]:
        """By entity and discriminator, where one of them changes: the new name of each subtype."""
        return {
            (entity.name, (entity.variants.discriminator,)): {
                case.name: self._named(case.id, case.name) for case in entity.variants.cases
            }
            for entity in self.graph.design.entities
            if entity.variants and any(case.id in self.new_names for case in entity.variants.cases)
        }

    def _named(self, element_id: str | None, name: str) -> str | None:
        return self.new_names.get(element_id or "", name)

    def entity(self, name: str) -> str | None:
        found = self.graph.entities.get(name)
        return self._named(found.id, name) if found else name

    def relationship(self, name: str) -> str | None:
        found = self.graph.relationships.get(name)
        return self._named(found.id, name) if found else name

    def shape(self, name: str) -> str | None:
        found = self.graph.shapes.get(name)
        return self._named(found.id, name) if found else name

    def path(self, entity: str, path: Path, link_fields: tuple[Field, ...] = ()) -> Path | None:
        """Steps that name no declared field stay as they are."""
        if entity not in self.graph.entities:
            return path
        stand_in = self.discriminator_id(self.graph.entities[entity])
        results = []
        own = self.graph.every_field(entity)
        # Variants may each have a field of this name; the path stays while one of them does.
        for first in own if any(field.name == path[0] for field in own) else link_fields:
            if first.name == path[0]:
                found = follow([first], path, self.graph.shapes)
                names = [self._named(field.id or stand_in, field.name) for field in found]
                if None not in names:
                    results.append((len(found), (*filter(None, names), *path[len(found) :])))
                else:
                    results.append((len(found), ()))
        deepest = max((length for length, _ in results), default=0)
        paths = [result for length, result in results if length == deepest]
        return path if not paths or path in paths else next(filter(None, paths), None)

    def field(self, entity: str, name: str) -> str | None:
        path = self.path(entity, (name,))
        return path[0] if path else None
