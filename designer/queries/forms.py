"""The types of what each operation's function takes and gives, in no particular language."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from typing import NamedTuple

from designer.design.fields import Field
from designer.design.graph import Hop
from designer.design.operations import SEARCHES, Total
from designer.design.totals import result_of
from designer.design.values import Path
from designer.exports.forms import ANYTHING, Forms, ObjectForm, Property, ValueForm
from designer.queries.groups import Groups
from designer.queries.signatures import Answer, Assignment, Linked, NewRecord, Signature, Test

_GENERATED_ID = Field(type="objectId")


@dataclass(frozen=True, slots=True, eq=False)
class EntityValue(ValueForm):
    """What an entity holds in the top-level field `name`, or without a name, as its id."""

    entity: str = ""
    name: str = ""


class FunctionForm(NamedTuple):
    parameters: dict[str, ValueForm]
    result: ValueForm | None


def _list(item: ValueForm) -> ValueForm:
    return ValueForm(Field(type="array"), items=item)


def _or_none(value: ValueForm) -> ValueForm:
    return replace(value, nullable=True)


class SignatureForms:
    """Functions that take or give the same thing share its form."""

    def __init__(self, forms: Forms) -> None:
        self.forms, self.graph = forms, forms.layout.graph
        self._known: dict[Hashable, ValueForm] = {}

    def of(self, signature: Signature) -> FunctionForm:
        parameters, result = dict(self._tested(signature.tests)), ValueForm(Field(type="bool"))
        if signature.groups is not None:
            result = _list(self._group(signature, signature.groups))
        elif signature.answer is not None:
            one = self._answer(signature.answer, None, signature.name, "answer")
            result = _or_none(one) if signature.single else _list(one)
            if signature.after:
                parameters[signature.after] = cursor = _or_none(ValueForm(Field(type="string")))
                members = Property("items", result, True), Property("next", cursor, True)
                result = self._object(signature, f"{signature.name} page", members)
        elif signature.record is not None:
            parameters[signature.parameters[0]] = self._new(signature.record)
            result = self._id(signature.record.entity)
        elif signature.change is not None:
            parameters |= self._assigned(signature.change)
        elif (hop := signature.hop) is not None:
            ends = (self._id(hop.source), self._id(hop.other))
            parameters |= zip(signature.parameters, ends, strict=False)
            for name, parameter in signature.link_values:
                parameters[parameter] = self._link_field(hop, name)
        return FunctionForm({name: parameters[name] for name in signature.parameters}, result)

    def _object(self, key: Hashable, title: str, members: Iterable[Property]) -> ValueForm:
        if key not in self._known:
            record = ObjectForm(title, "", tuple(members))
            self._known[key] = ValueForm(Field(type="object"), record=record)
        return self._known[key]

    def _declared(self, owner: str, field: Field) -> ValueForm:
        """It may be None unless the field is required."""
        key = ("field", owner, field.name, id(field))
        if key not in self._known:
            value = self.forms.value(field, f"{owner} {field.name}")
            self._known[key] = value if field.required else _or_none(value)
        return self._known[key]

    def _field(self, entity: str, name: str) -> ValueForm:
        first, *others = (one for one in self.graph.every_field(entity) if one.name == name)
        if any(_unnamed(other) != _unnamed(first) for other in others):
            return _or_none(ANYTHING)
        value = _held_by(self._declared(entity, first), entity, name)
        if any(one.name == name for one in self.graph.identity(entity)):
            return replace(value, nullable=False)
        is_common = any(one.name == name for one in self.graph.fields(entity))
        return value if is_common else _or_none(value)

    def _link_field(self, hop: Hop, name: str) -> ValueForm:
        return self._declared(hop.name, next(f for f in hop.relationship.fields if f.name == name))

    def _id(self, entity: str) -> ValueForm:
        key = self.graph.identity(entity)
        if len(key) > 1:
            parts = (Property(one.name, self._field(entity, one.name), True) for one in key)
            return self._object(("key", entity), f"{entity} key", parts)
        value = self._field(entity, key[0].name) if key else ValueForm(_GENERATED_ID)
        return _held_by(value, entity, "")

    def _at(self, entity: str, path: Path) -> ValueForm:
        """What a path leads to, through any arrays on the way."""
        value = self._field(entity, path[0])
        for name in path[1:]:
            record = self._element(value).record
            member = (
                next((p for p in record.properties if p.name == name), None) if record else None
            )
            if member is None:
                return _or_none(ANYTHING)
            value = member.value if member.required else _or_none(member.value)
        return value

    def _element(self, value: ValueForm) -> ValueForm:
        """Inside any shapes and arrays."""
        seen = set()
        while value.shape not in seen and (
            value.shape or (value.types == ["array"] and value.items)
        ):
            seen |= {value.shape} if value.shape else set()
            value = self.forms.shapes[value.shape] if value.shape else value.items or value
        return value

    def _compared(self, test: Test) -> ValueForm:
        """A test of an array is a test of its elements."""
        if test.op == "prefix":
            return ValueForm(Field(type="string"))
        value = self._at(test.entity, test.path) if test.path else self._id(test.entity)
        inner = self.forms.shapes[value.shape] if value.shape else value
        if "array" in inner.types:
            value = (inner.items if inner.types == ["array"] else None) or ANYTHING
        if test.op == "range" and value.field.enum:
            value = ValueForm(value.field.replace(enum=()), record=value.record, items=value.items)
        return replace(value, nullable=test.op == "range")

    def _sought(self, test: Test) -> tuple[ValueForm, ...]:
        if test.op == "text":
            return (ValueForm(Field(type="string")),)
        value = replace(self._at(test.entity, test.path), nullable=False)
        return value, _or_none(ValueForm(Field(type="double")))

    def _tested(self, tests: Sequence[Test]) -> Iterator[tuple[str, ValueForm]]:
        for test in tests:
            yield from self._tested(test.nested)
            if test.op in SEARCHES:
                yield from zip(test.parameters, self._sought(test), strict=False)
                continue
            for parameter in test.parameters:
                value = self._compared(test)
                yield parameter, _list(value) if test.op == "in" else value

    def _answer(self, answer: Answer, via: Hop | None, stem: str, ending: str = "") -> ValueForm:
        members = {answer.id: self._id(answer.entity)} if answer.id else {}
        members |= {name: self._field(answer.entity, name) for name in answer.fields}
        for key, name in answer.link_fields.items():
            assert via is not None
            members[key] = self._link_field(via, name)
        for key, hop, include, inner in answer.related:
            if include.count:
                members[key] = ValueForm(Field(type="int"))
            else:
                one = self._answer(inner, hop, f"{stem} {hop.other if hop.many else key}")
                members[key] = _list(one) if hop.many else _or_none(one)
        for _, hop, include, _ in answer.totalled:
            members |= {one.name: self._total(hop.other, one, hop) for one in include.totals}
        properties = (Property(key, value, True) for key, value in members.items())
        return self._object(answer, f"{stem} {ending}", properties)

    def _total(self, entity: str, total: Total, via: Hop | None = None) -> ValueForm:
        result = result_of(self.graph, entity, total, via)
        return ValueForm(result, nullable=not result.required)

    def _group(self, signature: Signature, groups: Groups) -> ValueForm:
        entity, members = signature.operation.entity or "", {}
        for name, path, _, hop in groups.keys:
            value = self._id(hop.other) if hop else self._at(entity, path)
            is_sure = hop.least > 0 if hop else not path[1:]
            members[name] = value if is_sure else _or_none(value)
        members |= {total.name: self._total(entity, total) for total in groups.totals}
        properties = (Property(key, value, True) for key, value in members.items())
        return self._object(signature, f"{signature.name} group", properties)

    def _given(self, key: str, value: ValueForm) -> Property:
        """It may be left out if it can be None or has a default."""
        return Property(key, value, not value.nullable and value.field.default is None)

    def _given_link_fields(self, hop: Hop | None, keys: dict[str, str]) -> Iterator[Property]:
        for key, name in keys.items():
            assert hop is not None
            yield self._given(key, self._link_field(hop, name))

    def _linked(self, linked: Linked) -> ValueForm:
        hop, other = linked.hop, self._id(linked.hop.other)
        if not linked.link_fields:
            return other
        members = [Property("id", other, True), *self._given_link_fields(hop, linked.link_fields)]
        return self._object(("link", hop), f"{hop.source} {hop.other} link", members)

    def _new(self, record: NewRecord) -> ValueForm:
        entity, members = record.entity, []
        if record.id is not None:
            is_made = all(one.type == "objectId" for one in self.graph.identity(entity))
            members.append(Property(record.id, self._id(entity), not is_made))
        members += [self._given(name, self._field(entity, name)) for name in record.fields]
        members += self._given_link_fields(record.hop, record.link_fields)
        across = [(one.key, one.hop, self._linked(one)) for one in record.linked]
        across += [(one.key, one.hop, self._new(one)) for one in record.children if one.hop]
        for key, hop, one in across:
            value = _list(one) if hop.many else one if hop.least else _or_none(one)
            members.append(Property(key, value, hop.least > 0))
        same = (entity, record.hop, tuple((key, one.record) for key, _, one in across))
        return self._object(same, f"new {entity}", members)

    def _assigned(self, change: Assignment) -> Iterator[tuple[str, ValueForm]]:
        entity = change.entity
        for path, parameter in change.values.items():
            value = self._at(entity, path)
            is_amount = path in change.increments
            yield parameter, ValueForm(Field(type=value.field.type)) if is_amount else value
        if change.changes is not None:
            members = (Property(name, self._field(entity, name), False) for name in change.fields)
            yield change.changes, self._object(("changes", entity), f"{entity} changes", members)
        for name, parameter in change.link_values.items():
            assert change.hop is not None
            yield parameter, self._link_field(change.hop, name)
        for inner in change.along:
            yield from self._assigned(inner)


def _unnamed(field: Field) -> tuple[object, ...]:
    """What decides its type."""
    return field.types, field.enum, field.fields, field.items, field.shape


def _held_by(value: ValueForm, entity: str, name: str) -> ValueForm:
    parts = {part.name: getattr(value, part.name) for part in fields(ValueForm)}
    return EntityValue(**parts, entity=entity, name=name)
