"""The calls of a sample, and the order in which each client made them."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from designer.capture.mongodb.recordings.entries import Entry
from designer.capture.mongodb.translating.steps import Step
from designer.design.graph import Hop

if TYPE_CHECKING:
    from designer.capture.mongodb.following.ties import Form, Tie

# What a call and the one that follows it may share. A pool hands on its sessions and connections
# more often than not, but only the host is certain.
SESSION, CONNECTION, HOST = LANES = range(3)


@dataclass(slots=True, eq=False)
class Call:
    """`ids`: as `Step.ids`, with the values. `given`: a hash of all its values."""

    entry: Entry
    step: Step
    form: "Form"
    ids: dict[Hop | None, set[Hashable]]
    given: int | None
    written: set[Hashable]
    leader: "Call | None" = None
    followers: "list[tuple[Tie, Call]]" = field(default_factory=list)

    @property
    def head(self) -> "Call":
        call = self
        while call.leader:
            call = call.leader
        return call

    @property
    def batch(self) -> int | None:
        """For how many ids it asks; None if it goes by none."""
        return None if self.form.key is False else len(self.ids.get(self.form.key, ()))


@dataclass(slots=True, eq=False)
class Event:
    """A call on a timeline. For each kind of lane: its own, its place there, and the first place
    that can have been started after it ended."""

    call: Call
    start: float
    end: float
    rank: int = 0  # on the whole timeline
    lanes: list["Lane | None"] = field(default_factory=list)
    places: list[int] = field(default_factory=list)
    nexts: list[int] = field(default_factory=list)

    def before(self, kind: int) -> "Event | None":
        lane, place = self.lanes[kind], self.places[kind]
        return lane.events[place - 1] if lane and place else None


class Lane:
    def __init__(self) -> None:
        self.events: list[Event] = []
        self.starts: list[float] = []
        self.places: dict[Form, list[int]] = defaultdict(list)


class Timeline:
    """The calls in the order in which they started, or `backward`, as if time ran the other way."""

    def __init__(self, calls: Iterable[Call], *, backward: bool = False) -> None:
        if backward:
            events = [Event(one, -one.entry.end, -one.entry.start) for one in calls][::-1]
        else:
            events = [Event(one, one.entry.start, one.entry.end) for one in calls]
        self.events = sorted(events, key=lambda event: event.start)
        self.of_form: dict[Form, list[Event]] = defaultdict(list)
        lanes: dict[tuple[int, str], Lane] = defaultdict(Lane)
        for rank, event in enumerate(self.events):
            event.rank, entry = rank, event.call.entry
            self.of_form[event.call.form].append(event)
            for kind, name in zip(
                LANES, (entry.session, entry.connection, entry.host), strict=True
            ):
                lane = lanes[kind, name] if name or kind == HOST else None
                event.lanes.append(lane)
                event.places.append(len(lane.events) if lane else 0)
                if lane:
                    lane.places[event.call.form].append(len(lane.events))
                    lane.events.append(event)
                    lane.starts.append(event.start)
        for event in self.events:
            event.nexts = [
                bisect_left(lane.starts, event.end, place + 1) if lane else 0
                for lane, place in zip(event.lanes, event.places, strict=True)
            ]
