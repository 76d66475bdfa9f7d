"""The rows of a declared field, which both views show alike."""

from collections.abc import Iterator

from designer.design.fields import Field
from designer.design.sentences import type_label
from designer.diagram.scene import Row

LEVELS_SHOWN = 3


def field_rows(field: Field, above: str, note: str = "", indent: int = 0) -> Iterator[Row]:
    """The field and, indented, those inside it. `above` is the key of what holds it."""
    key = f"{above}/{field.id or field.name!r}"
    note = note or ("unique · " if field.unique else "") + type_label(field)
    yield Row(
        key, field.name, note, element=field.id, indent=indent, kind="field", subject=field.name
    )
    while field.items is not None and not field.fields:
        field = field.items
    for inner in field.fields if indent < LEVELS_SHOWN else ():
        yield from field_rows(inner, key, indent=indent + 1)
