"""Takes a design back to the names that its imported documents have."""

from designer import edits
from designer.design.fields import Field
from designer.design.identifiers import new_id
from designer.design.model import Design


def with_source_names(design: Design) -> Design:
    """Its elements need ids. The source names of what came from SQL are those of columns."""
    fields = [
        spot
        for spot in edits.spots(design)
        if isinstance(spot.part, Field) and spot.part.name and not _is_of_sql(spot)
    ]
    wanted: dict[str, str] = {}
    for spot in (one for one in fields if one.part.source_column not in (None, one.part.name)):
        assert spot.above is not None
        siblings = getattr(spot.above.part, spot.key)
        # A field that has taken the old name since is not the one in the documents.
        wanted |= {one.id: new_id() for one in siblings if _usurps(one, spot.part)}
        if spot.part.source_column not in (wanted.get(one.id) for one in siblings):
            wanted[spot.part.id] = spot.part.source_column
    # By way of unused names, since two fields may have swapped theirs.
    for field_id, name in (*((one, new_id()) for one in wanted), *wanted.items()):
        design = edits.carried(design, edits.update(design, field_id, name=name)).design
    return design


def _is_of_sql(spot: edits.TreePosition) -> bool:
    owner = spot.trail[0].part
    return bool(getattr(owner, "source_table", ()) or getattr(owner, "source_keys", ()))


def _usurps(field: Field, renamed: Field) -> bool:
    return field.name == renamed.source_column and field.source_column is None
