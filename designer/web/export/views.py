"""The Export tab: every file with a preview, and the zip."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import wraps
from pathlib import PurePosixPath
from tempfile import TemporaryFile
from typing import IO, Any
from urllib.parse import urlencode

from django import forms
from django.contrib import messages
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_GET

from designer import limits
from designer.errors import InputError
from designer.exports import Export
from designer.exports.archive import write_zip
from designer.exports.registry import DEFAULT_SAMPLES, DEFAULT_SEED
from designer.targets import EXPORT_TARGET_LABELS, get_target
from designer.text import byte_size, quoted
from designer.web.access import DesignView, Level, Opened, design_view
from designer.web.advice import cards
from designer.web.advice.cache import advice_for
from designer.web.editors import inputs
from designer.web.export.loading import load_commands
from designer.web.export.previews import file_preview
from designer.web.report.views import standing
from designer.web.responses import file_name, is_htmx

ERRORS_SHOWN = 50


class ExportForm(forms.Form):
    target = inputs.one_of("For", EXPORT_TARGET_LABELS.items())
    samples = inputs.number("Samples of each", required=True)
    seed = inputs.number("Seed", required=True)

    def __init__(self, opened: Opened) -> None:
        defaults = {
            "target": opened.design.target,
            "samples": DEFAULT_SAMPLES,
            "seed": DEFAULT_SEED,
        }
        super().__init__(
            {key: opened.request.GET.get(key, value) for key, value in defaults.items()}
        )
        self.design = opened.design
        self.is_version = bool(opened.past and opened.past.version)
        self.standing = standing(opened) if opened.past else ""

    def export(self) -> Export:
        if not self.is_valid():
            name, [problem, *_] = next(iter(self.errors.items()))
            raise InputError(f"{self.fields[name].label}: {problem}")
        samples, seed = self.cleaned_data["samples"], self.cleaned_data["seed"]
        advice = advice_for(self.design, self.cleaned_data["target"])
        most = limits.SAMPLES_IN_BROWSER // max(1, len(advice.layout.collections))
        if not 0 <= samples <= most:
            raise InputError(
                f"Here, this design can have from 0 to {most:,} samples of each kind. "
                "The command “nestwise export” writes more."
            )
        standing = " ".join(filter(None, (self.standing, self.unfrozen())))
        return Export(advice, samples, seed, standing)

    def unfrozen(self) -> str:
        """What to say if this is a version that holds no decisions for the chosen target."""
        if not self.is_version or not self.is_valid():
            return ""
        target = get_target(self.cleaned_data["target"])
        if target.name in self.design.decisions:
            return ""
        return f"It holds no decisions for {target.label}, so these files follow today’s advice."


@require_GET
@design_view(Level.VIEW)
def export_tab(request: HttpRequest, opened: Opened) -> HttpResponse:
    options = ExportForm(opened)
    context: dict[str, Any] = {"options": options, "chosen": options.data}
    context["query"] = urlencode(options.data)
    try:
        if opened.design.entities:
            export = context["export"] = options.export()
            first = next(path for path in export.files if path != "README.md")
            file = context["file"] = export.files.get(
                request.GET.get("file", ""), export.files[first]
            )
            advice = advice_for(opened.design, export.target.export_name)
            errors = [found for found in advice.findings if found.severity == "error"]
            context |= {"advice": advice, "errors": len(errors)}
            context["loading"] = load_commands(opened.design, export.target, opened.edition)
            context["findings"] = list(cards.placed(advice, errors[:ERRORS_SHOWN]))
            if not file.path.endswith(".svg"):
                context["preview"] = file_preview(file)
    except InputError as error:
        context["fault"] = str(error)
    template = "export/files.html" if is_htmx(request) else "export/page.html"
    return opened.render(template, tab="export", **context)


def _back_to_the_tab(download: DesignView) -> DesignView:
    """Someone in a browser gets a refusal beside the options that would mend it."""

    @wraps(download)
    def answered(request: HttpRequest, opened: Opened) -> HttpResponse:
        try:
            return download(request, opened)
        except InputError as error:
            if "text/html" not in request.headers.get("Accept", ""):
                raise
            messages.error(request, f"Nothing was downloaded. {error}")
            return redirect(f"{opened.url('export')}?{request.GET.urlencode()}")

    return answered


@require_GET
@design_view(Level.VIEW)
@_back_to_the_tab
def one_file(request: HttpRequest, opened: Opened) -> Any:
    export = ExportForm(opened).export()
    if (file := export.files.get(path := request.GET.get("file", ""))) is None:
        raise InputError(f"This export has no file {quoted(path[: limits.NAME_LENGTH])}.")
    _check_size(export)
    name = PurePosixPath(file.path).name
    return _attachment(name, lambda into: into.writelines(text.encode() for text in file.chunks()))


@require_GET
@design_view(Level.VIEW)
@_back_to_the_tab
def archive(request: HttpRequest, opened: Opened) -> Any:
    options = ExportForm(opened)
    export = options.export()
    _check_size(export)
    name = file_name(export.design.name, f"{opened.edition}-{options.data['target']}.zip")
    return _attachment(name, lambda into: write_zip(export, into))


def _check_size(export: Export) -> None:
    # Samples that cannot be made at all say so when they are read, and other files do without.
    try:
        size = export.data.size
    except InputError:
        return
    if size > limits.SAMPLE_BYTES_IN_BROWSER:
        raise InputError(
            f"These samples would take about {byte_size(size)}, and a download may hold "
            f"{byte_size(limits.SAMPLE_BYTES_IN_BROWSER)}. Ask for fewer, or use “nestwise export”."
        )


def _attachment(name: str, write: Callable[[IO[bytes]], None]) -> FileResponse:
    """Written in full first, so that a fault gives a message and not half a file."""
    with ExitStack() as on_fault:
        content = on_fault.enter_context(TemporaryFile())
        write(content)
        on_fault.pop_all()
    content.seek(0)
    return FileResponse(content, as_attachment=True, filename=name)
