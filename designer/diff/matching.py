"""Works out which elements of two designs are the same one, and gives those the same id."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import count, product
from typing import Any

from designer.design.fields import Field
from designer.design.model import Design, Entity, Relationship, Variant
from designer.design.operations import Operation
from designer.design.sources import SOURCE_KEYS
from designer.edits import spots

# No id from a file or from the app is likely to start so.
_INVENTED = "\u2063"
_MOST_PAIRS_WEIGHED = 40_000


def is_invented(element_id: str | None) -> bool:
    """Whether the id exists only for this comparison."""
    return element_id is not None and element_id.startswith(_INVENTED)


def aligned(old: Design, new: Design) -> tuple[Design, Design]:
    """Both designs, with an id on every element, shared by those that are the same."""
    matcher = _Matcher(old, new)
    before, after = {}, {}
    for group in ("shapes", "entities", "relationships", "operations"):
        before[group], after[group] = matcher.align(getattr(old, group), getattr(new, group))
    return old.model_copy(update=before), new.model_copy(update=after)


def _ids(design: Design) -> set[str]:
    """Those that name one element. A block pasted with its id makes that id useless."""
    uses = Counter(spot.part.id for spot in spots(design))
    return {element_id for element_id, times in uses.items() if element_id and times == 1}


class _Matcher:
    def __init__(self, old: Design, new: Design) -> None:
        self.old_ids, self.new_ids = _ids(old), _ids(new)
        self.related = not self.old_ids.isdisjoint(self.new_ids)
        self.numbers = count()
        self.entity_names: dict[str, str] = {}

    def align(self, old: Sequence[Any], new: Sequence[Any]) -> tuple[tuple[Any, ...], ...]:
        partners = self._partners(old, new)
        before, after = list(old), list(new)
        for i, j in partners.items():
            if isinstance(old[i], Entity):
                self.entity_names[old[i].name] = new[j].name
            before[i], after[j] = self._pair(old[i], new[j], self._id(new[j], self.new_ids))
        for i in sorted(set(range(len(old))) - partners.keys()):
            before[i] = self._alone(old[i], self.old_ids)
        for j in sorted(set(range(len(new))) - set(partners.values())):
            after[j] = self._alone(new[j], self.new_ids)
        return tuple(before), tuple(after)

    def _id(self, element: Any, usable: set[str]) -> str:
        return str(element.id) if element.id in usable else f"{_INVENTED}{next(self.numbers)}"

    def _alone(self, element: Any, usable: set[str]) -> Any:
        changes: dict[str, Any] = {"id": self._id(element, usable)} if element.name else {}
        if not isinstance(element, Operation):
            changes["fields"] = tuple(self._alone(field, usable) for field in element.fields)
        if isinstance(element, Field) and element.items:
            changes["items"] = self._alone(element.items, usable)
        if isinstance(element, Entity) and element.variants:
            cases = tuple(self._alone(case, usable) for case in element.variants.cases)
            changes["variants"] = element.variants.model_copy(update={"cases": cases})
        return element.model_copy(update=changes)

    def _pair(self, old: Any, new: Any, shared_id: str | None) -> tuple[Any, Any]:
        before: dict[str, Any] = {"id": shared_id}
        after = dict(before)
        if not isinstance(old, Operation) and (old.fields or new.fields):
            before["fields"], after["fields"] = self.align(old.fields, new.fields)
        if isinstance(old, Field) and old.items and new.items:
            before["items"], after["items"] = self._pair(old.items, new.items, None)
        elif isinstance(old, Field):
            before["items"] = old.items and self._alone(old.items, self.old_ids)
            after["items"] = new.items and self._alone(new.items, self.new_ids)
        elif isinstance(old, Entity):
            cases = self.align(*(e.variants.cases if e.variants else () for e in (old, new)))
            for changes, entity, own in zip((before, after), (old, new), cases, strict=True):
                if entity.variants:
                    changes["variants"] = entity.variants.model_copy(update={"cases": own})
        return old.model_copy(update=before), new.model_copy(update=after)

    def _partners(self, old: Sequence[Any], new: Sequence[Any]) -> dict[int, int]:
        """Old positions to new ones: by id, then by name, then by likeness."""
        partners: dict[int, int] = {}
        free = dict(enumerate(new))
        labels: tuple[Callable[[Any], str | None], ...] = (
            lambda element: (
                element.id if element.id in self.old_ids and element.id in self.new_ids else None
            ),
            lambda element: element.name,
        )
        for label in labels:
            positions = {label(element): j for j, element in free.items() if label(element)}
            for i, element in enumerate(old):
                if i not in partners and label(element) in positions:
                    partners[i] = positions[label(element)]
                    del free[partners[i]]
        left = [i for i in range(len(old)) if i not in partners]
        if len(left) * len(free) > _MOST_PAIRS_WEIGHED:
            return partners
        scores = {}
        for i, j in product(left, free):
            told_apart = self.related and old[i].id in self.old_ids and new[j].id in self.new_ids
            in_place = i == j or partners.get(i - 1) == j - 1
            if not told_apart and (score := self._likeness(old[i], new[j], in_place)):
                scores[i, j] = score
        return partners | dict(_clear_winners(scores))

    def _likeness(self, old: Any, new: Any, in_place: bool) -> float:
        """Zero unless the two are evidently one element under two names."""
        spelling = SequenceMatcher(None, old.name.casefold(), new.name.casefold()).ratio()
        if isinstance(old, Relationship):
            ends = [self.entity_names.get(name) for name in (old.parent, old.child)]
            evident = ends == [new.parent, new.child]
        elif isinstance(old, Operation):
            subject = self.entity_names.get(old.entity or "")
            same_job = (old.kind, subject) == (new.kind, new.entity)
            evident = same_job and (spelling >= 0.6 or _equal_but(old, new, "entity"))
        elif old.fields and new.fields:
            names = [{field.name for field in element.fields} for element in (old, new)]
            overlap = len(names[0] & names[1]) / max(map(len, names))
            enough = 0.3 if spelling >= 0.6 else 0.6
            return overlap + spelling / 4 + in_place / 8 if overlap >= enough else 0
        elif isinstance(old, Entity | Variant):
            evident = _equal_but(old, new) and (in_place or spelling >= 0.6)
        else:
            unedited = _equal_but(old, new) and (in_place or spelling >= 0.6)
            evident = unedited or (old.type == new.type and spelling >= 0.8)
        return evident * (1 + spelling + in_place / 2)


def _equal_but(old: Any, new: Any, *keys: str) -> bool:
    ignored = {"id", "name", *SOURCE_KEYS, *keys}
    return bool(old.model_dump(exclude=ignored) == new.model_dump(exclude=ignored))


def _clear_winners(scores: dict[tuple[int, int], float]) -> Iterator[tuple[int, int]]:
    """The pairs in which each side prefers the other to all its rivals."""
    offers: dict[tuple[int, int], list[float]] = defaultdict(list)
    for pair, score in scores.items():
        for side in enumerate(pair):
            offers[side].append(score)
    best = {side: max(all_) for side, all_ in offers.items() if all_.count(max(all_)) == 1}
    for pair, score in scores.items():
        if all(best.get(side) == score for side in enumerate(pair)):
            yield pair


def matched(old: Sequence[Field], new: Sequence[Field]) -> dict[str, Field]:
    """What aligned fields were, by their new names: by id, or else by name, as between shapes."""
    by_id = {field.id: field for field in old if field.id}
    found = {field.name: by_id[field.id] for field in new if field.id in by_id}
    free = {field.name: field for field in old if field not in found.values()}
    return {field.name: free[field.name] for field in new if field.name in free} | found


def paired(old: Sequence[Any], new: Sequence[Any]) -> Iterator[tuple[Any, Any]]:
    """Aligned elements side by side, with None for the side that lacks one. Removed come last."""
    before = {element.id: element for element in old}
    for element in new:
        yield before.pop(element.id, None), element
    for element in before.values():
        yield element, None
