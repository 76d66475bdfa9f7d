"""How many of each entity there are, and how they are linked, within every stated limit."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from math import ceil, floor, inf

from designer import limits
from designer.design.graph import Graph
from designer.design.model import Relationship
from designer.design.values import Toward
from designer.errors import DesignError
from designer.samples.links import ChainLinks, Dealt, DealtLinks, Links, Runs
from designer.samples.uniqueness import ChildLimit, UniquenessRules
from designer.text import quoted


@dataclass
class SampleGoal:
    """What the data should be like if the design allows.

    `pairs` gives a relationship's links from the final counts. `housed`: relationships whose
    children cannot be stored without a parent. `filled`: those where no parent should be empty.
    """

    counts: dict[str, int]
    pairs: Callable[[Relationship, Mapping[str, int]], float]
    housed: frozenset[str]
    filled: frozenset[str] = frozenset()


class Counts:
    def __init__(
        self, graph: Graph, wish: SampleGoal, rules: Mapping[str, UniquenessRules]
    ) -> None:
        self.graph, self.wish, self.rules = graph, wish, rules
        self.relationships = graph.design.relationships
        self.windows: dict[str, list[ChildLimit]] = {link.name: [] for link in self.relationships}
        for rule in rules.values():
            for window in rule.windows:
                self.windows[window.hop.name].append(window)
        self.named = {name for rule in rules.values() for name in rule.named}
        self.dealt = {name for rule in rules.values() for name in rule.dealt}
        # Relationships whose children cannot all have a parent, so that some go without.
        self.orphaning: set[str] = set()
        self.counts: dict[str, int] = {}
        while stuck := self._solve():
            optional = [link.name for link in stuck if self._may_orphan(link)]
            if not optional:
                problem = (
                    "no samples can meet its “min” and “max” together with the unique keys and "
                    f"the other relationships of {stuck[0].parent} and {stuck[0].child}."
                )
                raise DesignError(problem, f"relationship {quoted(stuck[0].name)}", "children")
            self.orphaning.update(optional)

    def _may_orphan(self, link: Relationship) -> bool:
        bound = link.name in self.wish.housed or link.name in self.dealt
        return not bound and self.fewest_parents(link) > link.parents.min

    def fewest_parents(self, link: Relationship) -> int:
        if link.parent == link.child or link.name in self.orphaning:
            return link.parents.min
        needed = link.name in self.wish.housed or link.name in self.named
        return max(link.parents.min, needed or not self.graph.may_lack_parent(link))

    def most(self, link: Relationship, toward: Toward, *, settled: bool = True) -> float:
        most = link.most(toward) or inf
        for window in self.windows[link.name] if toward == "children" else ():
            if window.dealt is None:
                most = min(most, window.values)
            elif settled:
                most = min(most, self.counts[window.dealt])
        return most

    def _ceilings(self) -> dict[str, float]:
        """The most of each that can exist, given the entities whose unique values run out."""
        ceilings = {
            name: self.rules[name].most if name in self.rules else inf for name in self.wish.counts
        }
        for _ in range(len(ceilings) + 2):
            before = dict(ceilings)
            for link in self.relationships:
                parent, child = link.parent, link.child
                if parent != child and link.children.min and ceilings[child] < inf:
                    room = ceilings[child] * self.most(link, "parents") / link.children.min
                    ceilings[parent] = _lowered(ceilings[parent], room)
                if parent != child and (fewest := self.fewest_parents(link)):
                    most = self.most(link, "children", settled=False)
                    dealt = (ceilings[w.dealt] for w in self.windows[link.name] if w.dealt)
                    room = max(ceilings[parent], 1) * min([most, *dealt]) / fewest
                    ceilings[child] = _lowered(ceilings[child], room)
            if ceilings == before:
                break
        return ceilings

    def _solve(self) -> list[Relationship]:
        """Raises counts until every limit holds. Returns the relationships that prevent it."""
        ceilings = self._ceilings()
        counts = self.counts = {
            name: int(min(wanted, max(1, ceilings[name])))
            for name, wanted in self.wish.counts.items()
        }
        causes: dict[str, tuple[Relationship, str]] = {}
        for _ in range(len(counts) + 60):
            raised = None
            for link in self.relationships:
                if link.children.min > self.most(link, "children", settled=False):
                    return [link]
                for entity, needed, other in self._needs(link):
                    if needed > counts[entity]:
                        causes[raised := entity] = (link, other)
                        if needed > min(ceilings[entity], limits.LARGEST_FIGURE):
                            return _traced(causes, entity)
                        counts[entity] = needed
            if raised is None:
                return []
        return _traced(causes, raised or "")

    def _needs(self, link: Relationship) -> list[tuple[str, int, str]]:
        """Each entity that must have some count, with that count and the entity that asks."""
        parent, child, counts = link.parent, link.child, self.counts
        if not counts[parent] and not counts[child]:
            return []
        least, fewest = link.children.min, self.fewest_parents(link)
        needs = [
            (child, max(least, ceil(counts[parent] * least / self.most(link, "parents"))), parent),
            (
                parent,
                max(fewest, ceil(counts[child] * fewest / self.most(link, "children"))),
                child,
            ),
        ]
        if parent == child and link.kind == "many-to-many":
            needs.append((parent, max(least, fewest) + 1, parent))
        for window in self.windows[link.name]:
            if window.dealt is not None:
                capped = self.rules.get(parent, UniquenessRules()).most <= counts[parent]
                each = ceil(counts[child] / counts[parent]) if capped else 0
                needs.insert(0, (window.dealt, max(least, each), parent))
        return needs

    def links(self, link: Relationship, salt: int) -> Links:
        parents, children = self.counts[link.parent], self.counts[link.child]
        if link.name in self.dealt or not children:
            return Dealt(parents, children)
        least = link.children.min
        most = min(self.most(link, "children"), children)
        fewest = max(parents * least, children * self.fewest_parents(link))
        room = min(parents * most, children * min(self.most(link, "parents"), parents))
        total = int(max(fewest, min(round(self.wish.pairs(link, self.counts)), room)))
        if link.parent == link.child:
            return self._within_one(link, total, fewest, salt)
        if link.name in self.wish.filled and total >= parents:
            least = max(least, 1)
        scattered = link.name not in self.wish.housed and not self.windows[link.name]
        scattered = link.kind == "many-to-many" or scattered
        runs = Runs(parents, total, least, most, salt)
        return DealtLinks(runs, children, salt % children if scattered else 0, scattered=scattered)

    def _within_one(self, link: Relationship, total: int, fewest: int, salt: int) -> Links:
        """A forest, in which parents come before their children, unless a `min` forces a cycle."""
        rows, most = self.counts[link.parent], self.most(link, "children")
        if link.kind == "many-to-many":
            return ChainLinks(rows, max(fewest, min(total, rows * (rows - 1))), ring=fewest > 0)
        total = max(fewest, rows - 1 if link.name in self.named else min(total, rows - 1))
        each = (
            1
            if link.children.min
            else min(
                most, max(2, min(self.graph.average(self.graph.hop(link.name, "children")), 50))
            )
        )
        owners = max(1, ceil(total / floor(each)))
        runs = Runs(owners, total, min(1, total), most, salt)
        return DealtLinks(runs, rows, max(1, rows - total), scattered=False)


def _lowered(ceiling: float, room: float) -> float:
    return ceiling if room >= ceiling else floor(room)


def _traced(causes: Mapping[str, tuple[Relationship, str]], entity: str) -> list[Relationship]:
    """The relationships that raised an entity's count, the latest first."""
    found: dict[str, Relationship] = {}
    while entity in causes and entity not in found:
        found[entity], entity = causes[entity]
    return list(found.values())
