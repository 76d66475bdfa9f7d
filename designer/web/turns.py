"""Shares the server out, so that no person or link can stall the rest.

Every request takes a turn in one lane. A caller has only so many turns at once in each, and the
rest of their requests wait in line. Heavy lanes together never fill the server.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, field
from threading import Event, Lock
from typing import Any

from django.http import HttpRequest, HttpResponse

from designer import limits, stopping
from designer.web.access import held_share
from designer.web.middleware import Handler
from designer.web.responses import refusal

# In a request's environment, under `nestwise serve`.
HAS_GONE = "waitress.client_disconnected"
STEP_ASIDE = "nestwise.step_aside"


@dataclass(frozen=True)
class Lane:
    """`each` and `waiting` are for one caller. Work that `stops` ends when its caller has gone."""

    work: str
    each: int
    in_all: int
    waiting: int
    stops: bool = True


FILES = Lane("downloads and imports", limits.FILES_AT_ONCE, 5, limits.FILES_WAITING)
ADVICE = Lane("diagrams, advice and comparisons", limits.ADVICE_AT_ONCE, 7, limits.OTHERS_WAITING)
# A save is carried out even if its page has been closed since.
QUICK = Lane(
    "requests", limits.OTHERS_AT_ONCE, limits.REQUESTS_AT_ONCE, limits.OTHERS_WAITING, stops=False
)

# By the name of the route. All others are quick.
HEAVY = {
    **dict.fromkeys(
        (
            "compare-migration-file",
            "export-zip", "export-file", "picture-file", "report", "upload", "duplicate",
            "import-preview", "import-create", "import-into-preview", "import-add",
            "measure-upload", "traffic-preview", "traffic-add",
        ),
        FILES,
    ),
    **dict.fromkeys(
        (
            "picture", "advice", "comparison", "status", "element-advice", "workload",
            "operations", "export", "design-file", "compare", "compare-diagram", "compare-schemas",
            "compare-migration", "review", "questions", "flips",
        ),
        ADVICE,
    ),
}  # fmt: skip


class Busy(Exception):
    """The message says whose work is in the way."""


@dataclass(eq=False)
class _Ticket:
    lane: Lane
    caller: Hashable
    called: Event = field(default_factory=Event)


class Turns:
    def __init__(self) -> None:
        self._lock = Lock()
        self._running: list[_Ticket] = []
        self._waiting: list[_Ticket] = []

    @contextmanager
    def taken(
        self,
        lane: Lane,
        caller: Hashable,
        step_aside: Callable[[], AbstractContextManager[object]] = nullcontext,
    ) -> Iterator[None]:
        """Any waiting is done inside `step_aside`."""
        ticket = _Ticket(lane, caller)
        try:
            self._join(ticket)
            if not ticket.called.is_set():
                with step_aside():
                    is_called = stopping.wait(ticket.called.wait, limits.WAITING_SECONDS)
                if not is_called:
                    raise Busy(f"Nestwise is still busy with earlier {lane.work}. Try again later.")
            yield
        finally:
            with self._lock:
                (self._running if ticket.called.is_set() else self._waiting).remove(ticket)
                self._call_next(lane, after=caller)

    def _join(self, ticket: _Ticket) -> None:
        lane = ticket.lane
        with self._lock:
            self._waiting.append(ticket)
            self._call_next(lane)
            if ticket.called.is_set():
                return
            if _callers(self._waiting, lane)[ticket.caller] > lane.waiting:
                raise Busy(
                    f"Too many {lane.work} are under way for you, or for the link that you use. "
                    "Let them finish or cancel some, then try again."
                )
            if len(self._waiting) > limits.REQUESTS_WAITING:
                raise Busy("Nestwise is too busy just now. Try again in a moment.")

    def _call_next(self, lane: Lane, after: Hashable = None) -> None:
        """Whoever has least under way goes first, and whoever has just had a turn goes last."""
        # A stable sort, so each caller's own requests keep their order.
        self._waiting.sort(key=lambda ticket: ticket.caller == after)
        while (running := _callers(self._running, lane)).total() < lane.in_all:
            ready = [t for t in self._waiting if t.lane is lane and running[t.caller] < lane.each]
            if not ready:
                return
            ticket = min(ready, key=lambda ticket: running[ticket.caller])
            self._waiting.remove(ticket)
            self._running.append(ticket)
            ticket.called.set()


def _callers(tickets: list[_Ticket], lane: Lane) -> Counter[Hashable]:
    return Counter(ticket.caller for ticket in tickets if ticket.lane is lane)


def caller_of(request: HttpRequest, key: str) -> Hashable:
    """All who hold one link are one caller, since anyone can open it in many browsers."""
    return request.user.pk or held_share(request, key) or request.META.get("REMOTE_ADDR", "")


class TakeTurns:
    def __init__(self, get_response: Handler) -> None:
        self.get_response, self.turns = get_response, Turns()

    def __call__(self, request: HttpRequest) -> HttpResponse:
        try:
            with ExitStack() as request.META["nestwise.turn"]:
                return self.get_response(request)
        except stopping.Abandoned:
            return HttpResponse(status=499)  # As nginx logs it. Nobody reads this.

    def process_view(
        self, request: HttpRequest, view: object, positional: object, named: dict[str, Any]
    ) -> HttpResponse | None:
        assert request.resolver_match is not None
        lane = HEAVY.get(request.resolver_match.view_name, QUICK)
        caller, held = caller_of(request, named.get("key", "")), request.META["nestwise.turn"]
        if lane.stops and HAS_GONE in request.META:
            held.enter_context(stopping.when(request.META[HAS_GONE]))
        try:
            step_aside = request.META.get(STEP_ASIDE, nullcontext)
            held.enter_context(self.turns.taken(lane, caller, step_aside))
        except Busy as busy:
            response = refusal(request, str(busy), 429)
            response["Retry-After"] = "10"
            return response
        stopping.check()
        return None
