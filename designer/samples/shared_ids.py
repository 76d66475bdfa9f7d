"""Keeps the ids of entities that share a collection apart."""

from designer.errors import DesignError
from designer.records.data import FieldKey
from designer.samples.tables import SampleTable
from designer.samples.uniqueness import Maker, guarded
from designer.text import quoted


def keep_apart(tables: list[tuple[SampleTable, list[FieldKey]]], *, strictly: bool) -> None:
    """Entities that share a collection skip the values of these id fields that another has.

    Unless `strictly`, one with too few values for that keeps its own.
    """
    kinds = {(t.fields[keys[0]].type, t.fields[keys[0]].max, len(keys)) for t, keys in tables}
    counting = kinds <= {("int", None, 1), ("long", None, 1)}
    if counting and not any(table.fields[keys[0]].enum for table, keys in tables):
        for turn, (table, [key]) in enumerate(tables):
            table.makers[key] = _in_turn(table.makers[key], turn, len(tables))
        return
    taken: set[str] = set()
    total = sum(table.count for table, _ in tables)
    for table, keys in tables:
        try:
            _skip_taken(table, keys, taken, total)
        except DesignError:
            if strictly:
                raise


def _in_turn(maker: Maker, turn: int, turns: int) -> Maker:
    offset = (turn + 1 - maker(0)) % turns
    return lambda row: maker(row * turns + offset)


def _skip_taken(table: SampleTable, keys: list[FieldKey], taken: set[str], total: int) -> None:
    makers = {key: table.makers[key] for key in keys if key in table.makers}
    if len(keys) == 1:
        capacity, nth = table.series(keys[0], total, whole=True)
        makers[keys[0]] = guarded(table, keys[0][0], capacity, nth)
    indexes: list[int] = []

    def index_of(row: int) -> int:
        while len(indexes) <= row:
            start = indexes[-1] + 1 if indexes else 0
            for index in range(start, start + len(taken) + 1):
                if (text := "|".join(str(maker(index)) for maker in makers.values())) not in taken:
                    break
            else:
                problem = "it has too few values to differ from the other ids in its collection."
                raise DesignError(problem, f"{table.place}, field {quoted(keys[0][0])}", "unique")
            taken.add(text)
            indexes.append(index)
        return indexes[row]

    def moved(maker: Maker) -> Maker:
        return lambda row: maker(index_of(row))

    if makers and table.count:
        index_of(table.count - 1)
        table.makers |= {key: moved(maker) for key, maker in makers.items()}
