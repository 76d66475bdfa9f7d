"""The design documents, the script that installs them, and the README's part on requests."""

from collections.abc import Iterator
from functools import partial

from designer.exports.literals import json_file
from designer.exports.readme import escaped
from designer.exports.registry import Export, ExportFile, FileGroup
from designer.layout.model import Layout, type_value
from designer.layout.slots import Node
from designer.targets.couchdb.exports.helpers import for_callers, script
from designer.targets.couchdb.exports.maps import map_function
from designer.targets.couchdb.exports.validation import validation_function
from designer.targets.couchdb.planning.places import is_named_by_key
from designer.targets.couchdb.views import View
from designer.targets.couchdb.wording import VIEW_NAME, built_views, operation_text
from designer.text import listed

VALIDATION = "nestwise_validation"
VIEWS = FileGroup(
    "Design documents",
    "One for each view, so that changing one rebuilds no other, and one with the "
    "`validate_doc_update` function. In PouchDB, `put` them or let them replicate.",
    "views/NAME.json",
)
INSTALL = FileGroup(
    "Set-up",
    "`node install.mjs http://localhost:5984/DATABASE` creates the database and installs the "
    "design documents, and can run again. `--samples` also stores the samples.",
)
KEYS = FileGroup("Keys", "The functions that the requests use to spell ids and keys.")
READABLE = FileGroup("To read", "The functions in the design documents, laid out for a reviewer.")


def files(export: Export) -> Iterator[ExportFile]:
    views = sorted(set(built_views(export.layout).values()), key=lambda view: view.name)
    for view in views:
        yield ExportFile(f"views/{view.name}.json", VIEWS, "json", partial(_view, export, view))
    yield ExportFile(f"views/{VALIDATION}.json", VIEWS, "json", partial(_validation, export))
    yield ExportFile("functions.js", READABLE, "javascript", partial(_functions, export, views))
    yield ExportFile("install.mjs", INSTALL, "javascript", partial(script, "install.mjs"))
    yield ExportFile("keys.mjs", KEYS, "javascript", for_callers, partial(_readme, export.layout))


def _design_document(export: Export, name: str, **content: object) -> str:
    """The mark tells install.mjs which design documents are its own."""
    mark = {"design": export.design.name}
    return json_file(
        {"_id": f"_design/{name}", "language": "javascript", **content, "nestwise": mark}
    )


def _view(export: Export, view: View) -> str:
    functions = {"map": map_function(view), "reduce": view.measure.reduce}
    return _design_document(export, view.name, views={VIEW_NAME: functions})


def _validation(export: Export) -> str:
    function = validation_function(export.layout, export.forms)
    return _design_document(export, VALIDATION, validate_doc_update=function)


def _functions(export: Export, views: list[View]) -> Iterator[str]:
    for view in views:
        yield f"// {view.name}, reduced by {view.measure.reduce}\n({map_function(view)});\n\n"
    yield f"// {VALIDATION}\n({validation_function(export.layout, export.forms)});\n"


def _readme(layout: Layout) -> Iterator[str]:
    yield "\n## Ids\n"
    yield "All documents share one database. A reference holds the whole `_id`.\n"
    yield f"| {escaped(layout.documents.catalog.names.type)} | \\_id is that, a colon, and |"
    yield "|---|---|"
    for root in (root for collection in layout.collections for root in collection.roots):
        yield f"| {escaped(type_value(root) or '')} | {_id_form(layout, root)} |"
    if not layout.design.operations:
        return
    yield "\n## Requests\n"
    yield _ABOUT_REQUESTS
    for operation in layout.design.operations:
        yield f"\n### {escaped(operation.name)}\n"
        # Indented, since users' names could end a fenced block.
        yield from (
            f"    {line}".rstrip() for line in operation_text(layout, operation).splitlines()
        )


def _id_form(layout: Layout, root: Node) -> str:
    if root.kind == "link":
        first, second = (escaped(slot.name) for slot in root.slots[0].parts)
        return f"{first}, a bar and {second}, so that no link is stored twice"
    key = layout.graph.identity(root.entity) if root.kind == "entity" else ()
    if not key:
        return "a random UUID"
    spelled = f"{listed(escaped(field.name) for field in key)}, as `idOf` spells it"
    return (
        f"{spelled}. Requests take that value"
        if is_named_by_key(layout.graph, root.entity)
        else spelled
    )


_ABOUT_REQUESTS = """\
- A body is JavaScript over the operation's parameters, given as documents store them. An open end
  of a range is `null`, and CouchDB refuses one that ends before it starts. What stands between
  braces in a path is to be percent-encoded.
- A variable from an earlier step holds each id once. Skip a step that has nothing to ask for.
  `_all_docs` gives a row without `doc` for an id that is missing or deleted.
- The row of an embedded record has it in `value.record`, and its positions in the document's
  arrays in `value.at`.
- The key of a reduced row ends with its group. A period is the start of a date, such as `2024-01`.
- In PouchDB, call `db.query("NAME/rows", body)`, once for each of the `queries` if it has them.
- A write is atomic only for one document. On status 409, or a `conflict` in the answer of
  `_bulk_docs`, fetch that document again and repeat the change. Save a document once, even if two
  steps bring it."""
