"""Saves any editor's form."""

from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_POST

from designer.design.model import Design
from designer.errors import DesignError, InputError
from designer.web.access import Level, Opened, design_view
from designer.web.editors import design, entities, fields, operations, relationships, storage
from designer.web.editors.base import Editor, Unsaved
from designer.web.editors.operation_items import ItemEditor
from designer.web.responses import announce
from designer.web.saving.conflicts import Conflict, seen_revision

EDITORS: dict[str, type[Editor]] = {
    editor.slug: editor
    for editor in (
        design.SettingsEditor, design.TargetEditor, design.PricesEditor, design.CapacityEditor,
        entities.NewEntity, entities.EntityEditor, entities.KeyEditor, entities.NewUniqueGroup,
        entities.NewVariant, entities.VariantEditor, entities.DiscriminatorEditor,
        entities.NewShape, fields.NewField, fields.FieldEditor,
        relationships.NewRelationship, relationships.RelationshipEditor, relationships.PinEditor,
        operations.NewOperation, operations.OperationEditor, ItemEditor,
        storage.OverrideEditor, storage.NewIndex,
    )
}  # fmt: skip
HAS_FAULTS = 422


@require_POST
@design_view(Level.EDIT)
def save(request: HttpRequest, opened: Opened) -> HttpResponse:
    """Answers with the form alone. Advice, diagram and outline then refresh by themselves."""
    if (editor := EDITORS.get(request.GET.get("form", ""))) is None:
        raise InputError("There is no such form. Reload the page.")
    address = request.GET.dict()
    bound: list[Editor] = []

    def change(newest: Design) -> tuple[Design, str]:
        bound.append(
            editor(newest, address, seen_revision(request, opened.project.head), request.POST)
        )
        return bound[-1].save()

    try:
        revision = opened.edit(change)
    except (Conflict, DesignError, Unsaved) as fault:
        if isinstance(fault, Conflict):
            if bound[-1].button:
                raise  # A form that adds has no input to show it beside.
            bound[-1].conflict = fault
        if isinstance(fault, DesignError):
            bound[-1].blame(fault)
        return opened.render("editors/form.html", HAS_FAULTS, form=bound[-1])
    fresh = editor(opened.design, address, opened.project.head)
    response = opened.render("editors/form.html", form=fresh)
    return announce(response, revision, notice=bound[-1].notice, select=bound[-1].select)
