import time
from concurrent.futures import ThreadPoolExecutor
from random import Random

import pytest

from designer.diagram.engine import DiagramError, Pool

SMALL = "digraph { a -> b }"
_RANDOM = Random(1)
ENDLESS = (
    "digraph {"
    + " ".join(f"{_RANDOM.randrange(1500)} -> {_RANDOM.randrange(1500)}" for _ in range(9000))
    + "}"
)


@pytest.fixture
def pool():
    pool = Pool(light=1, heavy=1)
    yield pool
    pool.close()


def draws(pool):
    return b"node a" in pool.draw(SMALL, "plain", heavy=False)


def test_a_worker_is_reused(pool):
    assert draws(pool)
    [worker] = pool.idle
    assert draws(pool)
    assert pool.idle == [worker]


def test_a_slow_layout_is_stopped_and_the_next_one_works(pool):
    assert draws(pool)
    [worker] = pool.idle
    with pytest.raises(DiagramError, match=r"took more than 0\.2 seconds\. Focus on"):
        pool.draw(ENDLESS, "plain", heavy=False, seconds=0.2)
    assert worker.process.poll() is not None
    assert draws(pool)


def test_what_graphviz_refuses_is_an_error(pool):
    with pytest.raises(DiagramError, match="failed"):
        pool.draw("digraph {", "plain", heavy=False)
    assert draws(pool)


def test_a_worker_that_died_while_idle_is_replaced(pool):
    assert draws(pool)
    pool.idle[0].process.kill()
    pool.idle[0].process.wait()
    assert draws(pool)


def test_a_heavy_layout_stalls_no_light_one_and_its_crash_is_an_error(pool):
    assert draws(pool)
    [worker] = pool.idle
    with ThreadPoolExecutor() as threads:
        heavy = threads.submit(pool.draw, ENDLESS, "plain", heavy=True)
        try:
            while worker.jobs < 2:
                time.sleep(0.01)
            assert draws(pool)
            with pytest.raises(DiagramError, match="Too many diagrams"):
                pool.draw(SMALL, "plain", heavy=True, seconds=0.05)
            assert not heavy.done()
        finally:
            worker.process.kill()
        with pytest.raises(DiagramError, match="failed"):
            heavy.result()
