"""Each operation as a function: its name, its parameters and the shape of its answer.

docs/queries.md says what each kind of operation means; tests/queries/reference.py does it.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

from designer.design.assigning import assigned
from designer.design.conditions import compared_field
from designer.design.graph import Graph, Hop
from designer.design.operations import Condition, Include, Operation, Ordering
from designer.design.pins import ID_SIDES, pinned_copies
from designer.design.searches import search_in
from designer.design.upserts import halves
from designer.design.values import Operator, Path, as_path
from designer.exports.identifiers import Scope, identifier
from designer.layout.names import unused
from designer.layout.selectivity import finds_one
from designer.programs.building import RESERVED
from designer.queries.groups import Groups, groups_of
from designer.queries.terms import Terms
from designer.queries.values import operands
from designer.text import plural_in_names

# A function must also leave alone what the helpers import, and the rest of a shell's globals.
_GLOBALS = frozenset(
    {"re", "datetime", "partial", "wraps", "map", "filter", "repr", "type", "abs", "object"}
    | {"console", "process", "require", "module", "printjson", "json_util", "chr", "ord"}
    | {"suppress", "urlsafe_b64decode", "urlsafe_b64encode"}
)


class Test(NamedTuple):
    """A `where` item with its parameters.

    On a field (`path`; empty for the id): one value for `eq`, a list for `in`, and for `range` a
    lower bound that is included and an upper one that is not, either of which may be None.
    `text` takes words, `similar` a vector, and `near` a point and a distance that may be None.
    On a `hop`: some record across it passes all of `nested`; "belonging to one" tests its id.
    With `op` "any": one of `nested` passes. `fixed` holds the design's values in place of the
    parameters, and for `exists` whether the field must be there.
    """

    entity: str
    path: Path = ()
    op: Operator | Literal["any"] = "eq"
    parameters: tuple[str, ...] = ()
    hop: Hop | None = None
    nested: tuple["Test", ...] = ()
    fixed: tuple[Any, ...] = ()

    @property
    def is_negative(self) -> bool:
        """Whether a record passes by having no value that passes the opposite test."""
        return self.op == "ne" or (self.op == "exists" and not self.fixed[0])


class SortKey(NamedTuple):
    """By a field (`path`), a field of the link, how many are across `hop`, or else by the id."""

    path: Path
    descending: bool
    hop: Hop | None = None
    of_link: bool = False


@dataclass(frozen=True, eq=False)
class Answer:
    """One level of a read's answer: a dict for each record, in which an absent field is None.

    `id`: the key of its id, if it is given. `fields`: whole top-level fields, under their own
    names. `link_fields`: {key: field of the link that led here}. Those in `related` stand under
    their `key`: as a number if `include.count`, a list if `hop.many`, else one dict or None.
    Each of `totalled` adds the names of its `include.totals`; its answer is what they are made of.
    """

    entity: str
    id: str | None
    fields: tuple[str, ...]
    link_fields: dict[str, str]
    sort: tuple[SortKey, ...]
    limit: int | None
    related: tuple["Related", ...]
    totalled: tuple["Related", ...] = ()


class Related(NamedTuple):
    key: str
    hop: Hop
    include: Include
    answer: Answer


class Linked(NamedTuple):
    """Existing records that a new one is linked to, under `key`: a list if `hop.many`.

    Each is an id or, if the relationship has fields, a dict of "id" and `link_fields`' keys.
    """

    key: str
    hop: Hop
    link_fields: dict[str, str]


@dataclass(frozen=True, eq=False)
class NewRecord:
    """What an insert takes: one dict of `fields`, `linked` and `children`.

    `id`: the key of its id, which the caller may leave out when it is generated; None when its
    key fields give it. A child created along (across `hop`, under `key`; a list if `hop.many`)
    also holds its `link_fields`.
    """

    entity: str
    id: str | None
    fields: tuple[str, ...]
    linked: tuple[Linked, ...]
    children: tuple["NewRecord", ...]
    key: str
    hop: Hop | None
    link_fields: dict[str, str]


@dataclass(frozen=True, eq=False)
class Assignment:
    """What an update sets. None clears a field.

    With `fields` in the design, `values` gives each path's parameter. Without, parameter `changes`
    is a dict of any of `fields`, and the others stay. `along` are the changes to all the records
    across each one's `hop`, where `link_values` set fields of the links.
    """

    entity: str
    values: dict[Path, str]
    changes: str | None
    fields: tuple[str, ...]
    along: tuple["Assignment", ...]
    hop: Hop | None
    link_values: dict[str, str]
    # Those of the `values` that are amounts to add.
    increments: frozenset[Path] = frozenset()


@dataclass(frozen=True, eq=False)
class Signature:
    """`name(db, *parameters)`, in snake case. The last `optional` parameters default to None.

    read: `tests`, `answer` → a list, or if `single` one dict or None.
    aggregate: `tests`, `groups` → a list. `answer` is what it needs of each record.
    insert: `record`, its only parameter → the new id.
    update: `tests`, `change` → whether it found any record.
    delete: `tests`, and `along`, the paths of hops to children that go too → the same.
    link: parent's id, child's id, `link_values` ({field: parameter}) → whether anything changed.
    unlink: parent's id, child's id → the same. `hop` leads to the children.
    """

    operation: Operation
    name: str
    parameters: tuple[str, ...] = ()
    optional: int = 0
    tests: tuple[Test, ...] = ()
    single: bool = False
    answer: Answer | None = None
    groups: Groups | None = None
    record: NewRecord | None = None
    change: Assignment | None = None
    along: tuple[tuple[Hop, ...], ...] = ()
    hop: Hop | None = None
    link_values: tuple[tuple[str, str], ...] = ()
    # Of a paged read, the cursor's parameter. It then gives {"items": a list, "next": a cursor}.
    after: str = ""
    # An upsert takes what its update does, and gives whether it created the record.
    halves: "Upsert | None" = None


class Upsert(NamedTuple):
    update: Signature
    insert: Signature


def signatures(graph: Graph) -> dict[str, Signature]:
    """By the operation's name."""
    terms, functions = Terms(graph), Scope("snake_case", RESERVED | _GLOBALS)
    return {
        operation.name: _Signing(terms).sign(
            operation, functions.new(re.sub("['’]", "", operation.name))
        )
        for operation in graph.design.operations
    }


def signature_of(terms: Terms, operation: Operation) -> Signature:
    """For a target that generates no functions, so it has no name."""
    return _Signing(terms).sign(operation, "")


def sort_keys(
    terms: Terms, entity: str, sort: Sequence[Ordering], via: Hop | None
) -> tuple[SortKey, ...]:
    graph, keys = terms.graph, []
    for key in sort:
        if key.relationship is not None:
            keys.append(SortKey((), key.descending, graph.hop_of(entity, key)))
        elif graph.is_identity(entity, key.path):
            keys.append(SortKey((), key.descending))
        else:
            keys.append(SortKey(key.path, key.descending, None, terms.is_link_field(via, key.path)))
    return tuple({key._replace(descending=False): key for key in reversed(keys)}.values())[::-1]


def snapshots(graph: Graph, hop: Hop) -> frozenset[str]:
    """The fields across `hop` that a `with` item answers as they were when the link was made."""
    link = hop.relationship
    if link.parent == link.child and hop.toward not in ID_SIDES[link.strategy or "parent_ref"]:
        return frozenset()
    frozen = pinned_copies(graph, link, link.snapshots)
    return frozenset(field for entity, field in frozen if entity == hop.other)


class _Signing:
    def __init__(self, terms: Terms) -> None:
        self.terms = terms
        self.graph = terms.graph
        self.scope = Scope("snake_case", RESERVED)
        self.parameters: list[str] = []

    def _parameter(self, name: str) -> str:
        self.parameters.append(self.scope.new(name))
        return self.parameters[-1]

    def sign(self, operation: Operation, name: str) -> Signature:
        signature = Signature(operation, name)
        entity = operation.entity
        if operation.kind == "upsert":
            update, insert = (_Signing(self.terms).sign(half, name) for half in halves(operation))
            return replace(update, operation=operation, halves=Upsert(update, insert))
        if entity is None:
            signature = self._relink(signature)
        elif operation.kind == "insert":
            self._parameter(entity)
            record = self._record(entity, operation.with_, ())
            signature = replace(signature, record=record)
        else:
            tests = self._tests(entity, operation.conditions, "")
            single = finds_one(self.graph, entity, operation.conditions)
            single = single and not search_in(operation.where)
            signature = replace(signature, tests=tests, single=single)
            for distance in (test.parameters[1] for test in tests if test.op == "near"):
                self.parameters.sort(key=distance.__eq__)
                signature = replace(signature, optional=1)
            if operation.kind == "read":
                signature = replace(signature, answer=self._answer(entity, operation, None))
                if operation.paged:
                    after, optional = self._parameter("after"), signature.optional + 1
                    signature = replace(signature, after=after, optional=optional, single=False)
            elif operation.kind == "aggregate":
                signature = self._aggregate(entity, signature)
            elif operation.kind == "update":
                signature = replace(signature, change=self._change(entity, operation, None))
            else:
                signature = replace(signature, along=tuple(self._along(entity, operation.with_)))
        return replace(signature, parameters=tuple(self.parameters))

    def _aggregate(self, entity: str, signature: Signature) -> Signature:
        groups = groups_of(self.terms, signature.operation)
        paths = [*(key.path for key in groups.keys), *(total.path for total in groups.totals)]
        fields = tuple(dict.fromkeys(path[0] for path in paths if path))
        answer = Answer(entity, None, fields, {}, (), None, ())
        return replace(signature, single=False, answer=answer, groups=groups)

    def _relink(self, signature: Signature) -> Signature:
        hop = self.graph.hop(signature.operation.relationship or "", "children")
        for end in (hop.source, hop.other) if hop.source != hop.other else ("parent", "child"):
            self._parameter(f"{end} id")
        fields = hop.relationship.fields if signature.operation.kind == "link" else ()
        ordered = sorted(fields, key=lambda field: not field.required)
        values = tuple((field.name, self._parameter(field.name)) for field in ordered)
        optional = sum(not field.required for field in fields)
        return replace(signature, hop=hop, link_values=values, optional=optional)

    def _tests(self, entity: str, conditions: Sequence[Condition], prefix: str) -> tuple[Test, ...]:
        tests = []
        for condition in conditions:
            if condition.any:
                options = self._tests(entity, condition.any, prefix)
                tests.append(Test(entity, op="any", nested=options))
                continue
            if condition.relationship is not None:
                hop = self.graph.hop_of(entity, condition)
                inner = condition.where or (Condition(field="id"),)
                stem = " ".join(self.terms.stem(hop))
                tests.append(Test(entity, hop=hop, nested=self._tests(hop.other, inner, stem)))
                continue
            label = f"{prefix} {' '.join(condition.path)}"
            if condition.path in (("id",), ("_id",)):
                label = f"{prefix or entity} id"
            labels = {
                "eq": [label],
                "ne": [f"excluded {label}"],
                "prefix": [f"{label} prefix"],
                "in": [plural_in_names(label)],
                "range": [f"{label} from", f"{label} before"],
                "text": ["words"],
                "near": [label, "max metres"],
                "similar": [label],
            }
            path = () if self.graph.is_identity(entity, condition.path) else condition.path
            field = compared_field(self.graph, entity, condition.path)
            fixed = operands(condition.op, condition.value, field)
            parameters = () if fixed else tuple(map(self._parameter, labels[condition.op]))
            tests.append(Test(entity, path, condition.op, parameters, fixed=fixed))
        return tuple(tests)

    def _link_fields(self, hop: Hop | None, wanted: Iterable[str] | None = None) -> dict[str, str]:
        if hop is None:
            return {}
        names = [field.name for field in hop.relationship.fields] if wanted is None else wanted
        return {self.terms.link_field(hop, name): name for name in names}

    def _answer(self, entity: str, read: Operation | Include, via: Hop | None) -> Answer:
        terms, paths = self.terms, [as_path(field) for field in read.fields]
        of_link = [path[0] for path in paths if terms.is_link_field(via, path)]
        own = [field.name for field in terms.fields(entity)]
        if paths:
            named = (path[0] for path in paths if path != ("id",))
            own = [name for name in dict.fromkeys(named) if name in own]
        link_fields = self._link_fields(via, of_link if paths else None)
        taken = {terms.id(entity), *own, *link_fields}
        taken |= {total.name for include in read.with_ for total in include.totals}
        related, totalled = [], []
        for include in read.with_:
            hop = self.graph.hop_of(entity, include)
            if include.totals:
                operands = self._answer(hop.other, include.operands, hop)
                totalled.append(Related(include.totals[0].name, hop, include, operands))
                if not include.count:
                    continue
            key = unused(terms.count(hop) if include.count else terms.related(hop), taken)
            related.append(Related(key, hop, include, self._answer(hop.other, include, hop)))
        return Answer(
            entity,
            terms.id(entity) if terms.has_id(entity) else None,
            tuple(own),
            link_fields,
            sort_keys(terms, entity, read.sort, via),
            read.limit,
            tuple(related),
            tuple(totalled),
        )

    def _record(self, entity: str, along: tuple[Include, ...], above: tuple[Hop, ...]) -> NewRecord:
        graph, terms, via = self.graph, self.terms, above[-1] if above else None
        linked, children = [], []
        for hop, nested in graph.inserted_along(entity, along, above):
            if graph.is_owned(hop):
                children.append(self._record(hop.other, nested, (*above, hop)))
            else:
                fields = self._link_fields(hop)
                linked.append(Linked(terms.related(hop) if fields else terms.ids(hop), hop, fields))
        fields_of_own = tuple(field.name for field in terms.fields(entity))
        keyed = any(field.name in fields_of_own for field in graph.identity(entity))
        return NewRecord(
            entity,
            None if keyed else terms.id(entity),
            fields_of_own,
            tuple(linked),
            tuple(children),
            terms.related(via) if via else "",
            via,
            self._link_fields(via),
        )

    def _change(self, entity: str, write: Operation | Include, via: Hop | None) -> Assignment:
        graph, terms = self.graph, self.terms
        prefix = " ".join(terms.stem(via)) if via else ""
        paths, fields, of_link = assigned(graph, entity, write, via)
        values, link_values = {}, {}
        for path in dict.fromkeys(map(as_path, write.fields)):
            label = f"{prefix} {' '.join(path)}"
            if identifier(label, "snake_case") in self.parameters:
                label = f"new {label}"
            if path in paths:
                values[path] = self._parameter(label)
            elif path[0] in of_link and path[0] not in link_values:
                link_values[path[0]] = self._parameter(label)
        raised = dict.fromkeys(map(as_path, getattr(write, "increments", ())))
        values |= {path: self._parameter(f"{' '.join(path)} by") for path in raised}
        changes = None if write.fields or raised else self._parameter(f"{prefix} changes")
        hops = [(graph.hop_of(entity, include), include) for include in write.with_]
        along = tuple(self._change(hop.other, include, hop) for hop, include in hops)
        return Assignment(
            entity, values, changes, fields, along, via, link_values, frozenset(raised)
        )

    def _along(self, entity: str, includes: Sequence[Include]) -> Iterable[tuple[Hop, ...]]:
        """The deepest first, which is the order to delete them in."""
        for include in includes:
            hop = self.graph.hop_of(entity, include)
            if self.graph.is_owned(hop):
                yield from ((hop, *rest) for rest in self._along(hop.other, include.with_))
                yield (hop,)
