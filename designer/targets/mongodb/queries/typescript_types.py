"""TypeScript's types for what functions take and give, in terms of those in models/types.ts."""

from collections.abc import Iterator, Mapping

from designer.design.values import FieldType
from designer.exports.forms import Forms, ObjectForm, ValueForm
from designer.exports.identifiers import Scope
from designer.exports.literals import string
from designer.layout.slots import Role
from designer.queries.forms import EntityValue
from designer.targets.mongodb.exports.typescript import DriverTypes

NAMESPACE = "Stored"
# What queries.ts imports, or takes from JavaScript.
_TAKEN = (
    *DriverTypes.importable, NAMESPACE, "Array", "BSON", "BigInt", "ClientSession", "Collection",
    "Date", "Db", "Document", "Error", "Map", "Math", "NonNullable", "Number", "Object", "Promise",
    "Record", "RegExp", "Set",
)  # fmt: skip


class SignatureTypes(DriverTypes):
    def __init__(self, forms: Forms) -> None:
        super().__init__(forms)
        self._scope = Scope("PascalCase", _TAKEN)
        self._names: dict[ObjectForm, str] = {}
        self._stored = dict(self._stored_types())

    def _stored_types(self) -> Iterator[tuple[tuple[str, str], str]]:
        """For each entity's fields and its id, the type that its own documents give them."""
        for record in self.declared.names:
            node = record.node
            if node is None or node.kind != "entity":
                continue
            if node is not self.forms.layout.home(node.entity).node:
                continue
            for holder in (record, *record.cases):
                for member in holder.properties:
                    slot = member.slot
                    if slot is None or slot.hop is not None or "any" in member.value.types:
                        continue
                    kind = f"{NAMESPACE}.{self.declared.names[holder]}[{string(member.name)}]"
                    if member.value.nullable or not member.required:
                        kind = f"NonNullable<{kind}>"
                    if slot.role in (Role.FIELD, Role.ID):
                        yield (node.entity, slot.source), kind
                    if slot is node.identity:
                        yield (node.entity, ""), kind

    def parameters(self, values: Mapping[str, ValueForm]) -> dict[str, str]:
        return {name: self.result(value) for name, value in values.items()}

    def result(self, value: ValueForm | None) -> str:
        return " | ".join(self._options(value)) if value else "void"

    def declarations(self) -> list[str]:
        texts: list[str] = []
        while waiting := list(self._names.items())[len(texts) :]:
            texts += [self._interface(name, record) for record, name in waiting]
        return texts

    def _options(self, value: ValueForm) -> list[str]:
        if isinstance(value, EntityValue) and (
            kind := self._stored.get((value.entity, value.name))
        ):
            self.used.add(NAMESPACE)
            return [kind, "null"] if value.nullable else [kind]
        return super()._options(value)

    def _of_type(self, value: ValueForm, type_name: FieldType) -> list[str]:
        if type_name == "geoPoint" or (type_name == "object" and value.shape):
            self.used.add(NAMESPACE)
            return [f"{NAMESPACE}.{name}" for name in super()._of_type(value, type_name)]
        if type_name == "object" and (record := value.record):
            if record not in self._names:
                self._names[record] = self._scope.new(record.title)
            return [self._names[record]]
        return super()._of_type(value, type_name)
