import gc
import weakref
from concurrent.futures import ThreadPoolExecutor
from threading import Event

from designer.caching import by_identity, cached_property


class Report:
    def __init__(self):
        self.begun, self.may_end, self.runs = Event(), Event(), 0

    @cached_property
    def text(self):
        self.runs += 1
        self.begun.set()
        return self.may_end.wait(20)


def test_a_slow_property_holds_up_only_its_own_object_and_runs_once():
    slow, quick = Report(), Report()
    quick.may_end.set()
    with ThreadPoolExecutor(2) as others:
        waiting = [others.submit(lambda: slow.text) for _ in range(2)]
        slow.begun.wait()
        assert quick.text
        slow.may_end.set()
        assert all(each.result() for each in waiting)
    assert slow.runs == 1


def test_a_result_lasts_exactly_as_long_as_its_subject():
    twin_of, subject = by_identity(lambda _: Report()), Report()
    twin = weakref.ref(twin_of(subject))
    assert twin_of(subject) is twin()
    assert twin_of(Report()) is not twin()
    del subject
    gc.collect()
    assert twin() is None
