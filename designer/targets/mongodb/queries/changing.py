"""The requests that change or remove stored objects in place, at any depth."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from designer.design.values import Path
from designer.exports.identifiers import Scope
from designer.exports.literals import string
from designer.layout.model import Place
from designer.layout.slots import Role, Slot
from designer.queries.source import call, mapping
from designer.targets.mongodb.queries.filters import Clause, Ids, document, folded, outer
from designer.targets.mongodb.queries.finding import Searches, top_filter
from designer.targets.mongodb.queries.rows import Rows, projection
from designer.targets.mongodb.queries.sharded import written
from designer.targets.mongodb.queries.source import (
    array,
    collection,
    dotted,
    is_plain,
    operator,
    strings,
)
from designer.text import plural


@dataclass
class Update:
    """Changes to one object, by paths inside it.

    Where a value in `sets` is None the property is removed, unless the path is in `kept`.
    `changes`: a dict of the caller's, from which `renamed` paths take the keys that it has.
    `elements`: conditions on the elements of the arrays that paths go through.
    """

    sets: dict[Path, str] = field(default_factory=dict)
    kept: set[Path] = field(default_factory=set)
    changes: str = ""
    renamed: dict[Path, str] = field(default_factory=dict)
    operators: dict[str, dict[Path, str]] = field(default_factory=dict)
    elements: dict[Path, Sequence[Clause]] = field(default_factory=dict)

    def set(self, slot: Slot, value: str) -> None:
        self.sets[slot.name,] = value
        if slot.required and slot.variant is None:
            self.kept.add((slot.name,))

    def take(self, slot: Slot, key: str) -> None:
        self.renamed[slot.name,] = key
        if slot.required and (slot.variant is None or slot.nullable):
            self.kept.add((slot.name,))

    def apply(self, name: str, slot: Slot, value: str) -> "Update":
        self.operators.setdefault(name, {})[slot.name,] = value
        return self

    def paths(self, place: Place) -> list[Path]:
        """All that it may change, from the top of the document."""
        groups = (self.sets, self.renamed, *self.operators.values())
        return [(*place.path, *path) for group in groups for path in group]

    def __bool__(self) -> bool:
        return bool(self.sets or self.renamed or self.operators)


class Changes:
    """Where a request has `loops`, it is made for each of their rounds, in one batch.

    A method with `result` gives the variable that holds the server's answer, if that is wanted.
    """

    def __init__(self, searches: Searches) -> None:
        self.searches, self.layout, self.body = searches, searches.layout, searches.body

    def _send(self, request: str, result: bool) -> str:
        name = self.body.name("result", "outcome") if result else ""
        self.body.write(request, name)
        return name

    def insert(self, place: Place, document: str, loops: Sequence[str]) -> None:
        if not loops:
            self.body.write(call(f"{collection(place)}.insert_one", document))
            return
        noun = place.node.entity or "pair"
        name = self.body.name(f"new {plural(noun)}", f"{noun} documents")
        self.body.let(name, f"[{document} {' '.join(loops)}]")
        with self.body.block(f"if len({name}) > 0"):
            self.body.write(call(f"{collection(place)}.insert_many", name))

    def modify(
        self,
        place: Place,
        clauses: Sequence[Clause],
        update: Update,
        *,
        one: bool = False,
        result: bool = False,
        upsert: bool = False,
        loops: Sequence[str] = (),
        lacking: str = "",
    ) -> str:
        """`lacking`: the message of the LookupError to raise if it finds no document."""
        one = one and not self.searches.is_repeated(place)
        source = written(
            self.layout, place, clauses, one=one, changed=update.paths(place), upsert=upsert
        )
        where, change, filters = self._arguments(place, clauses, update)
        if loops and source == collection(place):
            members = {"filter": where, "update": change, "arrayFilters": filters}
            members |= {"upsert": "True"} if upsert else {}
            each = f"[{mapping({k: v for k, v in members.items() if v})} {' '.join(loops)}]"
            problem = string(lacking) if lacking else "None"
            return self._send(call("_update_each", source, each, problem), result=False)
        method = f"{source}.update_{'one' if one else 'many'}"
        request = call(method, where, change, array_filters=filters or None, upsert=upsert or None)
        with self.body.block(*loops):
            name = self._send(request, result or bool(lacking))
            if lacking:
                self.body.leave_if(
                    f"{name}.matched_count == 0", f"raise LookupError({string(lacking)})"
                )
        return name

    def upsert(self, place: Place, clauses: Sequence[Clause], update: Update, document: str) -> str:
        """The request that changes a document or else stores this one, and tells which it did."""
        source = written(
            self.layout, place, clauses, one=True, changed=update.paths(place), upsert=True
        )
        where, change, _ = self._arguments(place, clauses, update)
        for slot in place.node.slots:
            dotted((slot.name,))
        return call("_upsert", source, where, change, document)

    def lock(self, place: Place, clauses: Sequence[Clause], *, result: bool = False) -> str:
        return self._send(call("_lock", collection(place), top_filter(place, clauses)), result)

    def delete_one(self, place: Place, clauses: Sequence[Clause]) -> Rows:
        """Deletes a document and gives it. The variable is None if there was none."""
        method = f"{written(self.layout, place, clauses, one=True)}.find_one_and_delete"
        rows, where = (
            self.searches.rows(place, one=True, role="deleted"),
            top_filter(place, clauses),
        )
        self.body.write(lambda: call(method, where, projection=projection(rows.needs)), rows.item)
        return rows

    def _arguments(
        self, place: Place, clauses: Sequence[Clause], update: Update
    ) -> tuple[str, str, str]:
        """The filter, the update and, if it has any, its array filters."""
        paths = [*update.sets, *update.renamed]
        odd = any(len(path) == 1 and not is_plain(path[0]) for path in paths)
        if odd and not (place.slots or update.operators or max(map(len, paths)) > 1):
            values = _values(update, {path: path[0] for path in paths})
            kept = strings(path[0] for path in paths if path in update.kept)
            return top_filter(place, clauses), call("_assign_by_name", values, kept), ""
        filters: list[str] = []
        names = Scope("camelCase")

        def position(noun: str, conditions: Sequence[Clause]) -> str:
            if not conditions:
                return "$[]"
            name = names.new(noun if noun.isascii() and noun.isalpha() else "item").replace("_", "")
            prefixed = [c.under(name) for c in conditions]
            filters.append(document(prefixed, top=False))
            return f"$[{name}]"

        prefix: list[str] = []
        for depth, slot in enumerate(place.slots, 1):
            prefix.append(dotted((slot.name,)))
            if slot.many and slot.node is not None:
                prefix.append(position(slot.node.entity, folded(place, clauses, depth)))
        positions = {path: position("element", found) for path, found in update.elements.items()}

        def stored(path: Path) -> str:
            parts = list(prefix)
            for end, name in enumerate(path, 1):
                parts.append(dotted((name,)))
                parts += [positions[path[:end]]] if path[:end] in positions else []
            return ".".join(parts)

        members = {
            name: mapping({stored(path): value for path, value in changes.items()})
            for name, changes in update.operators.items()
        }
        values = _values(update, {path: stored(path) for path in paths})
        if update.renamed or not update.kept.issuperset(paths):
            kept_paths = [stored(path) for path in paths if path in update.kept]
            change = call("_assign", values, *([strings(kept_paths)] if kept_paths else []))
            change = f"{{**{change}, {mapping(members)[1:]}" if members else change
        else:
            change = mapping(({"$set": values} if paths else {}) | members)
        listed = array(filters) if filters else ""
        if listed and update.renamed:
            # MongoDB refuses a filter that no path uses.
            is_used = call("_has_any", update.changes, strings(update.renamed.values()))
            listed = f"{listed} if {is_used} else []"
        return top_filter(place, clauses), change, listed

    def erase(
        self,
        place: Place,
        clauses: Sequence[Clause],
        *,
        one: bool = False,
        counts: bool = False,
        result: bool = False,
        loops: Sequence[str] = (),
    ) -> str:
        """Removes documents, or objects from what holds them. `counts`: lowers its count by one."""
        if not place.slots:
            source = written(self.layout, place, clauses, one=one)
            method = f"{source}.delete_{'one' if one else 'many'}"
            return self._send(call(method, top_filter(place, clauses)), result)
        slot, holder, update = place.slots[-1], outer(place), Update()
        own = [clause for clause in clauses if not clause.up]
        if slot.many:
            update.apply("$pull", slot, document(own, top=False))
        else:
            update.apply("$unset", slot, '""')
        if counts and slot.hop and (counter := holder.node.across(slot.hop, Role.COUNT)):
            update.apply("$inc", counter, "-1")
        around = folded(place, clauses, len(holder.slots))
        around += [clause._replace(up=clause.up - 1) for clause in clauses if clause.up > 1]
        only = one and not self.searches.is_repeated(place)
        return self.modify(holder, around, update, one=only, result=result, loops=loops)

    def tidy_buckets(self, rows: Rows, *, emptied: bool) -> None:
        """Makes the count and the times of these records' buckets true again."""
        buckets = rows.up()
        place, items = buckets.place, "$" + dotted((rows.place.slots[-1].name,))
        summaries = {Role.BUCKET_FIRST: "$min", Role.BUCKET_LAST: "$max"}
        figures = {}
        for slot in place.node.slots:
            if slot.role is Role.BUCKET_COUNT:
                figures[slot.name] = operator("$size", string(items))
                empty = Clause((slot.name,), "0")
            elif slot.role in summaries:
                time = rows.node.holding(slot.source)
                times = string(f"{items}.{dotted((time.name if time else slot.source,))}")
                found = array([operator(summaries[slot.role], times), string(f"${slot.name}")])
                figures[slot.name] = operator("$ifNull", found)
        these = Clause(("_id",), Ids(buckets.values("_id", helper="_ids")).test)
        pipeline = array([operator("$set", mapping(figures))])
        source = written(self.layout, place, [these], one=False, changed=[(n,) for n in figures])
        self.body.write(call(f"{source}.update_many", document([these]), pipeline))
        if emptied:
            self.erase(place, [these, empty])


def _values(update: Update, stored: dict[Path, str]) -> str:
    if update.renamed:
        names = mapping({key: string(stored[path]) for path, key in update.renamed.items()})
        same = all(stored[path] == key for path, key in update.renamed.items())
        if same:
            return call("_only", update.changes, strings(update.renamed.values()))
        return call("_renamed", update.changes, names)
    return mapping({stored[path]: value for path, value in update.sets.items()})
