"""Makes fields and shapes of declared members."""

from collections.abc import Collection

from designer import limits
from designer.design.defaults import default_fault
from designer.design.fields import APPLIES_TO, Field
from designer.design.file import build
from designer.errors import DesignError
from designer.importers.documents.fields import UNKEPT_REFERENCES
from designer.importers.draft import Data, Draft, types_of
from designer.importers.models.declared import Member, Record, Reference
from designer.importers.names import entity_name, is_usable
from designer.importers.report import SourcePlace
from designer.importers.schemas.openness import OPEN
from designer.text import quoted

LOST = "Rules that a design cannot hold"
Path = tuple[str, ...]


def no_such_model(reference: Reference) -> str:
    return f"no model {quoted(reference.model[:200])} is in the import"


class Fields:
    """A path starts with the name of the entity or shape."""

    def __init__(self, draft: Draft, models: Collection[str] = ()) -> None:
        self.draft, self.models = draft, models
        self._shapes: dict[Record, str] = {}
        self._unfilled: list[tuple[Record, Data]] = []

    def lose(self, place: SourcePlace, path: Path, what: str, topic: str = LOST) -> None:
        self.draft.report.note("skipped", topic, place, f"{'.'.join(path)}: {what}.")

    def of(self, members: dict[str, Member], path: Path) -> list[Data]:
        fields: list[Data] = []
        for name, member in members.items():
            if is_usable(name) and len(fields) < limits.FIELDS_PER_LEVEL:
                fields.append({"name": name} | self.value(member, (*path, name)))
            else:
                self.lose(member.place, path, f"the field {quoted(name[:60])} is left out")
        return fields

    def value(self, member: Member, path: Path, depth: int = 0) -> Data:
        if member.whole:
            return {key: value for key, value in member.whole.items() if key != "name"}
        field = self._checked(member, path)
        if member.reference:
            what = f"it refers to {member.reference.model} from where a design holds no reference"
            if member.reference.model not in self.models:
                what = no_such_model(member.reference)
            self.lose(member.place, path, what, UNKEPT_REFERENCES)
        if (member.record or member.items) and len(path) + depth > limits.FIELD_NESTING:
            self.lose(member.place, path, "it nests too deep, and so takes any value")
            return {"type": "any"}
        if member.items:
            field["items"] = self.value(member.items, path, depth + 1)
        elif member.record and member.record.uses > 1:
            field["shape"] = self._shape(member.record, path)
        elif member.record:
            field |= self.object(member.record, path)
        if "default" in field and "shape" not in field:
            self._check_default(field, member, path)
        return field

    def object(self, record: Record, path: Path) -> Data:
        members = dict(record.members)
        for name, member in record.every_member():
            if name not in members:
                rules = member.rules | {"required": False}
                members[name] = Member(member.place, rules, member.record, member.items)
        if record.cases:
            self.lose(record.place, path, "the fields of its subtypes stand together, as optional")
        fields = self.of(members, path)
        return {"fields": fields, OPEN: record.is_open} if fields else {}

    def _shape(self, record: Record, path: Path) -> str:
        if record not in self._shapes:
            name = self.draft.shape_names.claim(entity_name(record.name or path[-1]))
            shape = {"name": name, "type": "object", "description": record.description}
            self._shapes[record], self.draft.shapes[name] = name, shape
            self._unfilled.append((record, shape))
        return self._shapes[record]

    def fill_shapes(self) -> None:
        while self._unfilled:
            record, shape = self._unfilled.pop()
            shape |= self.object(record, (shape["name"],))

    def _checked(self, member: Member, path: Path) -> Data:
        """Without the rules that do not concern its type, or that the design refuses."""
        types = set(types_of(member.rules))
        field = {k: v for k, v in member.rules.items() if APPLIES_TO.get(k, types) & types}
        while True:
            try:
                build(Field, field)
            except DesignError as fault:
                self.lose(member.place, path, fault.problem.rstrip("."))
                if fault.key == "type" or fault.key not in field:
                    return {"type": "any"}
                del field[fault.key]
            else:
                return field

    def _check_default(self, field: Data, member: Member, path: Path) -> None:
        if fault := default_fault(build(Field, field), {}):
            if field["default"] not in ([], {}):
                self.lose(member.place, path, f"t{fault[1:-1]}, so it is left out")
            del field["default"]
