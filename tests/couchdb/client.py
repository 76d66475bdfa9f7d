"""An application that follows a plan: it sends the requests as they are shown, and with the
answers does only what the plan leaves to it. It sees no data but those answers."""

import json
import re
from dataclasses import replace
from decimal import Context, Decimal
from fractions import Fraction
from operator import or_
from typing import Any, NamedTuple

from designer.design.fields import Field
from designer.design.totals import operand, result_of
from designer.layout.slots import Node, Role
from designer.queries.arguments import Value, Wire
from designer.records.ordering import sort_key
from designer.targets.couchdb.planning.places import is_named_by_key, position_of
from designer.targets.couchdb.planning.reducing import COUNT
from designer.targets.couchdb.plans import Fetch, Reading, Request
from designer.targets.couchdb.views import PERIOD_LENGTHS
from designer.targets.couchdb.wording import built_views, http
from tests.queries import totals
from tests.queries.reference import Reference, plain, several, values_at

_START_OF_TIME = "0000-01-01T00:00:00.0000000Z"


class Prefixed(Wire):
    def __init__(self, layout):
        super().__init__(layout.graph, layout.target)
        self.prefix = layout.documents.catalog.id_prefix

    def identity(self, value, entity):
        return self.prefix(entity) + self.target.id_text(value)


class Held(NamedTuple):
    """A stored object. `place`: its document's id and the way to it. `key`: its row's."""

    node: Node
    value: Any
    outer: "Held | None"
    place: tuple
    key: list | None = None

    def inside(self, slot):
        items = enumerate(several(self.value.get(slot.name)))
        return [Held(slot.node, item, self, (*self.place, slot.name, at)) for at, item in items]


def every_test(tests):
    for test in tests:
        yield test
        yield from every_test(test.nested)


class Client:
    """`named_by_new(hop)`: the ids that the records of an insert name across a hop."""

    def __init__(self, database, layout, plan, call, named_by_new=None):
        self.database, self.layout, self.plan = database, layout, plan
        self.graph, self.target, self.wire = layout.graph, layout.target, Prefixed(layout)
        self.named_by_new = named_by_new
        given = dict(zip(plan.signature.parameters, call.arguments, strict=True))
        self.tester = Reference.__new__(Reference)
        self.tester.given = plain(given)
        ranges = {
            p for t in every_test(call.signature.tests) if t.op == "range" for p in t.parameters
        }
        self.arguments = {name: self._argument(one, name in ranges) for name, one in given.items()}
        self._answers = {}

    def _argument(self, given, is_bound):
        if isinstance(given, list):
            return [self._argument(one, is_bound) for one in given]
        if isinstance(given, Value) and given.entity:
            key = self.graph.identity(given.entity)
            if is_named_by_key(self.graph, given.entity) or (is_bound and len(key) == 1):
                return self.wire.value(given.value, key[0])
        return self.wire(given)

    # Requests

    def rows(self, records, sent, given):
        assert any(request.sent is sent for request in self.plan.requests), "it is not priced"
        variables = self.arguments | self.variables(records, given)
        if any(variables[ids.name] in (None, []) for ids in records.inputs if _needs(sent, ids)):
            return []
        shown = http(Request(sent, records, "main"), built_views(self.layout))
        if (known := json.dumps([shown, variables])) not in self._answers:
            self._answers[known] = self.database.node(
                "sendAsShown", self.database.name, *shown, variables
            )
        status, body = self._answers[known].values()
        if shown.method == "GET":
            return [] if status == 404 else [{"id": body["_id"], "doc": body}]
        assert status == 200, body
        rows = [row for part in body.get("results", [body]) for row in part["rows"]]
        return [row for row in rows if row.get("doc")] if isinstance(sent, Fetch) else rows

    def variables(self, records, given):
        found = {}
        for ids in records.inputs:
            if ids.records.is_new:
                keys = self.named_by_new(ids.hop)
            elif ids.hop:
                keys = [k for one in self.find(ids.records, given) for k in self.ids(one, ids.hop)]
            else:
                keys = map(self.id, self.find(ids.records, given))
            keys = list(dict.fromkeys(keys))
            assert len(keys) < 2 or not ids.is_single
            found[ids.name] = next(iter(keys), None) if ids.is_single else keys
        return found

    def _from_row(self, records, row):
        position = position_of(self.layout.documents, records.entity or records.store)
        root = self.layout.documents.document(records.store)
        held = Held(root, row.get("doc"), None, (row["id"],), row.get("key"))
        if not position.trail or records.are_buckets:
            return held
        if "doc" not in row:
            place = (row["id"], *row["value"]["at"])
            return Held(position.node, row["value"]["record"], None, place, row["key"])
        indexes = iter(row["value"]["at"])
        for turn in position.trail:
            slot = next(slot for slot in held.node.slots if slot.name == turn.name)
            held = held.inside(slot)[next(indexes) if turn.many else 0]
        assert held.value == row["value"]["record"]
        return held._replace(key=row["key"])

    def brought(self, records, given):
        """Those that pass, each as often as it came."""
        if records.holder:
            holders = self.find(records.holder, given)
            found = [other for one in holders for other in self.across(one, records.hop)]
        else:
            rows = (row for sent in records.requests for row in self.rows(records, sent, given))
            found = [self._from_row(records, row) for row in rows]
        variables = self.variables(records, given) if records.checks else {}
        return [one for one in found if self.passes(one, records.checks, variables)]

    def find(self, records, given, seen=None):
        """`given` stands in for some records. `seen` gives the values to sort by."""
        if records in given:
            return given[records]
        found = self.brought(records, given)
        if records.in_order:
            return found[: records.limit] if records.holder else found
        found = list({self.id(one) or one.place: one for one in found}.values())
        for key in reversed(records.sort):
            found.sort(
                key=lambda one, key=key: self._rank(records, one, key, given, seen),
                reverse=key.descending,
            )
        is_paged = self.plan.signature.after and records is self.plan.answer.records
        return found if is_paged else found[: records.limit]

    def _rank(self, records, held, key, given, seen):
        if key.hop:
            return sort_key(self.count(records.counts[key.hop], key.hop, given | {records: [held]}))
        if not key.path:
            return sort_key(self.identity(held))
        own, link = seen(held) if seen else (self.fields(held), {})
        values = values_at(link if key.of_link else own, key.path) or [None]
        return (max if key.descending else min)(map(sort_key, values))

    # What a document says

    def _logical(self, held, keep):
        slots = [s for s in held.node.slots if s.source and s.name in held.value and keep(s)]
        variants = self.graph.entities[held.node.entity].variants if held.node.entity else None
        telling = variants and held.node.holding(variants.discriminator)
        case = telling and held.value.get(telling.name)
        return {
            slot.source: self.target.logical(held.value[slot.name], slot.field, self.graph.shapes)
            for slot in slots
            if slot.variant in (None, case)
        }

    def fields(self, held):
        return self._logical(held, lambda s: not s.hop and s.role is not Role.LINK_FIELD)

    def id(self, held):
        slot = held.node.identity or held.node.with_role(Role.DOCUMENT_ID)
        if slot is None:
            return None
        if slot.as_text:
            return held.value[slot.name]
        return self.wire.identity(self.fields(held)[slot.source], held.node.entity)

    def _identity_in(self, key, entity):
        text = key.removeprefix(self.wire.prefix(entity))
        return self.target.identity_in(text, self.graph.identity(entity))

    def identity(self, held):
        names, fields = [f.name for f in self.graph.identity(held.node.entity)], self.fields(held)
        if not names:
            return self._identity_in(self.id(held), held.node.entity)
        return {name: fields[name] for name in names} if names[1:] else fields[names[0]]

    def across(self, held, hop):
        """What the document shows of the records there, if only their ids."""
        slot = held.node.across(hop, Role.EMBEDDED, Role.SUBSET, Role.REFERENCE)
        if slot is None:
            return (
                self.across(held.outer, hop) if held.outer.node.kind == "bucket" else [held.outer]
            )
        if slot.node:
            return held.inside(slot)
        beside = [s for s in held.node.slots if s.hop is hop and s.role is Role.COPY]
        own = self.layout.documents.catalog.id_slot("_id", hop.other)
        copies = [replace(one, hop=None) for one in beside]
        node = Node("reference", hop.other, (own, *copies), slot.size, own)
        keys = several(held.value.get(slot.name))
        return [Held(node, held.value | {"_id": key}, held, (*held.place, key)) for key in keys]

    def ids(self, held, hop):
        return list(map(self.id, self.across(held, hop)))

    def passes(self, held, tests, variables):
        for test in tests:
            if test.op == "any":
                found = any(self.passes(held, [option], variables) for option in test.nested)
            elif test.is_negative:
                opposite = {"op": "eq"} if test.op == "ne" else {"fixed": (True,)}
                found = not self.passes(held, [test._replace(**opposite)], variables)
            elif test.hop:
                others = self.across(held, test.hop)
                found = any(self.passes(other, test.nested, variables) for other in others)
            elif test.path:
                continue
            elif test.parameters and test.parameters[0] in variables:
                found = self.id(held) in several(variables[test.parameters[0]])
            elif held.node.kind == "reference":
                found = self.tester._passes(self._identity_in(self.id(held), test.entity), test)
            else:
                found = self.tester._passes(self.identity(held), test)
            if not found:
                return False
        return self.tester._holds(self.fields(held), [test for test in tests if test.path], 0)

    def _seen_from(self, source, hop, records, given):
        """A function from a record across the hop to its fields, and those of the link."""

        def of_link(held, side):
            return self._logical(held, lambda s: s.role is Role.LINK_FIELD and s.hop is side)

        def seen(other):
            fields, key, back = self.fields(other), self.id(other), self.graph.back(hop)
            held = self.layout.documents.holding(hop)
            if other.node.kind == "subset" or held.kind == "embed":
                return fields, of_link(other, None)
            if held.kind == "ids":
                [entry] = (one for one in self.across(source, hop) if self.id(one) == key)
                fields |= {name: self.fields(entry).get(name) for name in held.snapshots}
                return fields, of_link(entry, None) if hop.many else of_link(source, hop)
            if not hop.relationship.fields:
                return fields, {}
            if self.layout.documents.is_linked(hop):
                pairs = self.find(records.inputs[0].records, given)
                return fields, of_link(next(p for p in pairs if self.ids(p, hop) == [key]), None)
            if held.kind in ("inside", "bucketed") and not hop.many:
                return fields, of_link(source, None)
            if not back.many and held.kind != "inside":
                is_housed = self.layout.documents.home(hop.other) is back
                return fields, of_link(other, None if is_housed else back)
            entries = (one for one in self.across(other, back) if self.id(one) == self.id(source))
            return fields, of_link(next(entries), None)

        return seen

    # Answers

    def answer(self, after=None):
        signature, planned = self.plan.signature, self.plan.answer
        if signature.groups:
            return self._groups(planned, signature.groups, signature.operation.entity)
        cursor = json.loads(after) if after else None
        if signature.after:
            self.arguments[signature.after] = cursor
        found = self.find(records := planned.records, {})
        if signature.after:
            return self._page(found, cursor)
        answers = [self._answer(planned, signature.answer, one, {records: [one]}) for one in found]
        return next(iter(answers), None) if signature.single else answers

    def _page(self, found, cursor):
        planned, answer = self.plan.answer, self.plan.signature.answer
        queries = [sent for sent in planned.records.requests if getattr(sent, "after", "")]
        found = found[0 if queries else cursor or 0 :]
        page, more, following = found[: answer.limit], found[answer.limit :], None
        if more:
            tail = queries and more[0].key[len(more[0].key) - self._tail(queries[0]) :]
            following = json.dumps(tail or (cursor or 0) + answer.limit)
        items = [self._answer(planned, answer, one, {planned.records: [one]}) for one in page]
        return {"items": items, "next": following}

    def _tail(self, query):
        return len(built_views(self.layout)[query.view].key) - len(query.equal)

    def _answer(self, reading, answer, held, given, seen=None):
        fields, link = seen(held) if seen else (self.fields(held), {})
        found = {answer.id: self.id(held)} if answer.id else {}
        found |= {name: self._as_stored(held, fields, name) for name in answer.fields}
        for key, name in answer.link_fields.items():
            fields_of_link = reading.records.hop.relationship.fields
            found[key] = self.wire(
                Value(link.get(name), next(f for f in fields_of_link if f.name == name))
            )
        for related in answer.related:
            planned, hop = reading.related[related.key], related.hop
            if not isinstance(planned, Reading):
                found[related.key] = self.count(planned, hop, given)
                continue
            inner = self._seen_from(held, hop, planned.records, given)
            answers = [
                self._answer(planned, related.answer, one, given | {planned.records: [one]}, inner)
                for one in self.find(planned.records, given, inner)
            ]
            found[related.key] = answers if hop.many else next(iter(answers), None)
        for related, planned in zip(answer.totalled, reading.totalled, strict=True):
            hop = related.hop
            inner = planned.records and self._seen_from(held, hop, planned.records, given)
            found |= self._totals(planned, related.include.totals, hop.other, hop, given, inner)
        return found

    def _as_stored(self, held, fields, name):
        own = (
            s for s in held.node.slots if s.source == name and s.name in held.value and not s.hop
        )
        slot = next((s for s in own if s.role is not Role.LINK_FIELD), None)
        if slot and sort_key(self.fields(held).get(name)) == sort_key(fields.get(name)):
            return held.value[slot.name]
        return self.wire(Value(fields.get(name), self.graph.field_at(held.node.entity, (name,))))

    def count(self, planned, hop, given):
        return self._totals(planned, [COUNT], hop.other, hop, given)[COUNT.name]

    def _totals(self, planned, wanted, entity, hop, given, seen=None, group=()):
        if planned.records:
            found = self.find(planned.records, given)
            is_bare = not any(total.path for total in wanted)
            values = [{} if is_bare else or_(*seen(one)[::-1]) for one in found]
            return {
                t.name: self.wire(totals.figure(self.graph, entity, t, values, hop)) for t in wanted
            }
        if planned.kept_by:
            return {t.name: self._kept(self.find(planned.kept_by, given), t, hop) for t in wanted}
        return {t.name: self._reduced(planned, t, entity, given, group) for t in wanted}

    def _kept(self, holders, total, hop):
        count = sum(one.value[one.node.across(hop, Role.COUNT).name] for one in holders)
        added = (
            one.value[one.node.sum_of(hop, total.path[0]).name] for one in holders if total.path
        )
        return self._figure(total, hop.other, count, count, sum(Fraction(str(n)) for n in added))

    def _reduce_rows(self, source, given):
        """By group."""
        [query], found = source.requests, {}
        for row in self.rows(source, query, given):
            group = (row["key"] or [])[len(query.equal) : query.group_level]
            parts = query.view.key[len(query.equal) :]
            group = (
                self.database.node("evaluate", "fromExactKey(key)", {"key": key})
                if part.coding == "exact"
                else key
                for part, key in zip(parts, group, strict=False)
            )
            found.setdefault(tuple(group), []).append(row["value"])
        return found

    def _reduced(self, planned, total, entity, given, group):
        source = planned.reduced.get(total) or planned.reduced[COUNT]
        if getattr(source.requests and source.requests[0], "group_level", None) is None:
            values = [self.fields(one) for one in self.find(source, given)[:1]]
            return self.wire(totals.figure(self.graph, entity, total, values))
        values, kind = (
            self._reduce_rows(source, given).get(group, []),
            source.requests[0].view.measure.kind,
        )
        if kind == "rows":
            return sum(values)
        if kind == "range":
            return (min if total.of == "min" else max)(
                (one[total.of] for one in values), default=None
            )
        sums = [one[2] for one in values if kind == "sum"]
        if kind == "exact sum":
            sums = self.database.node("evaluate", "values.map(sumOf)", {"values": values})
        counts = (sum(one[at] for one in values) for at in (0, 1))
        return self._figure(total, entity, *counts, sum(Fraction(str(one)) for one in sums))

    def _figure(self, total, entity, records, valued, added):
        if total.of == "count":
            return valued if total.path else records
        if total.of == "avg" and not valued:
            return None
        exact, field = (
            Fraction(added) / (valued if total.of == "avg" else 1),
            result_of(self.graph, entity, total),
        )
        if field.type == "decimal":
            return f"{Context(prec=34).divide(exact.numerator, exact.denominator):f}"
        return self.wire.value(
            float(exact) if field.type == "double" else int(exact), Field(type=field.type)
        )

    def _groups(self, planned, wanted, entity):
        if planned.records:
            answers = self._grouped_here(planned, wanted, entity)
        else:
            test = next(iter(self.plan.signature.tests), None)
            down = planned.kept_by and self.graph.back(test.hop)
            groups = self._reduce_rows(planned.reduced[None], {}) if wanted.keys else [()]
            answers = [
                {
                    key.name: _period(value, key)
                    for key, value in zip(wanted.keys, group, strict=True)
                }
                | self._totals(planned, wanted.totals, entity, down, {}, group=group)
                for group in groups
            ]
        for name, descending in reversed(wanted.sort):
            answers.sort(
                key=lambda one, name=name: self._group_rank(wanted, entity, name, one[name]),
                reverse=descending,
            )
        return answers[: wanted.limit]

    def _group_rank(self, wanted, entity, name, value):
        key = next((one for one in wanted.keys if one.name == name), None)
        if key and key.hop:
            return sort_key(value and self._identity_in(value, key.hop.other))
        total = next((one for one in wanted.totals if one.name == name), None)
        field = (
            operand(self.graph, entity, key.path) if key else result_of(self.graph, entity, total)
        )
        is_text = isinstance(value, str) and field.type in ("long", "decimal")
        return sort_key(Decimal(value) if is_text else value)

    def _grouped_here(self, planned, wanted, entity):
        found = {} if wanted.keys else {(): ({}, [])}
        for held in self.find(planned.records, {}):
            fields, shared, same = self.fields(held), {}, []
            for key in wanted.keys:
                if key.hop in planned.groups:
                    others = self.find(planned.groups[key.hop], {planned.records: [held]})
                    value = shared[key.name] = next(map(self.id, others), None)
                elif key.hop:
                    value = shared[key.name] = next(iter(self.ids(held, key.hop)), None)
                else:
                    value = next(iter(values_at(fields, key.path)), None)
                    stored = self.wire(Value(value, operand(self.graph, entity, key.path)))
                    shared[key.name] = _period(stored, key)
                same.append(shared[key.name] if key.unit else value)
            found.setdefault(tuple(same), (shared, []))[1].append(fields)
        return [
            shared
            | {
                t.name: self.wire(totals.figure(self.graph, entity, t, values))
                for t in wanted.totals
            }
            for shared, values in found.values()
        ]


def _needs(sent, ids):
    """Whether the request is made for that variable's values."""
    given = [sent.ids] if isinstance(sent, Fetch) else sent.equal
    return any(ids.name in re.findall(r"\w+", f"{one.value} {one.among}") for one in given)


def _period(value, key):
    if value is None or not key.unit:
        return value
    return value[: PERIOD_LENGTHS[key.unit]] + _START_OF_TIME[PERIOD_LENGTHS[key.unit] :]
