"""diagram.mmd: the entity diagram in Mermaid's language."""

import re
from collections.abc import Iterator

from designer.design.fields import Field
from designer.design.graph import Graph
from designer.design.model import Design, Entity
from designer.diagram.entities import crows_foot
from designer.exports.registry import Export, ExportFile, FileGroup

GROUP = FileGroup(
    "Mermaid", "The entities and their relationships. Paste it into a `mermaid` block of a README."
)
_PARENT_ENDS = {"one": "||", "optional": "|o", "many": "}o", "some": "}|"}
_CHILD_ENDS = {"one": "||", "optional": "o|", "many": "o{", "some": "|{"}
# Punctuation, an underscore that Markdown would take for emphasis, and the start of
# "direction TB", which Mermaid obeys even inside quotes.
_SPECIAL = re.compile(
    r"[^\w ,.'()\-\xa1-\U0010ffff]|(?<![^\W_])_|_(?![^\W_])|d(?=irection\s)|^\W|(?<=^\d)\.", re.I
)
_NOT_IN_WORD = re.compile(r"[^\w]|[^\x00-\x7f\xc0-\uffff]")
_KEY_MARKS = re.compile(r"(pk|fk|uk)(?![a-z0-9_])", re.I)


def files(export: Export) -> Iterator[ExportFile]:
    yield ExportFile("diagram.mmd", GROUP, "text", lambda: entity_diagram(export.design))


def entity_diagram(design: Design) -> str:
    graph = Graph(design)
    lines = ["erDiagram"]
    for entity in design.entities:
        attributes = [f"        {line}" for line in _attributes(graph, entity)]
        name = f"    {_quoted(entity.name)}"
        lines += [f"{name} {{", *attributes, "    }"] if attributes else [name]
    for link in design.relationships:
        ends = _PARENT_ENDS[crows_foot(link, "parents")], _CHILD_ENDS[crows_foot(link, "children")]
        joined = f"{_quoted(link.parent)} {'--'.join(ends)} {_quoted(link.child)}"
        lines.append(f"    {joined} : {_quoted(link.name)}")
    return "\n".join(lines) + "\n"


def _quoted(text: str) -> str:
    return '"' + _SPECIAL.sub(lambda match: f"#{ord(match[0])};", text) + '"'


def _word(name: str) -> str:
    """The nearest that Mermaid takes as an attribute's name, which cannot be quoted."""
    word = re.sub("_+", "_", _NOT_IN_WORD.sub("_", name)).rstrip("_") or "field"
    return f"_{word}" if word[0].isdigit() or _KEY_MARKS.match(word) else word


def _type(field: Field) -> str:
    if field.type == "array":
        return f"{_type(field.items) if field.items else 'any'}[]"
    return _word(field.shape) if field.shape else "-or-".join(field.types)


def _attributes(graph: Graph, entity: Entity) -> Iterator[str]:
    identity = {field.name for field in graph.identity(entity.name)}
    cases = entity.variants.cases if entity.variants else ()
    fields = [(field, "") for field in graph.fields(entity.name)]
    fields += [(field, f"{case.name} only") for case in cases for field in case.fields]
    for field, only in fields:
        word = _word(field.name)
        mark = "PK" if field.name in identity else "UK" if field.unique else ""
        comment = ", ".join(filter(None, (field.name if word != field.name else "", only)))
        yield " ".join(filter(None, (_type(field), word, mark, comment and _quoted(comment))))
