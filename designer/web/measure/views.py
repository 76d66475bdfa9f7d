"""The measurements card of the Advice tab and of a review."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_GET, require_POST

from designer import limits
from designer.errors import InputError
from designer.measure.report import fingerprint, read_measurement, write_measurement
from designer.models import MeasurementRun
from designer.targets import get_target
from designer.web import store
from designer.web.access import Level, Opened, design_view
from designer.web.measure import jobs
from designer.web.measure.results import shown_with

State = MeasurementRun.State
# An upload may be of a design as it was this many edits ago.
REVISIONS_SEARCHED = 25


def _card(opened: Opened) -> HttpResponse:
    project, latest = opened.project, None
    if opened.can_follow and not opened.past:
        jobs.give_up_on_silent_runs()
        latest = project.measurements.defer("result").first()
    return opened.render(
        "measure/card.html",
        shown=shown_with(opened),
        latest=latest,
        is_offered=opened.can_edit and get_target(opened.design.target).is_measurable,
        most_clients=settings.MEASURE_CLIENTS,
        has_server=bool(settings.MEASURE_URI),
    )


@require_GET
@design_view(Level.VIEW)
def card(request: HttpRequest, opened: Opened) -> HttpResponse:
    return _card(opened)


@require_POST
@design_view(Level.EDIT)
def start(request: HttpRequest, opened: Opened) -> HttpResponse:
    clients, most = request.POST.get("clients") or "1", settings.MEASURE_CLIENTS
    if clients not in map(str, range(1, most + 1)):
        raise InputError(f"The clients must number from 1 to {most}.")
    jobs.start(opened.project, int(clients), outgrow_cache="outgrow_cache" in request.POST)
    return _card(opened)


@require_POST
@design_view(Level.EDIT)
def cancel(request: HttpRequest, opened: Opened) -> HttpResponse:
    opened.project.measurements.filter(state=State.RUNNING).update(cancel_asked=True)
    return _card(opened)


@require_POST
@design_view(Level.EDIT)
def upload(request: HttpRequest, opened: Opened) -> HttpResponse:
    if (file := request.FILES.get("file")) is None:
        raise InputError("Choose the file that “nestwise measure --json” printed.")
    measurement, project = read_measurement(file.read(limits.MEASUREMENT_BYTES + 1)), opened.project
    recent = range(project.head, max(project.head - REVISIONS_SEARCHED, 0), -1)
    mark = measurement.fingerprint
    revision = next((n for n in recent if fingerprint(store.design_at(project, n)) == mark), None)
    if revision is None:
        raise InputError(
            "That measured another design, or a much older state of this one. "
            "Download the design file and measure it again."
        )
    result = write_measurement(measurement)
    project.measurements.create(
        revision=revision, fingerprint=mark, state=State.DONE, result=result
    )
    return _card(opened)
