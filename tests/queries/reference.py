"""What every operation means, on plain records and links, with no idea of documents.

`script(design, seed)` makes a data set and a sequence of calls with what each must give.
`mismatch(expected, answer, wire)` accepts any answer that ties and unsorted limits allow.
"""

from copy import deepcopy
from dataclasses import dataclass
from typing import Any, NamedTuple

from designer.design.graph import Graph
from designer.design.operations import SEARCHES
from designer.queries.arguments import Arguments, Call, Value
from designer.queries.defaults import defaults
from designer.queries.signatures import signatures, snapshots
from designer.queries.upserts import new_record
from designer.records import MemoryData, Record
from designer.records.ordering import sort_key
from designer.samples import design_data
from tests.queries import totals
from tests.queries.searching import closest_first, is_found

A_CURSOR = object()


class Refused(Exception):
    """A `restrict` forbids the delete. The function raises ValueError and changes nothing."""


class Missing(Exception):
    """The call names a record that does not exist. The function raises LookupError."""


class Invalid(Exception):
    """The call would leave data that the design does not allow, so no script makes it."""


class Ranked(NamedTuple):
    """Answers in order, each with its rank; those of equal rank may come in any order."""

    answers: list
    limit: int | None


def plain(given):
    if isinstance(given, dict):
        return {key: plain(member) for key, member in given.items()}
    if isinstance(given, list | tuple):
        return [plain(member) for member in given]
    return deepcopy(given.value) if isinstance(given, Value) else given


def several(given):
    return given if isinstance(given, list) else [] if given is None else [given]


def values_at(found, path):
    if not path:
        return several(found)
    inner = [one.get(path[0]) for one in several(found) if isinstance(one, dict)]
    return [value for one in inner for value in values_at(one, path[1:])]


def passes(value, op, arguments):
    if value is None:
        return False
    if op in SEARCHES:
        return is_found(value, op, arguments)
    if op == "prefix":
        return isinstance(value, str) and value.startswith(arguments[0])
    assert op in ("eq", "in", "range"), op
    key = sort_key(value)
    if op == "range":
        low, high = (None if bound is None else sort_key(bound) for bound in arguments)
        above = low is None or (key[0] == low[0] and key >= low)
        return above and (high is None or (key[0] == high[0] and key < high))
    return key in map(sort_key, arguments[0] if op == "in" else arguments)


class Reference:
    """`housed`: hops to parents that some layout stores the children in, so that they need one."""

    def __init__(self, graph, data, housed=()):
        self.graph, self.data, self.housed = graph, data, housed
        self.given = {}
        # {(hop, source row, other row): fields as they were when the link was made}
        self.frozen = {}
        for name, links in data.links.items():
            for parent, child in links:
                self._freeze(graph.hop(name, "children"), parent, child)

    def copy(self):
        twin = Reference.__new__(Reference)
        data = self.data
        records, links = deepcopy((data.records, data.links))
        twin.__dict__ = self.__dict__ | {"frozen": dict(self.frozen)}
        twin.data = MemoryData(data.graph, records, links, data._next_row)
        return twin

    def run(self, call):
        signature = call.signature
        self.given = dict(zip(signature.parameters, plain(call.arguments), strict=True))
        result = getattr(self, f"_{signature.operation.kind}")(signature)
        if signature.operation.writes:
            self._check()
        return result

    # Finding

    def record(self, entity, row):
        return self.data.records[entity][row]

    def pair(self, hop, source, other):
        return (source, other) if hop.toward == "children" else (other, source)

    def _row(self, entity, identity):
        for row, record in self.data.records[entity].items():
            if record.identity == identity:
                return row
        raise Missing(entity)

    def _found(self, signature):
        entity = signature.operation.entity
        return [
            row for row in self.data.rows(entity) if self._matches(entity, row, signature.tests)
        ]

    def _matches(self, entity, row, tests):
        record = self.record(entity, row)
        for test in tests:
            if test.op == "any":
                if not any(self._matches(entity, row, [option]) for option in test.nested):
                    return False
            elif test.is_negative:
                opposite = {"op": "eq"} if test.op == "ne" else {"fixed": (True,)}
                if self._matches(entity, row, [test._replace(**opposite)]):
                    return False
            elif test.hop is not None:
                others = self.data.across(test.hop, row)
                if not any(self._matches(test.hop.other, one, test.nested) for one in others):
                    return False
            elif not test.path and not self._passes(record.identity, test):
                return False
        return self._holds(record.fields, [test for test in tests if test.path], 0)

    def _passes(self, value, test):
        return passes(value, test.op, test.fixed or [self.given[p] for p in test.parameters])

    def _holds(self, value, tests, depth):
        """Whether one value, `depth` names along the tests' paths, passes them all."""
        if not all(self._passes(value, test) for test in tests if len(test.path) == depth):
            return False
        deeper = [test for test in tests if len(test.path) > depth and not test.is_negative]
        for name in {test.path[depth] for test in deeper}:
            inner = value.get(name) if isinstance(value, dict) else None
            group = [test for test in deeper if test.path[depth] == name]
            if group[0].op == "similar" and len(group[0].path) == depth + 1:
                inner = inner and [tuple(inner)]
            # An array exists even if it is empty.
            group = [test for test in group if test.op != "exists" or len(test.path) > depth + 1]
            if inner is None or (
                group and not any(self._holds(one, group, depth + 1) for one in several(inner))
            ):
                return False
        return True

    # Reading

    def _read(self, signature):
        ranked = self._ranked(signature.answer, rows := self._found(signature))
        ranked = closest_first(self, signature, rows, ranked)
        if signature.after:
            return {"items": ranked, "next": A_CURSOR if len(rows) > ranked.limit else None}
        return next((answer for _, answer in ranked.answers), None) if signature.single else ranked

    def _aggregate(self, signature):
        return Ranked(
            totals.groups(self, signature, self._found(signature)), signature.groups.limit
        )

    def fields_seen(self, entity, row, hop, source):
        return self.record(entity, row).fields | self.frozen.get((hop, source, row), {})

    def ranks(self, entity, rows, sort, hop=None, source=None):
        """[(rank, row)], in order."""

        def value(row, key):
            if key.hop is not None:
                return sort_key(len(self.data.across(key.hop, row)))
            if not key.path:
                return sort_key(self.record(entity, row).identity)
            fields = self.fields_seen(entity, row, hop, source)
            if key.of_link:
                fields = self.data.link(hop.name, *self.pair(hop, source, row))
            return (max if key.descending else min)(
                map(sort_key, values_at(fields, key.path) or [None])
            )

        keyed = [([value(row, key) for key in sort], row) for row in rows]
        for position, key in reversed(list(enumerate(sort))):
            keyed.sort(key=lambda entry, at=position: entry[0][at], reverse=key.descending)
        return keyed

    def _ranked(self, answer, rows, hop=None, source=None):
        ranks = self.ranks(answer.entity, rows, answer.sort, hop, source)
        return Ranked(
            [(rank, self._answer(answer, row, hop, source)) for rank, row in ranks], answer.limit
        )

    def _answer(self, answer, row, hop, source):
        entity, fields = answer.entity, self.fields_seen(answer.entity, row, hop, source)
        found = (
            {answer.id: Value(self.record(entity, row).identity, entity=entity)}
            if answer.id
            else {}
        )
        for name in answer.fields:
            found[name] = Value(deepcopy(fields.get(name)), self._declared(entity, fields, name))
        for key, name in answer.link_fields.items():
            link = self.data.link(hop.name, *self.pair(hop, source, row))
            found[key] = Value(
                link.get(name), next(f for f in hop.relationship.fields if f.name == name)
            )
        for related in answer.related:
            rows = self.data.across(related.hop, row)
            if related.include.count:
                found[related.key] = len(rows)
                continue
            ranked = self._ranked(related.answer, rows, related.hop, row)
            found[related.key] = (
                ranked if related.hop.many else next((a for _, a in ranked.answers), None)
            )
        for related in answer.totalled:
            found |= totals.across(self, related, row)
        return found

    def _own_fields(self, entity, fields):
        variants = self.graph.entities[entity].variants
        cases = (
            [c for c in variants.cases if c.name == fields[variants.discriminator]]
            if variants
            else []
        )
        return {
            f.name: f for f in (*self.graph.fields(entity), *(f for c in cases for f in c.fields))
        }

    def _declared(self, entity, fields, name):
        return self._own_fields(entity, fields).get(name)

    # Writing

    def _freeze(self, down, parent, child):
        for hop, source, other in ((down, parent, child), (self.graph.back(down), child, parent)):
            fields = self.record(hop.other, other).fields
            if names := snapshots(self.graph, hop):
                self.frozen[hop, source, other] = {n: deepcopy(fields.get(n)) for n in names}

    def _connect(self, hop, source, other, fields):
        pair = self.pair(hop, source, other)
        self.data.links[hop.name][pair] = link = {}
        for field in hop.relationship.fields:
            put(link, field, fields.get(field.name))
        self._freeze(self.graph.hop(hop.name, "children"), *pair)

    def _insert(self, signature):
        entity = signature.record.entity
        row = self._create(signature.record, self.given[signature.parameters[0]])
        return Value(self.record(entity, row).identity, entity=entity)

    def _create(self, shape, given):
        keys = [field.name for field in self.graph.identity(shape.entity)]
        given = with_defaults(given, defaults(self.graph, shape))
        fields = {name: given[name] for name in shape.fields if name in given}
        if shape.id is not None:
            identity = given[shape.id]
            fields |= dict.fromkeys(keys, identity)
        else:
            identity = {key: given[key] for key in keys} if len(keys) > 1 else given[keys[0]]
        if any(one.identity == identity for one in self.data.records[shape.entity].values()):
            raise Invalid(f"{shape.entity} has that id already")
        row = self.data.add(shape.entity, Record(identity, fields))
        for linked in shape.linked:
            for entry in several(given.get(linked.key)):
                other = self._row(linked.hop.other, entry["id"] if linked.link_fields else entry)
                if linked.link_fields:
                    entry = with_defaults(entry, defaults(self.graph, linked))
                    if other in self.data.across(linked.hop, row):
                        raise Invalid(f"{linked.key} names one record twice")
                values = {name: entry.get(key) for key, name in linked.link_fields.items()}
                self._connect(linked.hop, row, other, values)
        for child in shape.children:
            for entry in several(given.get(child.key)):
                entry = with_defaults(entry, defaults(self.graph, child))
                values = {name: entry.get(key) for key, name in child.link_fields.items()}
                self._connect(child.hop, row, self._create(child, entry), values)
        return row

    def _update(self, signature):
        self._change(signature.change, rows := self._found(signature), signature.tests)
        return bool(rows)

    def _upsert(self, signature):
        update, insert = signature.halves
        if self._update(update):
            return False
        source = new_record(self.graph, signature.halves)
        self._create(insert.record, eval(source, {}, self.given))
        return True

    def _change(self, change, rows, tests):
        values = {path: self.given[parameter] for path, parameter in change.values.items()}
        if change.changes is not None:
            values = {(name,): value for name, value in self.given[change.changes].items()}
        for row in rows:
            fields = self.record(change.entity, row).fields
            before = deepcopy(fields)
            for path, value in values.items():
                for holder in self._holders(fields, before, path, tests, 1):
                    field = self.graph.field_at(change.entity, path)
                    if path in change.increments:
                        put(holder, field, raised(field, holder.get(field.name, 0), value))
                    else:
                        put(holder, field, deepcopy(value))
        for inner in change.along:
            pairs = [(row, other) for row in rows for other in self.data.across(inner.hop, row)]
            for field in inner.hop.relationship.fields:
                for pair in pairs if field.name in inner.link_values else ():
                    link = self.data.links[inner.hop.name][self.pair(inner.hop, *pair)]
                    put(link, field, self.given[inner.link_values[field.name]])
            self._change(inner, list(dict.fromkeys(other for _, other in pairs)), ())

    def _holders(self, value, before, path, tests, depth):
        """The objects that have the path's last name: in an array, those that pass its tests."""
        if depth == len(path):
            return [value]
        inner, was = value.get(path[depth - 1]), before.get(path[depth - 1])
        if not isinstance(inner, dict | list):
            raise Invalid("there is no object to set a field of")
        on_it = [t for t in tests if t.path[:depth] == path[:depth] and len(t.path) > depth]
        return [
            holder
            for one, old in zip(several(inner), several(was), strict=True)
            if isinstance(inner, dict) or self._holds(old, on_it, depth)
            for holder in self._holders(one, old, path, tests, depth + 1)
        ]

    def _delete(self, signature):
        entity = signature.operation.entity
        pending = [(entity, row, signature.along) for row in self._found(signature)]
        doomed = {}
        while pending:
            entity, row, along = state = pending.pop()
            if state in doomed:
                continue
            doomed[state] = None
            for hop in self.graph.hops_from[entity]:
                children = self.data.across(hop, row) if self.graph.is_owned(hop) else ()
                rule = "cascade" if (hop,) in along else self.graph.on_delete(hop.relationship)
                if children and rule == "restrict":
                    raise Refused
                below = tuple(path[1:] for path in along if path[0] is hop and path[1:])
                pending += [(hop.other, child, below) for child in children if rule == "cascade"]
        for entity, row in dict.fromkeys(state[:2] for state in doomed):
            self.data.remove(entity, row)
        return bool(doomed)

    def _ends(self, signature):
        hop, (parent, child) = (
            signature.hop,
            (self.given[name] for name in signature.parameters[:2]),
        )
        return hop, self._row(hop.source, parent), self._row(hop.other, child)

    def _link(self, signature):
        hop, parent, child = self._ends(signature)
        links = self.data.links[hop.name]
        if (parent, child) in links:
            return False
        for pair in list(links):
            if (pair[0] == parent and not hop.many) or (
                pair[1] == child and not self.graph.back(hop).many
            ):
                del links[pair]
        self._connect(
            hop, parent, child, {name: self.given[p] for name, p in signature.link_values}
        )
        return True

    def _unlink(self, signature):
        try:
            hop, *pair = self._ends(signature)
        except Missing:
            return False
        return self.data.links[hop.name].pop(tuple(pair), None) is not None

    def _check(self):
        for entity, records in self.data.records.items():
            rows = list(records)
            for hop in self.graph.hops_from[entity]:
                least = max(hop.least, hop in self.housed)
                for others in self.data.related(hop, rows):
                    if not least <= len(others) <= (hop.most or len(others)):
                        raise Invalid(f"{hop.name} has {len(others)}")
            for record in records.values():
                own = self._own_fields(entity, record.fields)
                required = {name for name, field in own.items() if field.required}
                if not required <= record.fields.keys() <= own.keys():
                    raise Invalid(f"{entity} has the fields of another variant")
            groups = [(field.name,) for field in self.graph.every_field(entity) if field.unique]
            for group in (*groups, *self.graph.entities[entity].unique):
                keys = [self._unique_key(entity, row, group) for row in rows]
                keys = [key for key in keys if sort_key(None) not in key]
                if any(keys.count(key) > 1 for key in keys):
                    raise Invalid(f"{group} repeats")

    def _unique_key(self, entity, row, group):
        hops = {hop.name: hop for hop in self.graph.hops_from[entity] if not hop.many}
        fields = self.record(entity, row).fields
        return [
            sort_key(
                next(iter(self.data.across(hops[name], row)), None)
                if name in hops
                else fields.get(name)
            )
            for name in group
        ]


def with_defaults(given, rules):
    given = deepcopy(given)
    for path, _, value, variant in rules:
        if not variant or given.get(variant[0]) == variant[1]:
            for holder in values_at(given, path[:-1]):
                if isinstance(holder, dict):
                    holder.setdefault(path[-1], deepcopy(value))
    return given


def raised(field, old, amount):
    new = old + amount
    if (field.min is not None and new < field.min) or (field.max is not None and new > field.max):
        raise Invalid(f"{field.name} would leave its bounds")
    return new


def put(holder, field, value):
    """None removes the field, unless it must be there as null."""
    if value is not None or (field.required and field.nullable):
        holder[field.name] = value
    elif field.required:
        raise Invalid(f"{field.name} is required")
    else:
        holder.pop(field.name, None)


class Step(NamedTuple):
    """`expected` is for `mismatch`, or is `Refused`."""

    call: Call
    expected: Any


@dataclass
class Script:
    start: MemoryData
    steps: list[Step]
    end: Reference


def script(design, seed=0, *, records=5, rounds=3, housed=(), skip=(), target=None):
    """Calls every operation `rounds` times in shuffled order, and then every read once more.

    `housed`: relationships that some layout stores the children of in their parent or its buckets.
    `skip`: operations to leave out.
    """
    source = design_data(design, records, seed, target)
    graph: Graph = source.graph
    start = MemoryData.of(source)
    hops = [graph.hop(name, "parents") for name in housed]
    while orphans := [
        (h.source, r) for h in hops for r in start.rows(h.source) if not start.across(h, r)
    ]:
        start.remove(*orphans[0])
    reference = Reference(graph, start, hops).copy()
    arguments = Arguments(source, seed, reference.data)
    known = [one for name, one in signatures(graph).items() if name not in skip]
    order = [one for _ in range(rounds) for one in arguments.random.sample(known, len(known))]
    steps = []
    for signature in order + [one for one in known if one.answer is not None]:
        for _ in range(8):
            arguments.data = reference.data
            if (call := arguments.pick(signature)) is None:
                break
            # Linking twice, or unlinking what is not linked, must change nothing.
            calls = [call] * (1 + (signature.hop is not None and arguments.random.random() < 0.4))
            trial = reference if signature.answer is not None else reference.copy()
            try:
                made = [Step(one, trial.run(one)) for one in calls]
                _keep_some(reference, trial)
                steps += made
            except Refused:
                steps.append(Step(call, Refused))
            except (Invalid, Missing):
                continue
            else:
                reference = trial
            break
    return Script(start, steps, reference)


def _keep_some(before, after):
    """With no records left, whatever follows would pass."""
    for entity, records in after.data.records.items():
        if len(records) < min(2, len(before.data.records[entity])):
            raise Invalid(f"too few of {entity} would be left")


def mismatch(expected, answer, wire, place="the answer"):
    """What is wrong with an answer; None if it is right."""
    if expected is A_CURSOR:
        return None if isinstance(answer, str) else f"{place} should be a cursor, but is {answer!r}"
    if isinstance(expected, Ranked):
        wanted = expected.answers[: expected.limit]
        if not isinstance(answer, list) or len(answer) != len(wanted):
            return f"{place} should hold {len(wanted)}, but is {answer!r}"
        left = list(expected.answers)
        for index, ((rank, _), given) in enumerate(zip(wanted, answer, strict=True)):
            tied = [position for position, (other, _) in enumerate(left) if other == rank]
            faults = [mismatch(left[at][1], given, wire, f"{place}[{index}]") for at in tied]
            if None not in faults:
                return faults[0]
            del left[tied[faults.index(None)]]
        return None
    if isinstance(expected, dict):
        if not isinstance(answer, dict) or answer.keys() != expected.keys():
            return f"{place} should have {list(expected)}, but is {answer!r}"
        faults = (
            mismatch(one, answer[key], wire, f"{place}.{key}") for key, one in expected.items()
        )
        return next(filter(None, faults), None)
    if isinstance(expected, totals.Number):
        return None if expected.is_given(answer, wire) else f"{place} is not {expected}: {answer!r}"
    wanted = wire(expected)
    same = wanted == answer and isinstance(wanted, bool) == isinstance(answer, bool)
    return None if same else f"{place} should be {wanted!r}, but is {answer!r}"
