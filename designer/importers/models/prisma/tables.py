"""The tables that Prisma would create, put where a dump's would be."""

from designer.importers.models.prisma.schema import PrismaSchema, Relation, is_descending
from designer.importers.models.prisma.syntax import Block, Line
from designer.importers.sql.catalog import Column, ForeignKey, SqlCatalog, Table, TableKey


def fill_catalog(catalog: SqlCatalog, schema: PrismaSchema) -> None:
    tables = {name: _table(block, schema) for name, block in schema.models.items()}
    for table in tables.values():
        catalog.add(table)
    lists: dict[tuple[str, ...], list[Relation]] = {}
    for name, block in schema.models.items():
        for one in schema.relations(block):
            if one.fields:
                columns = [line.stored_name for line in one.fields]
                targets = [line.stored_name for line in one.references]
                other = tables[one.other.name].full_name
                key = ForeignKey(columns, one.line.place, other, targets, on_delete=one.on_delete)
                tables[name].foreign_keys.append(key)
            elif one.line.is_list:
                lists.setdefault((one.name, *sorted((name, one.other.name))), []).append(one)
    for (_, *ends), sides in lists.items():
        if len(sides) == 2:
            catalog.add(_join_table(sides[0], [tables[end] for end in ends]))


def _table(block: Block, schema: PrismaSchema) -> Table:
    table = Table(block.stated("schema"), block.stored_name, block.place, entity=block.name)
    table.comment = block.description
    for line in schema.stored_lines(block):
        table.columns[line.stored_name] = _column(line, block, schema)
    for key in schema.keys(block):
        columns = [schema.stored_path(block, field.name) for field in key.fields]
        descending = frozenset(at for at, field in enumerate(key.fields) if is_descending(field))
        made = TableKey(columns, key.place, key.name, key.kind == "id", descending=descending)
        if key.is_partial:
            made.lost = f"{block.name} ({', '.join(columns)}) is indexed only for some rows."
        if key.kind in ("id", "unique"):
            table.keys.append(made)
        else:
            made.unique, made.is_search = False, key.kind == "fulltext"
            table.indexes[str(len(table.indexes))] = made
    return table


def _column(line: Line, block: Block, schema: PrismaSchema) -> Column:
    value, default = schema.value(block, line), schema.default(block, line)
    if line.is_list:
        value = {"type": "array", "items": value}
    return Column(
        line.stored_name,
        line.place,
        value,
        not_null=not (line.is_optional or line.is_list),
        default=_as_in_sql(default),
        comment=line.description,
        automatic="default" in line.attributes and default is None,
    )


def _as_in_sql(default: object) -> object:
    """Of lists and objects, a dump's reader keeps the empty ones, which it is given as text."""
    return str(default) if isinstance(default, list | dict) else default


def _join_table(relation: Relation, ends: list[Table]) -> Table:
    """Of an implicit many-to-many: its columns are A and B, in the order of the models' names."""
    place = relation.line.place
    table = Table(ends[0].schema, f"_{relation.name}", place)
    for name, end in zip("AB", ends, strict=True):
        keys = [end.column(key.columns[0]) for key in end.keys if key.primary]
        value = dict(keys[0].value) if keys and keys[0] else {"type": "any"}
        table.columns[name] = Column(name, place, value, not_null=True)
        table.foreign_keys.append(ForeignKey([name], place, end.full_name, on_delete="cascade"))
    table.keys.append(TableKey(["A", "B"], place, primary=True))
    table.indexes["b"] = TableKey(["B"], place, unique=False)
    return table
