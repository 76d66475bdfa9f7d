"""The home page: one's designs, and the ways to start another."""

from functools import cache

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.http import require_GET, require_POST

from designer import limits
from designer.design.file import build, read_design, write_design
from designer.design.model import Design
from designer.errors import InputError
from designer.examples import EXAMPLES, load_example
from designer.targets import TARGET_LABELS
from designer.text import quoted
from designer.web import store
from designer.web.access import Level, Opened, design_view, projects_of, signed_in
from designer.web.responses import download, go_to


@require_GET
def home(request: HttpRequest) -> HttpResponse:
    user = signed_in(request)
    projects = projects_of(user)
    context = {
        "projects": projects.filter(deleted_at=None),
        "examples": _examples(),
        "targets": TARGET_LABELS,
        "deleted": projects.filter(owner=user).exclude(deleted_at=None),
    }
    return render(request, "home/home.html", context)


@cache
def _examples() -> dict[str, Design]:
    return {name: load_example(name) for name in EXAMPLES}


def _start(request: HttpRequest, design: Design, summary: str) -> HttpResponse:
    return go_to(request, store.create(signed_in(request), design, summary).get_absolute_url())


@require_POST
def create(request: HttpRequest) -> HttpResponse:
    name = request.POST.get("name", "").strip() or "Untitled design"
    design = build(Design, {"name": name, "target": request.POST.get("target", "mongodb")})
    return _start(request, design, "Created the design")


@require_POST
def copy_example(request: HttpRequest) -> HttpResponse:
    if (design := _examples().get(request.POST.get("example", ""))) is None:
        raise InputError("There is no such example.")
    return _start(request, design, f"Started from the example {quoted(design.name)}")


@require_POST
def upload(request: HttpRequest) -> HttpResponse:
    if (file := request.FILES.get("file")) is None:
        raise InputError("Choose a design file to upload.")
    design = read_design(file.read(limits.DESIGN_FILE_BYTES + 1))
    return _start(request, design, "Uploaded the design")


@require_POST
@design_view(Level.VIEW)
def duplicate(request: HttpRequest, opened: Opened) -> HttpResponse:
    name = opened.design.name
    copy = opened.design.replace(name=f"{name[: limits.NAME_LENGTH - 7]} (copy)", id=None)
    return _start(request, copy, f"Copied {quoted(name)}")


@require_POST
@design_view(Level.EDIT)
def rename(request: HttpRequest, opened: Opened) -> HttpResponse:
    name = build(Design, {"name": request.POST.get("name", "").strip()}).name
    opened.edit(lambda design: (design.replace(name=name), f"Renamed the design to {quoted(name)}"))
    return go_to(request, "/")


@require_POST
@design_view(Level.MANAGE)
def delete(request: HttpRequest, opened: Opened) -> HttpResponse:
    opened.project.deleted_at = timezone.now()
    opened.project.save(update_fields=["deleted_at"])
    messages.info(request, f"Deleted {quoted(opened.project.name)}. You can restore it below.")
    return redirect("home")


@require_POST
@design_view(Level.MANAGE, deleted=True)
def restore(request: HttpRequest, opened: Opened) -> HttpResponse:
    opened.project.deleted_at = None
    opened.project.save(update_fields=["deleted_at"])
    return redirect("home")


@require_GET
@design_view(Level.VIEW)
def design_file(request: HttpRequest, opened: Opened) -> HttpResponse:
    design = opened.design
    return download(
        write_design(design), "application/json", design.name, f"{opened.edition}.design.json"
    )
