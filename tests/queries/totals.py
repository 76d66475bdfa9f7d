"""What totals and groups mean, for the reference; and workloads that are full of them."""

from decimal import Context, Decimal
from fractions import Fraction
from math import isclose
from random import Random

from designer.design.fields import Field
from designer.design.file import design_from_data, to_data
from designer.design.graph import Graph
from designer.design.totals import operand
from designer.queries.arguments import Value
from designer.records.ordering import sort_key
from tests.queries.workloads import _Workload
from tests.support import sketch

_STARTS = {"month": 1, "day": 1, "hour": 0, "minute": 0, "second": 0, "microsecond": 0}


class Number(Value):
    """In the form that the database has. Exact, but for a double, which adds up in any order."""

    def is_given(self, answer, wire):
        wanted = wire(self)
        if self.field.type == "double":
            is_number = isinstance(answer, int | float)
            return is_number and isclose(answer, wanted, rel_tol=1e-9, abs_tol=1e-9)
        kind = int if isinstance(wanted, int) else type(wanted)
        return isinstance(answer, kind) and Decimal(str(answer)) == self.value


def _at(fields, path):
    for name in path:
        fields = fields.get(name) if isinstance(fields, dict) else None
    return fields


def _typed(value, field):
    is_number = value is not None and field.type in ("int", "long", "double", "decimal")
    return Number(value, field) if is_number else Value(value, field)


def figure(graph, entity, total, records, via=None):
    values = [value for one in records if (value := _at(one, total.path)) is not None]
    if total.of == "count":
        return Number(len(values), Field(type="int"))
    field = operand(graph, entity, total.path, via)
    if total.of in ("min", "max"):
        return _typed((min if total.of == "min" else max)(values, default=None), field)
    if total.of == "avg" and not values:
        return Value(None)
    exact = sum(map(Fraction, values), Fraction()) / (len(values) if total.of == "avg" else 1)
    if field.type == "decimal":
        return Number(Context(prec=34).divide(exact.numerator, exact.denominator), field)
    if total.of == "avg" or field.type == "double":
        return Number(float(exact), Field(type="double"))
    return Number(int(exact), Field(type=field.type))


def across(reference, related, row):
    hop, records = related.hop, []
    own = {field.name for field in reference.graph.every_field(hop.other)}
    for other in reference.data.across(hop, row):
        link = reference.data.link(hop.name, *reference.pair(hop, row, other))
        of_link = {name: value for name, value in link.items() if name not in own}
        records.append(of_link | reference.fields_seen(hop.other, other, hop, row))
    totals = related.include.totals
    return {one.name: figure(reference.graph, hop.other, one, records, hop) for one in totals}


def _shared(reference, entity, row, key):
    if key.hop is not None:
        others = reference.data.across(key.hop, row)
        identity = reference.record(key.hop.other, others[0]).identity if others else None
        return Value(identity, entity=key.hop.other)
    value = _at(reference.record(entity, row).fields, key.path)
    if key.unit and value is not None:
        finer = list(_STARTS)[["year", *_STARTS].index(key.unit) :]
        value = value.replace(**{part: _STARTS[part] for part in finer})
    return _typed(value, operand(reference.graph, entity, key.path))


def groups(reference, signature, rows):
    """[(rank, answer)], in order."""
    entity, wanted = signature.operation.entity, signature.groups
    found = {} if wanted.keys else {(): ({}, [])}
    for row in rows:
        shared = {key.name: _shared(reference, entity, row, key) for key in wanted.keys}
        values = (one.value for one in shared.values())
        same = tuple(repr(one) if isinstance(one, dict) else one for one in values)
        found.setdefault(same, (shared, []))[1].append(reference.record(entity, row).fields)
    answers = [
        shared | {one.name: figure(reference.graph, entity, one, records) for one in wanted.totals}
        for shared, records in found.values()
    ]
    ranked = [([sort_key(one[name].value) for name, _ in wanted.sort], one) for one in answers]
    for position, (_, descending) in reversed(list(enumerate(wanted.sort))):
        ranked.sort(key=lambda entry, at=position: entry[0][at], reverse=descending)
    return ranked


class _Totalling(_Workload):
    def values(self, fields, above=()):
        for field in fields:
            if field.type == "object" and field.fields and not above:
                yield from self.values(field.fields, (field.name,))
            elif field.name not in ("id", "_id") and field.type in _KINDS:
                yield (*above, field.name), field

    def totals(self, fields, stem):
        totals = [{"of": "count"}] if self.chance(0.4) else []
        for path, field in self.some(list(self.values(fields)), 4):
            totals.append({"of": self.random.choice(_KINDS[field.type]), "field": path})
        return [one | {"name": f"{stem} {n}"} for n, one in enumerate(totals or [{"of": "count"}])]

    def aggregate(self, entity):
        fields, units = self.graph.fields(entity), [None, "hour", "day", "month", "year"]
        keys = [
            {"field": path} | ({"unit": self.random.choice(units)} if one.type == "date" else {})
            for path, one in self.some(list(self.values(fields)), 1)
        ]
        keys += map(
            self.across, self.some([h for h in self.graph.hops_from[entity] if not h.many], 2)
        )
        totals = self.totals(fields, "total")
        named = [{key: one[key] for key in one.keys() - {"unit"}} for one in keys]
        named += [{"field": one["name"]} for one in totals]
        return {
            "kind": "aggregate",
            "where": self.where(entity, 1) if self.chance(0.5) else [],
            "group_by": keys,
            "totals": totals,
            "sort": [one | {"descending": self.chance(0.5)} for one in self.some(named, 2)],
            "limit": self.random.choice([None, None, 2]),
        }

    def totalled(self, entity, depth):
        along = []
        for number, hop in enumerate(self.graph.hops_from[entity]):
            if hop.many and self.chance(0.7):
                fields = (*self.graph.fields(hop.other), *hop.relationship.fields)
                totals = self.totals(fields, f"total {number}")
                along.append(self.across(hop) | {"totals": totals, "count": self.chance(0.2)})
            if depth and self.chance(0.3):
                along.append(self.across(hop) | {"with": self.totalled(hop.other, depth - 1)})
        return along


_ANY = ("count", "min", "max")
_KINDS = dict.fromkeys(("int", "long", "double", "decimal"), ("sum", "sum", "avg", *_ANY))
_KINDS |= dict.fromkeys(("string", "date", "bool", "objectId"), _ANY)


def with_totals(design, seed):
    """The design's own operations, and an aggregate and a read with totals for each entity."""
    maker, more = _Totalling(Graph(design), Random(seed)), []
    for entity in maker.graph.entities:
        where = sketch.BY_ID if maker.chance(0.5) else []
        read = {"kind": "read", "where": where, "with": maker.totalled(entity, 1)}
        for operation in (maker.aggregate(entity), read):
            more.append(operation | {"name": f"Totals {len(more)}", "entity": entity})
    data = to_data(design)
    return design_from_data(data | {"format": 2, "operations": data.get("operations", []) + more})


def total(of, field=None, name=None):
    return {"name": name or f"{of} {field or ''}".strip(), "of": of, "field": field}


def invoicing(**pins):
    """Customers, their invoices, and the products on those. `pins` go by relationship."""
    field, operation = sketch.field, sketch.operation
    amounts = [
        field("amount", "decimal", min=-50, max=900),
        field("tip", "decimal", required=False, nullable=True),
        field("cents", "long", min=2**53, max=2**58, required=False),
        field("weight", "double", required=False),
        field("status", enum=["open", "paid"], required=False, nullable=True),
    ]
    entities = [
        sketch.entity("Customer", 1_000),
        sketch.entity("Invoice", 30_000, fields=amounts),
        sketch.entity("Product", 500, fields=[field("price", "decimal")]),
    ]
    quantity = [field("quantity", "int", min=1, max=9)]
    links = [
        sketch.link("Customer", "Invoice", 30, 90, on_delete="cascade", **pins.get("invoice", {})),
        sketch.shared("Invoice", "Product", 9, 900, fields=quantity, **pins.get("product", {})),
    ]
    figures = [total("count"), total("count", "tip"), total("min", "at"), total("max", "amount")]
    figures += [total(of, one["name"]) for of in ("sum", "avg") for one in amounts[:4]]
    sums = [{"relationship": "invoice", "totals": figures}]
    units = [{"relationship": "product", "totals": [total("sum", "quantity")]}]
    prices = [
        {"relationship": "product", "totals": [total("avg", "price"), total("max", "quantity")]}
    ]
    customer, month = {"relationship": "invoice"}, {"field": "at", "unit": "month"}
    best = {"group_by": [customer], "sort": [{"field": "sum amount", "descending": True}]}
    recent = [customer, {"field": "at", "op": "range"}]
    operations = [
        operation("aggregate", "Invoice", 1, "All", totals=figures),
        operation("aggregate", "Invoice", 1, "Best", totals=figures, limit=3, **best),
        operation("aggregate", "Invoice", 1, "Statuses", group_by=[{"field": "status"}]),
        operation(
            "aggregate", "Invoice", 9, "Months", where=recent, group_by=[month], totals=figures
        ),
        operation("aggregate", "Invoice", 9, "How many", where=recent, totals=figures[:1]),
        operation("read", "Customer", 9, "One", where=sketch.BY_ID, along=sums),
        operation("read", "Customer", 1, "Each", along=sums),
        operation("read", "Invoice", 1, along=units + prices),
        operation("read", "Product", 1, along=units),
        operation("insert", "Invoice", 1, along=[{"relationship": "product"}]),
        operation("insert", "Customer", 1),
    ]
    return sketch.design(entities, links, operations, format=2)
