"""Adds revisions: edits, and the undoing and redoing of one's own."""

from collections.abc import Callable

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from designer.advice.overrides import carried_through
from designer.design.identifiers import with_ids
from designer.design.model import Design
from designer.design.searches import refuse_new_point_ranges
from designer.design.validation import validate
from designer.edits import Carried
from designer.edits.differences import losses
from designer.edits.revert import revert
from designer.errors import InputError
from designer.models import Project, Revision
from designer.web.advice.cache import advice_for
from designer.web.saving.wording import what_was_dropped
from designer.web.store.deltas import BLANK, GROUPS, changed_elements, difference, pack
from designer.web.store.reading import SNAPSHOT_EVERY, design_at, designs

# From the newest design to the next one, and a sentence that says what was done. It is called
# again if another edit gets in first.
Change = Callable[[Design], tuple[Design, str]]
# Given the newest design and the next, under the lock. It raises to prevent the edit.
Check = Callable[[Design, Design], None]


@transaction.atomic
def create(owner: User, design: Design, summary: str = "Created the design") -> Project:
    project = Project.objects.create(owner=owner)
    _append(project, owner, BLANK, validate(with_ids(design)), summary, Revision.Kind.EDIT)
    return project


def edit(
    project: Project,
    author: User,
    change: Change,
    kind: str = Revision.Kind.EDIT,
    *,
    exactly: bool = False,
    check: Check | None = None,
) -> Revision | None:
    """The new revision, or None when nothing changed. An InputError leaves all as it was.

    Overrides, keys and stored names follow the change, unless it brings back an earlier design,
    which must come `exactly` as it was.
    """

    def worked_out(old: Design) -> tuple[Design, str, Carried]:
        new, summary = change(old)
        if new is not old:
            new = validate(_identified(old, new), since=old)
        is_plain = exactly or new is old
        if not is_plain and kind == Revision.Kind.EDIT:
            refuse_new_point_ranges(old, new)
        carried = Carried(new, [], []) if is_plain else carried_through(old, new, advice_for)
        return new, summary, carried

    # This can wait for the advice, and on SQLite the lock would make everyone else wait too.
    project.refresh_from_db()
    head, old = project.head, design_at(project)
    new, summary, carried = worked_out(old)
    with transaction.atomic():
        lock(project)
        if project.head != head:
            new, summary, carried = worked_out(old := design_at(project))
        if new is old:
            return None
        if check:
            check(old, carried.design)
        if revision := _append(project, author, old, carried.design, summary, kind):
            # An undo has said what it takes back.
            lost = losses(old, new) if kind == Revision.Kind.EDIT else []
            revision.effects = [*what_was_dropped(lost, carried.losses), *carried.effects]
        return revision


def foreseen(old: Design, new: Design) -> Carried:
    """What `edit` would make of this change, for a dialog to say beforehand."""
    return carried_through(old, validate(_identified(old, new)), advice_for)


def lock(project: Project) -> None:
    """PostgreSQL locks the row; on SQLite the IMMEDIATE transaction already holds the lock."""
    project.refresh_from_db(from_queryset=Project.objects.select_for_update(no_key=True))


def _identified(old: Design, new: Design) -> Design:
    """`with_ids`, without walking the whole design when the changed elements have theirs."""
    changed = {group: changed_elements(old, new, group) for group in GROUPS}
    checked = with_ids(BLANK.model_copy(update=changed))
    complete = all(getattr(checked, group) is changed[group] for group in GROUPS)
    return new if complete else with_ids(new)


def _append(
    project: Project, author: User, old: Design, new: Design, summary: str, kind: str
) -> Revision | None:
    delta = difference(old, new)
    if project.head and not delta:
        return None
    is_snapshot = project.head % SNAPSHOT_EVERY == 0
    project.head += 1
    project.name, project.target, project.entity_count = new.name, new.target, len(new.entities)
    project.changed_at = timezone.now()
    project.save(update_fields=["head", "name", "target", "entity_count", "changed_at"])
    revision = project.revisions.create(
        number=project.head,
        author=author,
        summary=summary,
        kind=kind,
        is_snapshot=is_snapshot,
        content=pack(difference(BLANK, new) if is_snapshot else delta),
    )
    designs.keep(revision.id, new)
    return revision


def _last_own(project: Project, author: User, which: Q) -> Revision | None:
    own = Revision.objects.filter(which, project=project, author=author, number__gt=1)
    return own.defer("content").last()


def next_undo(project: Project, author: User) -> Revision | None:
    return _last_own(project, author, Q(spent=False) & ~Q(kind=Revision.Kind.UNDO))


def next_redo(project: Project, author: User) -> Revision | None:
    """The last undo, unless its author has made a fresh edit since."""
    counting = Q(kind=Revision.Kind.EDIT) | Q(kind=Revision.Kind.UNDO, spent=False)
    last = _last_own(project, author, counting)
    return last if last and last.kind == Revision.Kind.UNDO else None


def next_steps(project: Project, author: User) -> tuple[Revision | None, Revision | None]:
    """What undo and redo would take back."""
    last = next_undo(project, author)
    is_fresh = last and last.kind == Revision.Kind.EDIT and last.number == project.head
    return last, None if is_fresh else next_redo(project, author)


def undo(project: Project, author: User, check: Check | None = None) -> Revision | None:
    return _take_back(project, author, next_undo, Revision.Kind.UNDO, check)


def redo(project: Project, author: User, check: Check | None = None) -> Revision | None:
    return _take_back(project, author, next_redo, Revision.Kind.REDO, check)


def _take_back(
    project: Project,
    author: User,
    find: Callable[[Project, User], Revision | None],
    kind: str,
    check: Check | None,
) -> Revision | None:
    with transaction.atomic():
        lock(project)
        if (last := find(project, author)) is None:
            raise InputError(f"You have nothing to {kind}.")
        # Spent even if it cannot be reverted, or it would block the edits before it for good.
        last.spent = True
        last.save(update_fields=["spent"])
        before, after = design_at(project, last.number - 1), design_at(project, last.number)
        try:
            return edit(
                project,
                author,
                lambda now: (revert(now, before, after), last.summary),
                kind,
                exactly=design_at(project) == after,
                check=check,
            )
        except InputError as error:
            obstacle = error
    raise InputError(
        f"Cannot {kind} “{last.summary}”, because a later edit builds on it. {obstacle} "
        f"The next {kind} passes over it."
    )
