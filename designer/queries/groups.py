"""The keys and the order of the rows that an aggregate gives."""

from typing import NamedTuple

from designer.design.graph import Hop
from designer.design.operations import Grouping, Operation, Total
from designer.design.totals import sorted_by
from designer.design.values import Path
from designer.layout.names import unused
from designer.queries.terms import Terms


class GroupKey(NamedTuple):
    """What a group's records share: a field, the start of its period, or the id across `hop`."""

    name: str
    path: Path
    unit: str | None
    hop: Hop | None


class Groups(NamedTuple):
    """A dict for each group, of `keys` and `totals`; without `keys`, one for all the records.

    `sort`: names in those dicts, each with whether it is descending.
    """

    keys: tuple[GroupKey, ...]
    totals: tuple[Total, ...]
    sort: tuple[tuple[str, bool], ...]
    limit: int | None


def groups_of(terms: Terms, operation: Operation) -> Groups:
    names: dict[Total | Grouping | None, str] = {total: total.name for total in operation.totals}
    taken = {*names.values(), *(".".join(group.path) for group in operation.group_by)}
    keys = []
    for group in operation.group_by:
        hop = terms.graph.hop_of(operation.entity or "", group) if group.relationship else None
        names[group] = unused(terms.ids(hop), taken) if hop else ".".join(group.path)
        keys.append(GroupKey(names[group], group.path, group.unit, hop))
    if not keys:
        return Groups((), operation.totals, (), None)
    sort: dict[str, bool] = {}
    for key in operation.sort:
        sort.setdefault(names[sorted_by(operation, key)], key.descending)
    return Groups(tuple(keys), operation.totals, tuple(sort.items()), operation.limit)
