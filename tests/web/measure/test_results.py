from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from designer import edits
from designer.design.file import read_design
from designer.measure.report import Measurement, fingerprint, write_measurement
from designer.models import MeasurementRun
from designer.web import store

MARKUP = "<script>alert(1)</script>"


def results_for(design):
    effort = {"requests": 1, "documents": None, "keys": None, "bytes": 90}
    times = dict.fromkeys(
        ("per_second", "calls", "median_ms", "p95_ms", "spread_ms", "predicted_cost"), 1
    )
    sizes = dict.fromkeys(
        ("data_bytes", "index_bytes", "predicted_data_bytes", "predicted_index_bytes"), 9
    )

    def layout(name, cost):
        costs = dict.fromkeys(
            ("predicted", "predicted_at_full_size", "measured", "low", "high"), cost
        )
        operation = {"name": MARKUP, "effort": effort, "predicted_effort": effort, **times}
        return {
            "name": name,
            "recommended": cost == 1,
            "within_noise": False,
            "differences": [MARKUP],
            "operations": [operation],
            **costs,
            **sizes,
        }

    measurement = Measurement(
        design="Blog",
        fingerprint=fingerprint(design),
        measured_at=timezone.now(),
        server=MARKUP,
        records=10,
        rounds=5,
        seed=1,
        notes=[MARKUP],
        layouts=[layout("Recommended", 1), layout(MARKUP, 2.47)],
    )
    return write_measurement(measurement).encode()


@pytest.fixture
def visit(signed_in, project):
    def visited(path, content=None, state=""):
        url = f"/d/{project.key}{state}/{path}"
        if content is None:
            return signed_in.get(url).text
        return signed_in.post(
            url, {"file": SimpleUploadedFile("r.json", content)}, headers={"HX-Request": "true"}
        ).text

    return visited


def change_count(project, owner, count):
    store.edit(project, owner, lambda design: (edits.update(design, "Post", count=count), "Edited"))


def test_an_upload_shows_in_the_card_and_the_report_as_text(visit):
    card = visit("measure/upload/", results_for(read_design(visit("file/").encode())))
    for page in (card, visit("report/")):
        assert "2.47×, slower" in page
        assert MARKUP not in page
        assert "Stale" not in page
    assert "2.47" in visit("report/?as=markdown")


def test_results_go_stale_with_the_design_but_not_at_their_revision(visit, project, owner):
    results = results_for(store.design_at(project))
    change_count(project, owner, 7)
    assert "Stale" in visit("measure/upload/", results)
    assert MeasurementRun.objects.get().revision == 1
    assert "Stale" in visit("report/")
    assert "Stale" not in visit("measure/", state="-r1")
    store.undo(project, owner)
    assert "Stale" not in visit("measure/")


def test_a_wrong_file_is_refused(visit, project):
    other = store.design_at(project).replace(operations=())
    assert "another design" in visit("measure/upload/", results_for(other))
    assert "not the output" in visit("measure/upload/", b"{")
    assert not MeasurementRun.objects.exists()


def test_measuring_needs_a_server_from_the_settings_and_runs_one_at_a_time(
    visit, project, settings
):
    assert ">Measure<" not in visit("measure/")
    assert "No MongoDB is set up" in visit("measure/start/", b"")
    settings.MEASURE_URI = "unused"
    project.measurements.create(revision=1)
    assert "Another measurement is running" in visit("measure/start/", b"")
    project.measurements.update(heard_at=timezone.now() - timedelta(hours=1))
    assert "stopped without a word" in visit("measure/")


@pytest.mark.parametrize("clients", ["0", "9", "2.5", "many", "٣"])
def test_no_more_clients_than_the_operator_allows(signed_in, project, settings, clients):
    settings.MEASURE_URI = "unused"
    url = f"/d/{project.key}/measure/start/"
    assert "from 1 to 8" in signed_in.post(url, {"clients": clients}).text
    assert not MeasurementRun.objects.exists()
