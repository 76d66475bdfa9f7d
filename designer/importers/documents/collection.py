"""A collection's documents, profiled apart by their discriminator if they have one."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import chain

from designer import limits
from designer.caching import cached_property
from designer.errors import InputError
from designer.importers.documents.profile import PathBudget, PathProfile, TooComplex, are_data
from designer.importers.documents.reader import Document
from designer.importers.names import is_usable
from designer.importers.report import SourcePlace
from designer.text import words

MOST_VARIANTS = 50
COSMOS_PROPERTIES = ("_rid", "_self", "_etag", "_attachments", "_ts", "_lsn")
_TYPE_WORDS = frozenset({"type", "kind", "class", "cls", "discriminator", "typename", "t"})
_ABOUT_THE_DOCUMENT = frozenset({"doc", "document", "entity", "record", "object", "item", "event"})


@dataclass
class CollectionProfile:
    """`groups` are by the discriminator's value; without one there is the single group ""."""

    name: str
    place: SourcePlace
    budget: PathBudget
    database: str = ""  # or the folder that stands for one
    total: int | None = None  # how many exist, if these documents are only a sample
    always_present: tuple[str | None, ...] | None = None  # if the documents cannot tell
    discriminator: str | None = None
    groups: dict[str, PathProfile] = field(default_factory=dict)
    more_ids: set[object] = field(default_factory=set)  # found by asking, beyond the sample

    @property
    def count(self) -> int:
        return sum(group.count for group in self.groups.values())

    @property
    def is_sample(self) -> bool:
        return self.total is not None and self.total > self.count

    def add(self, documents: list[Document]) -> None:
        if not documents:
            return
        if not self.groups:
            self.discriminator = _likeliest_discriminator(documents)
        try:
            for value, alike in self._split(documents).items():
                if value not in self.groups:
                    self.groups[value] = PathProfile(self.budget)
                self.groups[value].add_documents(alike)
                if len(self.groups[value].members) > limits.FIELDS_PER_LEVEL:
                    raise TooComplex(
                        f"an entity may have at most {limits.FIELDS_PER_LEVEL:,} fields"
                    )
        except TooComplex as problem:
            raise InputError(f"{self.place.source}: {problem}.") from None

    def _split(self, documents: list[Document]) -> dict[str, list[Document]]:
        if self.discriminator is not None:
            groups = _grouped(documents, self.discriminator)
            if groups and len(groups.keys() | self.groups.keys()) <= MOST_VARIANTS:
                return groups
            self.discriminator, self.groups = None, {"": self._merged()}
        return {"": documents}

    def _merged(self) -> PathProfile:
        if len(self.groups) == 1:
            return next(iter(self.groups.values()))
        merged = PathProfile(PathBudget())
        for group in self.groups.values():
            merged.merge(group)
        return merged

    @cached_property
    def root(self) -> PathProfile:
        """All groups together. Ask only once every document is in."""
        return self._merged()

    @cached_property
    def variants(self) -> dict[str, PathProfile]:
        """The groups, if they are really different kinds of thing."""
        if self.discriminator is None or len(self.groups) < 2:
            return {}
        differ = _differ([(group.count, _counts(group)) for group in self.groups.values()])
        repeats = self.count >= 2 * len(self.groups)
        rank = _rank(self.discriminator)
        is_real = (differ or repeats) if rank == 0 else (differ and repeats)
        return dict(sorted(self.groups.items())) if is_real else {}


def _counts(group: PathProfile) -> dict[str, int]:
    return {name: member.count for name, member in group.members.items()}


def _differ(groups: list[tuple[int, dict[str, int]]]) -> bool:
    """Whether some field is in every document of one group and in none of another."""
    always = {name for size, counts in groups for name, times in counts.items() if times == size}
    return any(not always <= counts.keys() for _, counts in groups)


def _grouped(documents: list[Document], key: str) -> dict[str, list[Document]] | None:
    """None unless every document has a name under that key."""
    groups = defaultdict(list)
    try:
        for document in documents:
            groups[document[key]].append(document)
    except (KeyError, TypeError):
        return None
    are_names = len(groups) <= MOST_VARIANTS and all(
        isinstance(value, str) and is_usable(value) and not are_data([value]) for value in groups
    )
    return groups if are_names else None


def _rank(key: str) -> int:
    """0: the name alone says "discriminator"; 1: it may; 2: it says nothing."""
    parts = words(key)
    if _TYPE_WORDS.isdisjoint(parts[-1:]):
        return 2
    return 0 if _ABOUT_THE_DOCUMENT.issuperset(parts[:-1]) else 1


def _likeliest_discriminator(documents: list[Document]) -> str | None:
    for key in sorted(documents[0], key=_rank):
        groups = _grouped(documents, key) if is_usable(key) and key[0] != "$" else None
        if groups is None:
            continue
        if _rank(key) < 2:
            return key
        # Any other field must give each of its values a set of fields of its own.
        shapes = {frozenset.intersection(*map(frozenset, alike)) for alike in groups.values()}
        if 1 < len(groups) == len(shapes) and min(map(len, groups.values())) >= 10:
            anywhere = [set(chain.from_iterable(alike)) for alike in groups.values()]
            if any(not shape <= keys for shape in shapes for keys in anywhere):
                return key
    return None
