"""What an operation asks of the database, as data. Its price and its wording are read off this."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from designer.design.graph import Hop
from designer.design.operations import Total
from designer.layout.documents import Store
from designer.layout.steps import Purpose
from designer.queries.signatures import Signature, SortKey, Test
from designer.targets.couchdb.views import View


class Given(NamedTuple):
    """JavaScript for one value, or with `among` for the one called `each` in that list."""

    value: str
    among: str = ""
    each: str = ""


class Bounds(NamedTuple):
    """JavaScript for the parts of a key where a range starts, and before which it ends."""

    low: str
    high: str


@dataclass(eq=False)
class Fetch:
    """Documents by their `_id`."""

    ids: Given
    rows: float


@dataclass(eq=False)
class Query:
    """The rows whose keys start with `equal`, once for each value that those take.

    `after`: the parameter with the rest of the key at which a later page starts.
    `group_level`: they are reduced, by so many parts of the key.
    """

    view: View
    equal: tuple[Given, ...]
    rows: float
    times: float = 1
    bounds: Bounds | None = None
    descending: bool = False
    limit: int | None = None
    after: str = ""
    group_level: int | None = None


class Ids(NamedTuple):
    """A variable with the `_id`s of these records, or of what they have across `hop`."""

    name: str
    records: "Records"
    hop: Hop | None
    number: float

    @property
    def is_single(self) -> bool:
        return self.records.is_single and not (self.hop and self.hop.many)


@dataclass(eq=False)
class Records:
    """What the `requests` bring, or what stands across `hop` in the documents of the `holder`.

    The application then keeps those that pass `checks`, and unless they come `in_order`, drops
    repeats, sorts them and keeps the first `limit`. `counts` serve a sort by how many are related.
    In a collection of pairs `entity` is empty.
    """

    entity: str
    store: Store
    number: float
    is_single: bool = False
    requests: list[Fetch | Query] = field(default_factory=list)
    inputs: list[Ids] = field(default_factory=list)
    holder: "Records | None" = None
    hop: Hop | None = None
    checks: tuple[Test, ...] = ()
    sort: tuple[SortKey, ...] = ()
    limit: int | None = None
    in_order: bool = False
    counts: "dict[Hop, Totals]" = field(default_factory=dict)
    # Copies or a subset stand in for them.
    is_partial: bool = False
    # The caller gives them, to be stored.
    is_new: bool = False
    # The application counts them or adds them up.
    is_added_up: bool = False
    # They are whole buckets, and not what is in them.
    are_buckets: bool = False
    # A row carries an embedded record, but not what is around it.
    needs_documents: bool = False

    @property
    def fetched(self) -> "Records":
        """Those whose requests brought the documents that these are in."""
        return self.holder.fetched if self.holder else self


@dataclass(eq=False)
class Totals:
    """Counts and totals, from one of these places.

    `reduced`: for each total the rows of a reduce, or the one record with the least or the most.
    Under None is a reduce that has every group. `kept_by`: records that hold them ready.
    `records`: the application adds these up, and `groups` tell what they belong to.
    """

    reduced: dict[Total | None, Records] = field(default_factory=dict)
    kept_by: Records | None = None
    records: Records | None = None
    groups: dict[Hop, Records] = field(default_factory=dict)

    @property
    def sources(self) -> list[Records]:
        found = (*self.reduced.values(), self.kept_by, self.records, *self.groups.values())
        return [records for records in found if records]


@dataclass(eq=False)
class Reading:
    """Records, with what each has under the keys of its answer's `related` and `totalled`."""

    records: Records
    related: "dict[str, Reading | Totals]" = field(default_factory=dict)
    totalled: list[Totals] = field(default_factory=list)


@dataclass(eq=False)
class Save:
    """Stores whole documents: new ones, or those that brought the `records`.

    `shared`: the hop whose records all write one such document, and `rivals` how many they are.
    """

    action: Literal["insert", "update", "delete"]
    records: Records
    purpose: Purpose
    hop: Hop | None = None
    shared: Hop | None = None
    rivals: float = 0

    @property
    def is_one_document(self) -> bool:
        """An embedded record may be repeated in many."""
        return self.records.is_single and self.records.entity in ("", self.records.store)


class Request(NamedTuple):
    """`share`: of the operation's calls, those that make it."""

    sent: Fetch | Query | Save
    records: Records
    purpose: Purpose
    share: float = 1


@dataclass(eq=False)
class Plan:
    """`goes_deeper`: a cascade may have more levels than the requests show."""

    signature: Signature
    requests: list[Request] = field(default_factory=list)
    answer: Reading | Totals | None = None
    refusal: str = ""
    goes_deeper: bool = False
    used: list[Records] = field(default_factory=list)

    def use(self, records: Records, purpose: Purpose, share: float = 1) -> None:
        """Adds their requests, after those that they depend on."""
        if records in self.used:
            return
        self.used.append(records)
        for earlier in filter(None, (*(ids.records for ids in records.inputs), records.holder)):
            self.use(earlier, purpose, share)
        self.requests += [Request(sent, records, purpose, share) for sent in records.requests]
        for totals in records.counts.values():
            for source in totals.sources:
                self.use(source, "related", share)
