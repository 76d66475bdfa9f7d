"""The named types that application code declares for a layout, in an order that compiles."""

from collections.abc import Iterable, Iterator

from designer.exports.forms import Forms, ObjectForm, ValueForm
from designer.exports.identifiers import Scope


class Declarations:
    """`reserved` holds the names that the generated file uses for something else."""

    def __init__(self, forms: Forms, reserved: Iterable[str]) -> None:
        self.scope = Scope("PascalCase", reserved)
        self.shapes = forms.shapes
        self.documents = {c: forms.documents(c) for c in forms.layout.collections}
        self.roots = {value.record for values in self.documents.values() for value in values}
        records = [record for record in self.in_order() if isinstance(record, ObjectForm)]
        # Entities have the first pick of names, then shapes.
        self.names = {
            record: self.scope.new(record.title)
            for record in records
            if record.node is not None and record.node.kind == "entity"
        }
        self.shape_names = {name: self.scope.new(name) for name in self.shapes}
        for name, shape in self.shapes.items():
            if shape.record is not None and shape.types == ["object"]:
                self.names[shape.record] = self.shape_names[name]
        for record in records:
            if record not in self.names:
                self.names[record] = self.scope.new(record.title)
            for case in record.cases:
                self.names[case] = self.scope.new(f"{case.title} {record.title}")

    def in_order(self) -> Iterator[ObjectForm | str]:
        """Records, and the names of shapes that are more than a record, each after its parts."""
        for name, shape in self.shapes.items():
            yield from _records(shape)
            if shape.record is None or shape.types != ["object"]:
                yield name
        for documents in self.documents.values():
            for document in documents:
                yield from _records(document)

    def name_of(self, value: ValueForm) -> str | None:
        """The declared type of the value as an object; None if any object will do."""
        if value.shape is not None:
            return self.shape_names[value.shape]
        return self.names[value.record] if value.record is not None else None


def _records(value: ValueForm) -> Iterator[ObjectForm]:
    return (inner.record for inner in value.walk() if inner.record is not None)
