"""How long one person waits while another's heavy request runs in the same process."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import count
from statistics import median
from time import sleep

from benchmarks.app import Tab, large_design
from benchmarks.editing import timed
from benchmarks.importing import INPUTS

PAUSE = 0.1


def import_fineract(tab: Tab) -> None:
    for _ in range(3):
        with (INPUTS / "sql" / "fineract.mysql.sql").open("rb") as file:
            assert tab.client.post("/import/create/", {"files": file}).status_code == 302


def main() -> None:
    light, heavy, numbers = Tab(large_design(10)), Tab(large_design(1_000)), count()

    def save() -> float:
        form = light.form("field", light.design.entities[0].fields[0].id)
        sleep(PAUSE)
        return timed(partial(light.send, form, description=f"Note {next(numbers)}"))[0]

    loads = {
        "advice on 1,000 entities": partial(heavy.get, "advice/"),
        "their full diagram": partial(heavy.get, "picture/", focus="off"),
        "their export": partial(heavy.get, "export/zip/"),
        "importing Fineract": partial(import_fineract, heavy),
    }
    print("Saving a field beside someone's heavy request, against alone, by the wall clock")
    for label, load in loads.items():
        alone, beside = median(save() for _ in range(9)), []
        with ThreadPoolExecutor(1) as other:
            running = other.submit(load)
            while not (beside and running.done()):
                beside.append(save())
            running.result()
        print(
            f"  {label:25} {median(beside) / alone:4.1f}× ({1000 * median(beside):.0f} ms against "
            f"{1000 * alone:.0f} ms; the slowest of {len(beside)} took {1000 * max(beside):.0f} ms)"
        )
