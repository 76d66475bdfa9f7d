"""Conditions on stored objects at any depth, and the filter documents that they become."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from designer.design.fields import Field, follow
from designer.design.graph import Graph, Hop
from designer.design.operations import SEARCHES
from designer.design.values import Path
from designer.exports.literals import string
from designer.layout.model import Place
from designer.layout.slots import Node, Role, Slot
from designer.queries.signatures import Test
from designer.queries.source import Unsupported, call, mapping
from designer.targets.mongodb.queries.source import array, dotted, is_plain, operator

_HELPERS = {"eq": "_equal", "in": "_among", "range": "_between"}
_TEXT = ("$text",)


class Clause(NamedTuple):
    """The value at `path` passes `test`; or, with `inner`, one element there passes all of those.

    `up`: it is about the object that many levels further out. `exact`: the test names the values
    that pass. `ids`: it is a test of the object's own id.
    """

    path: Path
    test: str = ""
    inner: tuple["Clause", ...] = ()
    up: int = 0
    exact: bool = True
    ids: "Ids | None" = None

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


def inside(name: str, clauses: Sequence[Clause], *, many: bool) -> list[Clause]:
    """The same conditions, seen from the object that holds theirs under `name`."""
    if not clauses:
        return [Clause((name,), operator("$type", '"object"'))]
    if many and (len(clauses) > 1 or not clauses[0].exact):
        return [Clause((name,), inner=tuple(clauses))]
    return [clause._replace(path=(name, *clause.path), ids=None) for clause in clauses]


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
    """Tests of a record's own fields. Those on one array apply to the same element."""
    clauses = []
    by_slot: dict[Slot, list[Test]] = defaultdict(list)
    for test in tests:
        if test.op in SEARCHES:
            clauses += _searching(node, test)
        elif not test.path and test.op in ("eq", "in"):
            clauses.append(by_id(node, Ids(test.parameters[0], test.op == "eq", given=True)))
        else:
            slot = node.holding(test.path[0]) if test.path else None
            by_slot[slot or identity(node)].append(test)
    for slot, group in by_slot.items():
        clauses += on_value(graph, slot.name, slot.field, group, 1)
    return clauses


def on_value(
    graph: Graph, name: str, field: Field | None, tests: Sequence[Test], depth: int
) -> list[Clause]:
    """Tests whose paths all reach this field after `depth` names."""
    many = field is not None and "array" in follow([field], (field.name,), graph.shapes)[0].types
    return inside(name, in_value(graph, field, tests, depth), many=many)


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
            passes = call(_HELPERS[test.op], *test.parameters)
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
        elif clause.inner:
            members.append((dotted(clause.path), _element_test(clause.inner)))
        elif top and len(clause.path) == 1 and not is_plain(clause.path[0]):
            members.append(("$expr", call("_passes", string(clause.path[0]), clause.test)))
        else:
            members.append((dotted(clause.path), clause.test))
    if len(dict(members)) == len(members):
        return mapping(dict(members))
    return operator("$and", array(operator(*member) for member in members))


def _element_test(clauses: Sequence[Clause]) -> str:
    if all(clause.path for clause in clauses):
        return operator("$elemMatch", document(clauses, top=False))
    operators = [clause.test.partition("(")[0] for clause in clauses]
    if any(clause.path for clause in clauses) or len(set(operators)) < len(operators):
        raise Unsupported("Its conditions test one element of a list twice in the same way.")
    merged = "{" + ", ".join(f"**{clause.test}" for clause in clauses) + "}"
    return operator("$elemMatch", clauses[0].test if len(clauses) == 1 else merged)
