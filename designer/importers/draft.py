"""The design that the importers fill in together."""

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any, get_args

from designer import limits
from designer.design.file import build, design_from_data
from designer.design.model import FORMAT, Design
from designer.design.storage import Override
from designer.design.values import TargetName
from designer.errors import InputError
from designer.importers.names import UniqueNames
from designer.importers.report import ImportNote, Report, SourcePlace
from designer.text import quoted, words

# An element as the design file spells it. Importers revise these as they learn more, and the
# design reader checks the whole once.
Data = dict[str, Any]
# How many records are taken to have a parent when they need not, and no data says.
ASSUMED_SHARE = 0.9
_PARTS = ("entities", "relationships", "shapes")


@dataclass
class Draft:
    report: Report = field(default_factory=Report)
    entities: dict[str, Data] = field(default_factory=dict)
    relationships: dict[str, Data] = field(default_factory=dict)
    shapes: dict[str, Data] = field(default_factory=dict)
    overrides: dict[TargetName, dict[str, Data]] = field(default_factory=dict)
    # The entities that were tables, and how many values each of their narrowest columns can hold.
    tables: dict[str, dict[str, int]] = field(default_factory=dict)
    # What an entity stores beside its fields for the sake of relationships: copies, counts, sums.
    derived: dict[str, set[str]] = field(default_factory=dict)
    target: TargetName = "mongodb"
    allow_unknown_fields: bool = False
    entity_names: UniqueNames = field(default_factory=UniqueNames)
    link_names: UniqueNames = field(default_factory=UniqueNames)
    collection_names: UniqueNames = field(default_factory=UniqueNames)
    shape_names: UniqueNames = field(default_factory=UniqueNames)

    @classmethod
    def beside(cls, report: Report) -> "Draft":
        """One of an import's several drafts, whose notes all go into that report."""
        return cls(replace(report, origins={}))

    @classmethod
    def of(cls, data: Data, report: Report) -> "Draft":
        """A design's elements, to be revised in place."""
        entities, links, shapes = (
            {one["name"]: one for one in data.get(key, ())} for key in _PARTS
        )
        draft = cls(report, entities, links, shapes, data.get("overrides", {}))
        draft.allow_unknown_fields = data.get("allow_unknown_fields", False)
        draft.shape_names = UniqueNames(shapes)
        return draft

    def parts(self) -> Data:
        """As a design file holds them."""
        groups = (self.entities, self.relationships, self.shapes)
        listed = {key: list(group.values()) for key, group in zip(_PARTS, groups, strict=True)}
        return listed | {"overrides": self.overrides}

    def add_entity(self, wishes: list[str], place: SourcePlace, origin: str) -> Data:
        if len(self.entities) >= limits.ENTITIES:
            raise too_many_entities(place)
        name = self.entity_names.claim(*wishes)
        self.entities[name] = {"name": name, "fields": []}
        self.report.origins["entity", name] = ImportNote(place, origin)
        return self.entities[name]

    def add_relationship(self, wish: str, link: Data, place: SourcePlace, origin: str) -> Data:
        # A `unique` group names fields and relationships alike, so the two must differ.
        siblings = {field["name"] for field in self.entities[link["child"]]["fields"]}
        name = self.link_names.claim(f"{wish}Link" if wish in siblings else wish)
        return self.keep_relationship(name, link, place, origin)

    def keep_relationship(self, name: str, link: Data, place: SourcePlace, origin: str) -> Data:
        self.relationships[name] = {"name": name, **link}
        self.report.origins["relationship", name] = ImportNote(place, origin)
        return self.relationships[name]

    def override(self, entity: str, target: TargetName) -> Data:
        return self.overrides.setdefault(target, {}).setdefault(entity, {})

    def keep_collection_name(self, entity: str, name: str) -> None:
        usable = name if _is_collection_name(name) else "_".join(words(name))[:40] + "_"
        kept = self.collection_names.claim(usable)
        if kept != name:
            problem = "is taken" if usable == name else "is no name that a design can hold"
            text = f"{quoted(name)} {problem}, so exports call the collection {quoted(kept)}."
            place = self.report.origins["entity", entity].place
            self.report.note("skipped", "Names of collections", place, text)
        self.store_in(entity, kept)

    def store_in(self, entity: str, collection: str) -> None:
        for target in get_args(TargetName):
            self.override(entity, target)["collection"] = collection

    def design(self, name: str) -> Design:
        return design_from_data(
            {
                "format": FORMAT,
                "name": name,
                "target": self.target,
                "naming": self._naming(),
                "allow_unknown_fields": self.allow_unknown_fields,
                **self.parts(),
            }
        )

    def _naming(self) -> str:
        """The style of the imported names, for the names that Nestwise will derive."""
        styles = Counter(
            "snake_case" if "_" in name.strip("_") else "camelCase"
            for entity in self.entities.values()
            for name in (field["name"] for field in entity["fields"])
            if "_" in name.strip("_") or name[1:] != name[1:].lower()
        )
        return "snake_case" if styles["snake_case"] > styles["camelCase"] else "camelCase"


def _is_collection_name(name: str) -> bool:
    try:
        build(Override, {"collection": name})
    except InputError:
        return False
    return True


def too_many_entities(place: SourcePlace) -> InputError:
    return InputError(
        f"{place}: a design holds at most {limits.ENTITIES:,} entities. Import a part at a time."
    )


def rounded(figure: float) -> float:
    """Three significant digits: more would only make diffs between imports noisy."""
    return float(f"{figure:.3g}")


def types_of(field: Data) -> list[str]:
    types = field.get("type", [])
    return [types] if isinstance(types, str) else list(types)


def widest(types: list[str]) -> list[str]:
    """Each type once, without the numbers that a wider one among them holds."""
    narrower = {"int", "long"} if "double" in types else {"int"} if "long" in types else set()
    return [kind for kind in dict.fromkeys(types) if kind not in narrower]
