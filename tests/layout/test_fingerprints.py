"""Nothing that is kept from one calculation to the next rests on a hash."""

import gc

from designer.advice import advise
from designer.design.storage import Choice
from designer.examples import load_example
from designer.layout import fingerprints
from designer.layout.fingerprints import fingerprint
from designer.layout.holdings import Holding
from designer.layout.memo import Memo
from tests.advice.test_revisions import outcome


def test_descriptions_with_one_hash_have_two_fingerprints():
    assert hash(-1) == hash(-2)
    assert fingerprint("size", -1) is not fingerprint("size", -2)
    assert fingerprint("size", -1) is fingerprint("size", -1)


def test_tasks_with_one_hash_have_two_results():
    memo = Memo(advise(load_example("blog")).layout.documents, None)
    assert [memo.recall(task, abs, task).value for task in (-1, -2, -1)] == [1, 2, 1]


def test_the_advice_is_the_same_when_every_choice_and_holding_has_one_hash(monkeypatch):
    expected = outcome(advise(load_example("blog"), "cosmos"), compared=True)["explained"]
    with monkeypatch.context() as patch:
        patch.setattr(Choice, "__hash__", lambda _: 0)
        patch.setattr(Holding, "__hash__", lambda _: 0)
        found = outcome(advise(load_example("blog"), "cosmos"), compared=True)["explained"]
        gc.collect()
    assert found == expected


def test_fingerprints_go_with_the_advice_that_took_them():
    design = load_example("shop")
    gc.collect()
    before = set(fingerprints._issued.values())
    advice = advise(design)
    assert set(fingerprints._issued.values()) > before
    del advice
    assert set(fingerprints._issued.values()) == before
