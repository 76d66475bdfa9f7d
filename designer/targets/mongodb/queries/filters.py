"""Conditions on stored objects at any depth, and the filter documents that they become."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from designer.design.conditions import element_of
from designer.design.fields import UNTYPED, Field, follow, resolve
from designer.design.graph import Graph, Hop
from designer.design.operations import SEARCHES
from designer.design.values import Path
from designer.exports.literals import string
from designer.layout.model import Place
from designer.layout.slots import Node, Role, Slot
from designer.queries.signatures import Test
from designer.queries.source import Unsupported, call, mapping
from designer.targets.mongodb.queries.source import array, dotted, is_plain, literal, operator
from designer.targets.mongodb.values import stored_scalar

_HELPERS = {"eq": "_equal", "in": "_among", "range": "_between", "prefix": "_starting"}
# Without $exists, no partial index would be used, nor one on an array.
_IS_PRESENT = '{"$exists": True, "$ne": None}'
IS_ARRAY = operator("$type", '"array"')
_TEXT = ("$text",)


class Clause(NamedTuple):
    """The value at `path` passes `test`; or, with `inner`, one element there passes all of those.

    `up`: it is about the object that many levels further out. `exact`: the test names the values
    that pass. `ids`: it is a test of the object's own id. With `options` and no path: the object
    passes all the clauses of one of them or, if `negative`, of none. A `negative` clause also
    passes where there is no object.
    """

    path: Path
    test: str = ""
    inner: tuple["Clause", ...] = ()
    up: int = 0
    exact: bool = True
    ids: "Ids | None" = None
    options: tuple[tuple["Clause", ...], ...] = ()
    negative: bool = False

    def under(self, *names: str) -> "Clause":
        """The same, seen from further out."""
        if not self.options:
            return self._replace(path=(*names, *self.path), ids=None)
        moved = (tuple(clause.under(*names) for clause in option) for option in self.options)
        return self._replace(options=tuple(moved))

    @property
    def passes_absence(self) -> bool:
        """Whether an object that is not there would pass."""
        return self.negative or any(all(c.passes_absence for c in one) for one in self.options)

    @property
    def is_equality(self) -> bool:
        return self.test.startswith(("_equal(", '{"$eq"', '"'))


class Ids(NamedTuple):
    """Source text for one id or a list of them. `given`: by the caller, so not to be trusted."""

    text: str
    one: bool = False
    given: bool = False
    excluded: bool = False

    @property
    def others(self) -> "Ids":
        """Every id but this one."""
        return Ids(self.text, excluded=True)

    @property
    def test(self) -> str:
        if self.excluded:
            return operator("$ne", self.text)
        if self.given:
            return call("_equal" if self.one else "_among", self.text)
        return operator("$eq" if self.one else "$in", self.text)

    @property
    def several(self) -> str:
        return f"[{self.text}]" if self.one else self.text


def identity(node: Node) -> Slot:
    if node.identity is None:
        raise Unsupported(f"An embedded {node.entity} has no id to find it by. Give it a key.")
    return node.identity


def by_id(node: Node, ids: Ids, up: int = 0) -> Clause:
    return Clause(
        (identity(node).name,), ids.test, up=up, exact=not ids.excluded, ids=None if up else ids
    )


def known_ids(clauses: Sequence[Clause]) -> Ids | None:
    """The ids, when the clauses say nothing else."""
    return clauses[0].ids if len(clauses) == 1 else None


def id_path(node: Node, hop: Hop) -> Path | None:
    """Where the node holds the id or ids across a hop."""
    slot = node.across(hop, Role.REFERENCE, Role.EMBEDDED)
    if slot is None:
        return None
    return (slot.name, identity(slot.node).name) if slot.node else (slot.name,)


def is_bucketed(place: Place) -> bool:
    return bool(place.slots) and place.slots[-1].role is Role.BUCKET


def outer(place: Place) -> Place:
    """The place of the object around this one."""
    slots = place.slots[:-1]
    return place._replace(slots=slots, node=(slots[-1].node if slots else None) or place.root)


def within(place: Place, slot: Slot) -> Place:
    """The place of the objects in one of its slots."""
    assert slot.node is not None
    return place._replace(slots=(*place.slots, slot), node=slot.node)


def link_to(place: Place, hop: Hop, ids: Ids) -> Clause | None:
    """That the record is linked to one of those across the hop, if it or its bucket can tell."""
    if path := id_path(place.node, hop):
        return Clause(path, ids.test)
    if is_bucketed(place) and (path := id_path(outer(place).node, hop)):
        return Clause(path, ids.test, up=1)
    return None


def shifted(clauses: Iterable[Clause], levels: int) -> list[Clause]:
    return [clause._replace(up=clause.up + levels, ids=None) for clause in clauses]


def either(options: Iterable[Sequence[Clause]], *, negative: bool = False) -> Clause:
    flat: list[tuple[Clause, ...]] = []
    for first, *rest in options:
        is_choice = first.options and not (first.negative or rest)
        flat += first.options if is_choice else [(first, *rest)]
    return Clause((), exact=False, options=tuple(flat), negative=negative)


def inside(name: str, clauses: Sequence[Clause], *, many: bool) -> list[Clause]:
    """The same conditions, seen from the object that holds theirs under `name`."""
    is_there = Clause((name,), operator("$type", '"object"'))
    if not clauses:
        return [is_there]
    first, *rest = clauses
    if many and first.options and not (rest or first.negative):
        # Each option can then use an index of its own.
        return [either(inside(name, option, many=True) for option in first.options)]
    if many and (rest or not first.exact):
        return [Clause((name,), inner=tuple(clauses))]
    moved = [clause.under(name) for clause in clauses]
    return [*moved, is_there] if all(clause.passes_absence for clause in clauses) else moved


def operands(test: Test) -> list[str]:
    """Source text for what a test compares with."""
    return [*test.parameters, *map(_fixed, test.fixed)]


def _fixed(value: object) -> str:
    if isinstance(value, tuple):
        return array(map(_fixed, value))
    return repr(value) if isinstance(value, float) else literal(stored_scalar(value, UNTYPED))


def searched_path(node: Node, test: Test) -> Path:
    slot = node.holding(test.path[0])
    assert slot is not None
    return slot.name, *test.path[1:]


def _searching(node: Node, test: Test) -> list[Clause]:
    """`similar` has none, as it is a stage of its own."""
    path = searched_path(node, test)
    if test.op == "text":
        # The index finds any of the words in any of its fields, so a pattern sees to the rest.
        return [
            Clause(_TEXT, call("_any_word", *test.parameters), exact=False),
            Clause(path, call("_every_word", *test.parameters), exact=False),
        ]
    return [Clause(path, call("_near", *test.parameters), exact=False)] if test.op == "near" else []


def on_fields(graph: Graph, node: Node, tests: Sequence[Test]) -> list[Clause]:
    """Tests of a record's own fields. The positive ones on one array apply to the same element."""
    clauses = []
    by_slot: dict[Slot, list[Test]] = defaultdict(list)
    for test in tests:
        if test.op in SEARCHES:
            clauses += _searching(node, test)
            continue
        if not test.path and test.op in ("eq", "in"):
            clauses.append(by_id(node, Ids(operands(test)[0], test.op == "eq", given=True)))
            continue
        slot = (node.holding(test.path[0]) if test.path else None) or identity(node)
        if test.is_negative:
            clauses += _lacking(graph, slot, test)
        else:
            by_slot[slot].append(test)
    for slot, group in by_slot.items():
        clauses += on_value(graph, slot.name, slot.field, group, 1)
    return clauses


def _lacking(graph: Graph, slot: Slot, test: Test) -> list[Clause]:
    """That the record has no value which passes the test's opposite."""
    path, is_ne = (slot.name, *test.path[1:]), test.op == "ne"
    opposite = test._replace(op="eq") if is_ne else test._replace(fixed=(True,))
    none = either([on_value(graph, slot.name, slot.field, [opposite], 1)], negative=True)
    if not all(map(is_plain, path)):
        return [none]
    if is_ne:
        return [Clause(path, call("_unequal", *operands(test)), exact=False, negative=True)]
    field = slot.field or UNTYPED
    *above, last = follow([field], (field.name, *path[1:]), graph.shapes)
    if any("array" in one.types for one in above):
        return [none]
    is_null = Clause(path, "None", exact=False, negative=True)
    return [is_null, none] if _may_list_nulls(graph, last) else [is_null]


def _may_list_nulls(graph: Graph, field: Field | None) -> bool:
    """MongoDB takes an array with a null in it for null."""
    item = element_of(field or UNTYPED, graph.shapes)
    is_array = field is not None and "array" in resolve(field, graph.shapes).types
    return "any" in item.types or (is_array and item.nullable)


def on_value(
    graph: Graph, name: str, field: Field | None, tests: Sequence[Test], depth: int
) -> list[Clause]:
    """Tests whose paths all reach this field after `depth` names."""
    many = field is not None and "array" in resolve(field, graph.shapes).types
    # Existing is said of an array itself, not of its elements.
    others = [test for test in tests if test.op != "exists" or len(test.path) > depth]
    clauses = inside(name, in_value(graph, field, others, depth), many=many) if others else []
    if len(others) < len(tests):
        present = Clause((name,), _IS_PRESENT, exact=False)
        if is_plain(name) and _may_list_nulls(graph, field):
            present = either([[present], [Clause((name,), IS_ARRAY, exact=False)]])
        clauses.append(present)
    return clauses


def in_value(graph: Graph, field: Field | None, tests: Sequence[Test], depth: int) -> list[Clause]:
    """The same, seen from the field's value or from one of its elements."""
    clauses = []
    deeper: dict[str, list[Test]] = defaultdict(list)
    for test in tests:
        if len(test.path) > depth:
            deeper[test.path[depth]].append(test)
        elif test.op not in _HELPERS:
            raise Unsupported(f"MongoDB has no filter for “{test.op}” here.")
        else:
            passes = call(_HELPERS[test.op], *operands(test))
            clauses.append(Clause((), passes, exact=test.op in ("eq", "in")))
    for name, group in deeper.items():
        chain = follow([field], (field.name, name), graph.shapes) if field else []
        clauses += on_value(graph, name, chain[1] if len(chain) > 1 else None, group, depth + 1)
    return clauses


def folded(place: Place, clauses: Sequence[Clause], depth: int = 0) -> list[Clause]:
    """What the object `depth` slots below the top must satisfy to hold one that passes."""
    found: list[Clause] = []
    for level in range(len(place.slots), depth - 1, -1):
        if level < len(place.slots):
            found = inside(place.slots[level].name, found, many=place.slots[level].many)
        found = [c._replace(up=0) for c in clauses if c.up == len(place.slots) - level] + found
    return found


def of_its_kind(place: Place) -> list[Clause]:
    """Tells a document from the other kinds in a shared collection."""
    slot = place.root.with_role(Role.TYPE)
    if slot is None or len(place.collection.roots) == 1:
        return []
    return [Clause((slot.name,), string(slot.value), up=len(place.slots))]


def document(clauses: Sequence[Clause], *, top: bool = True) -> str:
    """The filter. At the `top` of a document, `$expr` reaches names that a path cannot."""
    members: list[tuple[str, str]] = []
    for clause in clauses:
        if clause.path is _TEXT:
            members.append(("$text", clause.test))
        elif clause.options:
            options = array(document(option, top=top) for option in clause.options)
            members.append(("$nor" if clause.negative else "$or", options))
        elif clause.inner:
            members.append((dotted(clause.path), _element_test(clause.inner)))
        elif top and len(clause.path) == 1 and not is_plain(clause.path[0]):
            members.append(("$expr", _by_name(clause.path[0], clause.test)))
        else:
            members.append((dotted(clause.path), clause.test))
    if len(dict(members)) == len(members):
        return mapping(dict(members))
    return operator("$and", array(operator(*member) for member in members))


def _by_name(name: str, test: str) -> str:
    if test != _IS_PRESENT:
        return call("_passes", string(name), test)
    # In an expression, only what is missing sorts before null.
    return operator(
        "$gt", array([operator("$getField", operator("$literal", string(name))), "None"])
    )


def _element_test(clauses: Sequence[Clause]) -> str:
    if all(clause.path or clause.options for clause in clauses):
        return operator("$elemMatch", document(clauses, top=False))
    operators = [
        clause.test.partition("(")[0].replace("_starting", "_between") for clause in clauses
    ]
    if any(clause.path for clause in clauses) or len(set(operators)) < len(operators):
        raise Unsupported("Its conditions test one element of a list twice in the same way.")
    merged = "{" + ", ".join(f"**{clause.test}" for clause in clauses) + "}"
    return operator("$elemMatch", clauses[0].test if len(clauses) == 1 else merged)
