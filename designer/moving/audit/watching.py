"""Tells damage from a write under way in a document that has changed at every look.

Between two looks it gets many glances. A write is under way at only some of them, whereas a wrong
value is off by the same amount at all of them, or does not move.
"""

import random
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from designer.layout.model import Collection
from designer.moving.audit.damage import Damage, Mark
from designer.moving.audit.looking import Seen, Suspect

_GLANCES = 20
# In each collection at a time.
_MOST_WATCHED = 200

Look = Callable[[Collection, Mapping[str, Suspect]], list[Seen]]


@dataclass
class Watched:
    """`steady`: the traits that every glance has found."""

    suspect: Suspect
    steady: set[Mark]
    times_right: int = 0

    @property
    def is_often_right(self) -> bool:
        return self.times_right >= _GLANCES / 4


class Watch:
    def __init__(self) -> None:
        self._watched: dict[Collection, dict[str, Watched]] = {}

    def add(
        self, collection: Collection, address: str, suspect: Suspect, moving: Sequence[Damage]
    ) -> None:
        if len(watched := self._watched.setdefault(collection, {})) < _MOST_WATCHED:
            suspect = suspect._replace(checks={one.check[:2] for one in moving})
            watched[address] = Watched(suspect, _traits(moving))

    def keep(self, seconds: float, look: Look) -> dict[str, Watched]:
        """For at least that long. Gives what it saw by address, and then watches nothing."""
        everything, self._watched = self._watched, {}
        for _ in range(_GLANCES):
            # Uneven, so as not to fall into step with a writer.
            time.sleep(seconds / _GLANCES * random.uniform(1, 1.2))
            for collection, watched in everything.items():
                for seen in look(collection, {at: one.suspect for at, one in watched.items()}):
                    one = watched[seen.address]
                    found = [each for each in seen.damages if each.check[:2] in one.suspect.checks]
                    one.steady &= _traits(found)
                    one.times_right += not found
        return {at: one for watched in everything.values() for at, one in watched.items()}


def _traits(damages: Sequence[Damage]) -> set[Mark]:
    return {trait for damage in damages for trait in damage.traits}
