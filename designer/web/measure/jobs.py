"""Measures in a process of its own, so that serving pages does not disturb the timings.

The process and the pages talk only through the run's row, so any app process can follow or cancel.
"""

import os
import subprocess
import sys
import time
from datetime import timedelta
from threading import Thread

from django.conf import settings
from django.db import IntegrityError, transaction
from django.utils import timezone

from designer.errors import InputError
from designer.measure.report import fingerprint, write_measurement
from designer.measure.stopping import deferred_signals
from designer.models import MeasurementRun, Project
from designer.web import store

State = MeasurementRun.State
# A run that says nothing for this long has lost its process.
SILENCE = timedelta(minutes=5)
_REPORT_SECONDS = 1


class _Cancelled(Exception):
    pass


def give_up_on_silent_runs() -> None:
    silent = MeasurementRun.objects.filter(
        state=State.RUNNING, heard_at__lt=timezone.now() - SILENCE
    )
    if silent.exists():
        why = (
            "It stopped without a word. The server may have a nestwise_scratch_ database "
            "left to drop."
        )
        silent.update(state=State.FAILED, stage=why)


def start(project: Project, clients: int, *, outgrow_cache: bool) -> None:
    if not settings.MEASURE_URI:
        raise InputError(
            "No MongoDB is set up for measuring. Upload the command's results instead."
        )
    give_up_on_silent_runs()
    mark = fingerprint(store.design_at(project))
    try:
        with transaction.atomic():
            run = project.measurements.create(revision=project.head, fingerprint=mark)
    except IntegrityError:
        raise InputError("Another measurement is running. Try again in a minute.") from None
    paths = [str(settings.PACKAGE.parent), *filter(None, [os.environ.get("PYTHONPATH")])]
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join(paths),
        "NESTWISE_DATA": str(settings.DATA_DIR),
    }
    arguments = map(str, (run.pk, clients, int(outgrow_cache)))
    command = [sys.executable, "-P", "-m", "designer.web.measure.worker", *arguments]
    process = subprocess.Popen(command, env=environment, stdin=subprocess.DEVNULL)
    Thread(target=process.wait, daemon=True).start()


def work(number: int, clients: int = 1, *, outgrow_cache: bool = False) -> None:
    # Here, so that the pages do not load the driver and the sample generator.
    from designer.measure.run import Budget, measure

    row = MeasurementRun.objects.filter(pk=number, state=State.RUNNING)
    run, reported = row.get(), 0.0

    def progress(share: float, text: str) -> None:
        nonlocal reported
        if stopped or time.monotonic() - reported >= _REPORT_SECONDS:
            reported, wanted = time.monotonic(), row.filter(cancel_asked=False)
            if stopped or not wanted.update(share_done=share, stage=text, heard_at=timezone.now()):
                raise _Cancelled

    with deferred_signals() as stopped:
        try:
            design = store.design_at(run.project, run.revision)
            budget = Budget(**settings.MEASURE_BUDGET, clients=clients, outgrow_cache=outgrow_cache)
            measurement = measure(design, settings.MEASURE_URI, budget, progress=progress)
            row.update(state=State.DONE, result=write_measurement(measurement))
        except _Cancelled:
            row.update(state=State.CANCELLED)
        except InputError as error:
            row.update(state=State.FAILED, stage=str(error))
        finally:
            row.update(state=State.FAILED, stage="Something went wrong. The server's log has more.")
