"""Asks the app for too much, in each way, and prints its answers. Run by test_refusals."""

import json
import time
from unittest.mock import patch

from django.core.files.uploadedfile import SimpleUploadedFile

from benchmarks.app import Tab
from designer import limits
from tests.support.forms import HTMX
from tests.support.sketch import design, entity

tab = Tab(design([entity("Scan", size=1_000_000)]))
here = tab.project.get_absolute_url()


def file(size):
    return SimpleUploadedFile("file.json", b" " * size)


def get(path):
    return tab.client.get(here + path, headers=HTMX).text


def post(path, **values):
    return tab.client.post(path, values, headers=HTMX).text


answers = {
    "design": post("/upload/", file=file(limits.DESIGN_FILE_BYTES + 1)),
    "import": post("/import/preview/", files=file(limits.IMPORT_UPLOAD_BYTES + 1)),
    "files": post("/import/preview/", files=[file(1) for _ in range(limits.IMPORT_FILES + 2)]),
    "measurement": post(f"{here}measure/upload/", file=file(limits.MEASUREMENT_BYTES + 1)),
    "comment": post(f"{here}threads/new/", body="x" * (limits.TEXT_LENGTH + 1)),
    "form": post(f"{here}threads/new/", body="x" * 5_000_000),
    "samples": get(f"export/zip/?samples={limits.SAMPLES_IN_BROWSER + 1}"),
    "sample bytes": get(f"export/zip/?samples={limits.SAMPLES_IN_BROWSER}"),
}
# The clock stands still, so that the minute cannot pass on a slow machine.
with patch("time.time", return_value=time.time()):
    for _ in range(limits.POSTS_PER_MINUTE + 1):
        answers["comments"] = post(f"{here}threads/new/", body="Again")
with patch.object(limits, "REQUESTS_PER_MINUTE", 0):
    answers["requests"] = get("heading/")
print(json.dumps(answers))
