"""What a step costs on MongoDB, in trips: one trip is a request that does nothing.

The price is linear: each of the `Work` quantities times its rate. docs/cost-model.md explains.
"""

from operator import mul
from typing import NamedTuple

from designer.layout.documents import Documents
from designer.layout.steps import Step


class Work(NamedTuple):
    requests: float = 0
    documents_read: float = 0
    keys_read: float = 0
    kb_loaded: float = 0
    kb_returned: float = 0
    write_requests: float = 0
    documents_written: float = 0
    kb_written: float = 0
    keys_written: float = 0
    cache_misses: float = 0
    kb_from_disk: float = 0


# MongoDB publishes no per-operation costs, so every rate is Nestwise's own assumption.
RATES = Work(
    requests=1,
    documents_read=0.02,
    keys_read=0.004,
    kb_loaded=0.004,
    kb_returned=0.02,
    write_requests=0.5,
    documents_written=0.5,
    kb_written=0.02,
    keys_written=0.1,
    cache_misses=0.5,  # an SSD read takes about half a round trip in a data centre
    kb_from_disk=0.01,
)
# The part of the server's cache that one collection can count on.
CACHE_BYTES = 4e9


def miss_share(step: Step, documents: Documents) -> float:
    """How often a document is not in memory, if all are wanted equally often."""
    total = documents.count(step.store) * step.size
    return 1 - CACHE_BYTES / total if total > CACHE_BYTES else 0


def work(step: Step, missed: float = 0) -> Work:
    kb = step.documents * step.size / 1000
    loaded = step.action != "insert"
    misses = missed * loaded
    if step.writes:
        return Work(
            requests=step.requests,
            write_requests=step.requests,
            documents_written=step.documents,
            kb_written=kb,
            keys_written=step.keys,
            cache_misses=misses * step.documents,
            kb_from_disk=misses * kb,
        )
    return Work(
        requests=step.requests,
        documents_read=step.documents,
        keys_read=step.keys,
        kb_loaded=kb,
        kb_returned=step.returned / 1000,
        cache_misses=misses * step.documents,
        kb_from_disk=misses * kb,
    )


def price(step: Step, documents: Documents) -> float:
    return float(sum(map(mul, work(step, miss_share(step, documents)), RATES)))
