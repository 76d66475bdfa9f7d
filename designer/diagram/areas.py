"""Subject areas: those that a design states, and those proposed for a large one that has none."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from functools import lru_cache
from heapq import heapify, heappop, heappush
from itertools import count, permutations
from math import isqrt

from designer.design.model import Design

# A design with more entities is too large to read whole.
LARGE = 30
OTHER = "Other"
_SMALLEST, _LARGEST = 4, 22
Links = tuple[tuple[str, str], ...]
Weights = dict[str, Counter[str]]


def areas_of(design: Design, proposed: Mapping[str, str] | None = None) -> dict[str, str]:
    """By the entity's name. `proposed` is from `proposed_areas`, by default with none earlier."""
    proposed = proposed_areas(design) if proposed is None else proposed
    found = ((e.name, e.area or proposed.get(e.id or e.name)) for e in design.entities)
    return {name: area for name, area in found if area}


def proposed_areas(design: Design, earlier: Mapping[str, str] | None = None) -> dict[str, str]:
    """An area for each entity of a large design that states none, by the entity's id.

    An `earlier` proposal stands, so that a new relationship does not deal the cards afresh.
    """
    ids = {entity.name: entity.id or entity.name for entity in design.entities if not entity.area}
    earlier = {**(earlier or {}), **design.diagram.areas}
    is_arranged_whole = not earlier and {"entities", "documents"} & design.diagram.positions.keys()
    if len(design.entities) <= LARGE or (is_arranged_whole and len(ids) == len(design.entities)):
        return {}
    areas = {name: earlier[key] for name, key in ids.items() if key in earlier}
    new = tuple(name for name in ids if name not in areas)
    links = tuple((link.parent, link.child) for link in design.relationships)
    if len(new) > LARGE:
        taken = frozenset({*areas.values(), *(e.area for e in design.entities if e.area)})
        areas |= _communities(new, links, taken)
    for name in ids:
        if name not in areas or (areas[name] == OTHER and name not in new):
            beside = (areas.get(a if b == name else b) for a, b in links if name in (a, b))
            votes = Counter(area for area in beside if area and area != OTHER)
            areas[name] = max(votes, key=votes.__getitem__, default=OTHER)
    return {ids[name]: area for name, area in areas.items()}


@lru_cache(maxsize=8)
def _communities(names: tuple[str, ...], links: Links, taken: frozenset[str]) -> dict[str, str]:
    words = _telling_words(names)
    related: dict[str, set[str]] = {name: set() for name in names}
    for a, b in links:
        if a != b and a in related and b in related:
            related[a].add(b)
            related[b].add(a)
    # A link to what everything links to, such as User, says little about where an entity belongs.
    weights: Weights = {
        name: Counter(
            {o: 1 + 12 // isqrt(max(len(others), len(related[o]))) for o in sorted(others)}
        )
        for name, others in related.items()
    }
    # Names that start alike, such as LoanCharge and LoanTopup, belong together too.
    families = defaultdict(list)
    for name in names:
        families[words[name][0].casefold()].append(name)
    for family in families.values():
        for a, b in permutations(family, 2) if len(family) < 2 * _LARGEST else ():
            weights[a][b] += 1 + 16 // len(family)
    groups = sorted(_merged(weights), key=len, reverse=True)
    areas: dict[str, str] = {}
    used = {*taken, OTHER}
    for group in groups:
        if len(group) >= _SMALLEST:
            group.sort(key=lambda name: (-len(related[name]), len(name), name))
            title = next(each for each in _titles(group, words) if each not in used)
            used.add(title)
            areas |= dict.fromkeys(group, title)
    rest = sorted((name for name in names if name not in areas), key=str.casefold)
    parts = -(-len(rest) // LARGE)
    for position, name in enumerate(rest):
        part = position * parts // len(rest)
        areas[name] = f"{OTHER} {part + 1}" if part else OTHER
    return areas


def _merged(weights: Weights) -> list[list[str]]:
    """Greedy modularity: joins the two groups that are most tied beyond chance, again and again.

    A group too small to stand alone joins its best neighbour even if that is full.
    """
    groups = {name: [name] for name in weights}
    degrees = {name: sum(others.values()) for name, others in weights.items()}
    total = sum(degrees.values())

    def loss(a: str, b: str) -> float:
        chance = degrees[a] * degrees[b] / total
        # By size, or one group would snowball while the rest stay single.
        return (chance - weights[a][b]) / min(degrees[a], degrees[b])

    for is_mopping_up in (False, True):
        queue = [(loss(a, b), a, b) for a in groups for b in weights[a] if a < b]
        heapify(queue)
        while queue:
            stated, a, b = heappop(queue)
            if a not in groups or b not in groups or stated != loss(a, b):
                continue
            sizes = len(groups[a]), len(groups[b])
            if is_mopping_up:
                joins = min(sizes) < _SMALLEST and sum(sizes) <= LARGE - _SMALLEST
            else:
                joins = stated < 0 and sum(sizes) <= _LARGEST
            if not joins:
                continue
            groups[a] += groups.pop(b)
            degrees[a] += degrees[b]
            for other, weight in weights.pop(b).items():
                del weights[other][b]
                if other != a:
                    weights[a][other] = weights[other][a] = weights[a][other] + weight
            for other in weights[a]:
                heappush(queue, (loss(a, other), a, other))
    return list(groups.values())


def _telling_words(names: tuple[str, ...]) -> dict[str, list[str]]:
    """Each name's words, without a prefix such as the M of MLoan, or one that most names share."""
    words = {n: re.findall(r"[A-Z]+(?![a-z])\d*|[A-Z]?[^\W_A-Z]+", n) or [n] for n in names}
    firsts = Counter(each[0] for each in words.values())
    return {
        name: each[1:]
        if each[1:] and (len(each[0]) < 3 or firsts[each[0]] > len(names) / 2)
        else each
        for name, each in words.items()
    }


def _titles(group: list[str], words: dict[str, list[str]]) -> Iterator[str]:
    """Best first: how many of its names start, else its first entity, the best connected."""
    firsts = Counter(words[name][0] for name in group).most_common(2)
    shared = [first for first, times in firsts if times >= max(2, len(group) / 4)]
    hub = " ".join(words[group[0]])
    for title in (" and ".join(shared), hub):
        if title:
            yield (title[0].upper() + title[1:])[:60]
    yield from (f"{hub[:60]} {number}" for number in count(2))
