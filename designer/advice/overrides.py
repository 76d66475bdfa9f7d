"""Takes overrides through an edit, and through the change of advice that it may bring."""

from collections.abc import Callable
from functools import partial
from typing import Any

from designer import edits
from designer.advice.advisor import Advice
from designer.design.graph import identity_of
from designer.design.model import Design, Entity
from designer.design.storage import Override
from designer.design.values import Path, TargetName
from designer.edits.stored_paths import respelled
from designer.findings import Finding
from designer.layout.meanings import Paths
from designer.layout.model import Layout
from designer.targets import TARGET_LABELS

Advise = Callable[[Design, TargetName], Advice]
_UNUSED = ("bad-override", "unused-override")


def carried_through(old: Design, new: Design, advise: Advise) -> edits.Carried:
    """`edits.carried`, and then what only the advice can tell.

    A path follows its value into the new layout, as from `tagIds` to `tags._id`. One whose value
    is no longer stored stays, since the next edit may bring that back, and gets a sentence.
    """
    design, losses, effects = edits.carried(old, new, lambda target: advise(old, target).layout)
    targets = [name for name, table in design.overrides.items() if any(map(_says, table.values()))]
    if not targets or (design is new and _keeps_layout(old, new)):
        return edits.Carried(design, losses, effects)
    for target in targets:
        design = _fitted(design, advise(design, target).layout)
    for target in targets:
        if unused := _unused(advise(design, target)):
            known = _unused(advise(old, target))
            where = "" if target == design.target else f" on {TARGET_LABELS[target]}"
            effects += (
                f"This affects {finding.place.name}{where}. {finding.message}"
                for finding in unused
                if finding not in known
            )
    return edits.Carried(design, losses, effects)


def _says(override: Override) -> bool:
    """Whether it says more than the collection's name, which no layout can contradict."""
    keys = override.shard_key or override.partition_key or override.other_keys
    return bool(keys or override.indexes or override.ttl)


def _unused(advice: Advice) -> list[Finding]:
    return [finding for finding in advice.findings if finding.code in _UNUSED]


def _fitted(design: Design, layout: Layout) -> Design:
    catalog, target = layout.documents.catalog, layout.target.name
    for entity, override in design.overrides[target].items():
        if (root := layout.home(entity).root).entity == entity:
            respell = partial(_stored, Paths(catalog, entity), Paths(catalog, entity, root))
            if (fitted := respelled(override, respell)[0]) is not override:
                design = edits.set_override(design, target, entity, fitted)
    return design


def _stored(possible: Paths, actual: Paths, path: Path) -> list[Path]:
    if actual.meanings(path):
        return [path]
    return [actual.find(possible.meanings(path), like=path) or path]


def _keeps_layout(old: Design, new: Design) -> bool:
    """Moving a card, or renaming or describing a field: none should wait for the advice."""
    if new.same_schema(old):
        return True
    groups = ("entities", "relationships", "operations")
    if any(len(getattr(old, group)) != len(getattr(new, group)) for group in groups):
        return False
    edited = [two for two in zip(old.entities, new.entities, strict=True) if two[0] is not two[1]]
    return bool(edited) and all(_gist(before) == _gist(after) for before, after in edited)


def _gist(entity: Entity) -> object:
    return entity.name, [field.id for field in identity_of(entity)], _unworded(entity.model_dump())


def _unworded(data: Any) -> Any:
    if isinstance(data, dict):
        return {k: _unworded(v) for k, v in data.items() if k not in ("name", "description")}
    return list(map(_unworded, data)) if isinstance(data, tuple | list) else data
