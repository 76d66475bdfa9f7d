"""The items that a write changes, and the requests that committing them takes.

It follows `queries/runtime/committing.py` for a write that nothing interrupts.
"""

from dataclasses import dataclass, field, replace

from designer.design.graph import Hop
from designer.layout.documents import Documents, Store
from designer.layout.steps import Action, Purpose, Step, id_lookup
from designer.targets.cosmos import limits


@dataclass(eq=False, slots=True)
class Items:
    """Items that a write is at. Whatever is done to one of them goes in a single operation.

    `beside`: what stands for the partition that they are in, unless each has its own.
    `ahead`: None unless some edit is upkeep. `share`: how many of them the edits change.
    """

    store: Store
    count: float
    is_read: bool = False
    beside: object = None
    step: Step | None = None
    share: float = 0
    decides: bool = False
    ahead: bool | None = None
    has_settler: bool = False
    increments: bool = False
    is_relied_on: bool = False
    changes_key: bool = False
    is_doomed: bool = False


@dataclass(slots=True)
class Tally:
    documents: Documents
    steps: list[Step]
    items: dict[Items, None] = field(default_factory=dict)
    # Once committed: whether the deciding writes are one batch, and the upkeep that is not in it.
    is_one_batch: bool = True
    apart: list[Items] = field(default_factory=list)

    def write(
        self,
        items: Items,
        action: Action,
        entity: str,
        purpose: Purpose,
        hop: Hop | None = None,
        values: float = 1,
        *,
        flat: bool = False,
        ahead: bool | None = None,
        share: float = 1,
    ) -> None:
        """`values` are for each item. `ahead` is given for upkeep."""
        if ahead is None and not items.decides:
            self.items.pop(items, None)
        self.items[items] = None
        items.decides |= ahead is None
        items.ahead = items.ahead if ahead is None else ahead or bool(items.ahead)
        items.share = max(items.share, share)
        if (step := items.step) is None or (action == "delete" and step.action != action):
            size = self.documents.document(items.store).size.typical
            items.step = Step(action, items.store, entity, 0, size, purpose, hop, flat=flat)
            items.step.values = values
        elif step.action != "delete":
            step.values, step.flat = step.values + values, step.flat and flat

    def read(self, items: Items, purpose: Purpose = "check") -> None:
        """By their address, which is known by now."""
        entity = items.store if isinstance(items.store, str) else ""
        size = self.documents.document(items.store).size.typical
        hop = items.step.hop if items.step else None
        by_id = id_lookup(entity) if entity else None
        step = Step("get", items.store, entity, items.count, size, purpose, hop, lookup=by_id)
        self.steps.append(step)

    def claim(self, items: Items, hop: Hop) -> None:
        """Writes them unchanged, before anything else."""
        entity = items.store if isinstance(items.store, str) else ""
        size = self.documents.document(items.store).size.typical
        self.steps.append(Step("update", items.store, entity, items.count, size, "lock", hop))

    def commit(self, kind: str) -> None:
        is_insert = kind == "insert"
        written = {items: items.step for items in self.items if items.step}
        deciding = [items for items in written if items.decides]
        partitions = {items.beside or items for items in deciding}
        is_one_batch = len(partitions) == 1 and all(
            not items.changes_key and (items.beside or items.count <= 1) for items in deciding
        )
        apart = [
            items
            for items in written
            if not items.decides and not (is_one_batch and items.beside in partitions)
        ]
        self.is_one_batch, self.apart = is_one_batch or not deciding, apart
        for items, step in written.items():
            step.flat = step.flat and step.values <= limits.PATCH_OPERATIONS
            must_know = items.has_settler or (step.action == "update" and not step.flat)
            if must_know and not items.is_read:
                self.read(items, "related")
        early = [items for items in apart if items.ahead] + ([] if is_one_batch else deciding)
        if deciding and (not is_one_batch if is_insert else any(one.increments for one in early)):
            marked = written[deciding[-1 if kind == "link" else 0]]
            self.steps.append(
                replace(marked, action="update", purpose="mark", documents=1, values=1)
            )
            self.steps[-1].flat = marked.flat = False
        in_order = deciding[::-1] if kind == "delete" else [*deciding]
        in_order += [items for items in written if not items.decides]
        for items in sorted(in_order, key=lambda items: not (items.ahead and items in apart)):
            step = written[items]
            step.documents = items.count * items.share
            step.values *= step.documents
            if items.is_doomed and step.action == "delete" and not is_one_batch:
                self.steps.append(
                    replace(step, action="update", purpose="mark", values=items.count)
                )
            if items.changes_key:
                step.action = "delete"
                step.values = step.documents * self.documents.document(step.store).size.values
                self.steps.append(replace(step, action="insert"))
            self.steps.append(step)
        if deciding:
            self._verify(deciding, apart, is_one_batch)

    def _verify(self, deciding: list[Items], apart: list[Items], is_one_batch: bool) -> None:
        """What the last writes answer with need not be read again."""
        after = [items for items in apart if not items.ahead]
        is_atomic = is_one_batch and not apart
        last = deciding[-1].beside or deciding[-1]
        for items in self.items:
            is_gone = items.changes_key or (items.step and items.step.action == "delete")
            is_fresh = items in after or (
                items.step
                and items not in apart
                and (is_one_batch or (items.beside or items) is last)
            )
            must_stay = items.is_relied_on and not items.decides
            if not (is_fresh or is_gone) and (must_stay or (items.has_settler and not is_atomic)):
                self.read(items)
        if any(items.step and not items.step.flat for items in after):
            for items in deciding:
                if items.changes_key or (items.step and items.step.action != "delete"):
                    self.read(items)
