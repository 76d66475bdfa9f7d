"""What an audit needs of a database."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, Protocol, TypeVar

from designer.layout.model import Collection
from designer.layout.slots import Slot
from designer.records.reading import Stored

T = TypeVar("T")


class Search(NamedTuple):
    """For the documents that hold one of `values` at the end of those slots. More may come."""

    slots: tuple[Slot, ...]
    values: Sequence[Any]


class Refused(Exception):
    """The database would not take a write. The message says why."""


class Database(Protocol):
    def collection_names(self) -> set[str]: ...

    def unfinished(self) -> Iterator[str]:
        """What has begun to change it and not ended: "load" or "migration"."""

    def missing_indexes(self, collection: Collection, notes: list[str]) -> Iterator[str]:
        """A description of each. What cannot be checked goes into `notes`."""

    def documents(self, collection: Collection, search: Search | None) -> Iterator[Stored]: ...

    def judged(
        self, collection: Collection, search: Search | None
    ) -> Iterator[tuple[Stored, bool]]:
        """The same, each with whether it passes the schema."""

    def at_one_moment(self, read: Callable[[], T]) -> T:
        """Calls `read`, whose requests all see one snapshot if the database has those."""

    def replace(self, collection: Collection, before: Stored, after: Stored) -> bool:
        """False, with nothing written, if another writer has got there first."""
