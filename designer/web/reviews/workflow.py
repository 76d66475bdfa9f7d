"""The rules of a review. A design has one open review at most, as its history is one line."""

from collections.abc import Callable
from dataclasses import dataclass

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from designer.errors import InputError
from designer.models import Project, Review, ReviewEvent, Version
from designer.text import listed
from designer.web import store
from designer.web.history.states import (
    decisions_at,
    freeze,
    last_approved,
    open_review,
    same_decisions,
)
from designer.web.inbox.notices import stir
from designer.web.people import members_of, person
from designer.web.reviews.standings import (
    may_review,
    objections,
    objections_to,
    sole_editor,
    standings,
)
from designer.web.store.reading import same_schema

Kind = ReviewEvent.Kind


@dataclass(frozen=True)
class Sent:
    """`asked` and `dropped` are to be told. `warnings` is what the sender may not have meant."""

    review: Review
    asked: list[User]
    dropped: list[User]
    warnings: list[str]


def send(
    project: Project,
    author: User,
    title: str,
    summary: str,
    reviewers: list[User],
    check_before: Callable[[], None] = lambda: None,
    check_after: Callable[[Sent], None] = lambda sent: None,
) -> Sent:
    """Opens a review of the newest revision, or updates the open one.

    The checks run under the design's lock, and whatever either raises leaves all as it was.
    """
    revision, decisions = project.head, decisions_at(project, project.head)
    with transaction.atomic():
        store.lock(project)
        check_before()
        review, base = open_review(project), last_approved(project)
        earlier = reviewers_so_far(project)
        if review is None:
            is_same = base and same_schema(project, base.revision, revision)
            if base and is_same and same_decisions(base.decisions, decisions):
                raise InputError(f"Nothing has changed since {base} was approved.")
            review = Review(
                project=project, number=project.reviews.count() + 1, author=author, base=base
            )
        is_newer = review.pk is None or not same_schema(project, review.version.revision, revision)
        if is_newer:
            review.version = _version_for(project, revision, decisions, title, author)
        review.title, review.summary = title, summary
        review.save()
        if is_newer:
            review.authors.add(author, *sole_editor(project, review.base, revision))
            review.events.create(version=review.version, author=author, kind=Kind.SENT)
        _choose_reviewers(review, reviewers)
        _settle(review, may_approve=True)
        now = list(review.reviewers.all())
        gone = [_record_leaving(review, user, author) for user in earlier if user not in now]
        dropped = [
            event.reviewer for event in gone if event.reviewer and event.kind == Kind.DROPPED
        ]
        if not review.is_open:
            review.events.create(version=review.version, author=author, kind=Kind.CLOSED)
        asked = [user for user in now if is_newer or user not in earlier]
        sent = Sent(review, asked, dropped, _warnings(review, dropped))
        check_after(sent)
    return sent


def reviewers_so_far(project: Project) -> list[User]:
    """Those of the open review or, after a withdrawal, those of its reviewers who had objected."""
    latest = project.reviews.first()
    if latest is None or latest.state == Review.State.APPROVED:
        return []
    objectors = objections(project, latest.base)
    return [user for user in latest.reviewers.all() if latest.is_open or user in objectors]


def _version_for(
    project: Project, revision: int, decisions: str, name: str, author: User
) -> Version:
    """A version already named for this revision serves, unless it has been reviewed before."""
    named = project.versions.filter(revision=revision, decisions=decisions, events=None).last()
    return named or freeze(project, revision, decisions, name, author)


def _choose_reviewers(review: Review, chosen: list[User]) -> None:
    if authors := [person(user) for user in review.authors.all() if user in chosen]:
        raise InputError(f"{listed(authors)} cannot review their own work. Choose someone else.")
    for standing in standings(review):
        objects = standing.kind == Kind.CHANGES and standing.reviewer.is_active
        if objects and standing.reviewer not in chosen:
            raise InputError(
                f"{person(standing.reviewer)} has requested changes to this version, and stays a "
                "reviewer until you send a newer one."
            )
    review.reviewers.set(chosen)


def _warnings(review: Review, dropped: list[User]) -> list[str]:
    warnings = [
        f"{person(user)} requested changes to v{asked.first_version.number}, and will not be asked "
        "whether they were made. The review and its report will say so."
        for user, asked in objections(review.project, review.base).items()
        if user in dropped
    ]
    if not review.is_open:
        without = f" without {listed(map(person, dropped))}" if dropped else ""
        warnings.append(
            f"This approves v{review.version.number} at once{without}, on the word of "
            f"{listed(map(person, review.reviewers.all()))}. That cannot be undone."
        )
    return warnings


def _record_leaving(review: Review, reviewer: User, actor: User) -> ReviewEvent:
    project, why = review.project, ""
    if review.authors.contains(reviewer):
        why = "They are now an author."
    elif not reviewer.is_active:
        why = "Their account is turned off."
    elif not members_of(project).contains(reviewer):
        why = "They no longer take part in the design."
    elif not may_review(project).contains(reviewer):
        why = "Their role is now Viewer."
    kind = Kind.LOST if why else Kind.DROPPED
    return review.events.create(
        version=review.version, author=actor, kind=kind, reviewer=reviewer, body=why
    )


def _keep_objections(review: Review) -> None:
    """Whoever objects to this very design, and may review it, is a reviewer who objects."""
    project, version = review.project, review.version
    able = may_review(project).exclude(pk__in=review.authors.all())
    for user, asked in objections_to(project, review.base, version.revision).items():
        if not able.contains(user):
            continue
        review.reviewers.add(user)
        if asked.version != version:
            review.events.create(
                version=version,
                author=user,
                kind=Kind.CHANGES,
                body=asked.body,
                carried_from=asked.first_version,
            )


def _settle(review: Review, *, may_approve: bool) -> None:
    """Approved once every reviewer has approved the version under review."""
    _keep_objections(review)
    kinds = {standing.kind for standing in standings(review)}
    if may_approve and kinds == {Kind.APPROVED}:
        review.state = Review.State.APPROVED
        review.version.approved_at = timezone.now()
        review.version.save(update_fields=["approved_at"])
    else:
        review.state = Review.State.CHANGES if Kind.CHANGES in kinds else Review.State.WAITING
    review.save(update_fields=["state"])
    stir(review.project)


def _lock_open(review: Review) -> None:
    store.lock(review.project)
    review.refresh_from_db()
    if not review.is_open:
        raise InputError(f"This review has already been {review.state}.")


@transaction.atomic
def give_verdict(review: Review, reviewer: User, kind: str, body: str, seen: int) -> None:
    """`seen` is the number of the version on the reviewer's screen."""
    _lock_open(review)
    if not may_review(review.project).contains(reviewer):
        raise InputError("Your role in this design no longer allows a verdict.")
    if review.authors.contains(reviewer):
        raise InputError("This is your own work, so someone else has to review it.")
    if seen != review.version.number:
        raise InputError(
            f"v{review.version.number} was sent in while you were reading. Look at it first."
        )
    review.reviewers.add(reviewer)
    review.events.create(version=review.version, author=reviewer, kind=kind, body=body)
    _settle(review, may_approve=True)


@transaction.atomic
def withdraw(review: Review, user: User) -> None:
    _lock_open(review)
    review.state = Review.State.WITHDRAWN
    review.save(update_fields=["state"])
    review.events.create(version=review.version, author=user, kind=Kind.WITHDRAWN)
    stir(review.project)


@transaction.atomic
def follow_roles(project: Project, actor: User) -> list[ReviewEvent]:
    """After a change in who may review, which alone never approves a version. Returns who left."""
    store.lock(project)
    if (review := open_review(project)) is None:
        return []
    unable = list(review.reviewers.exclude(pk__in=may_review(project)))
    review.reviewers.remove(*unable)
    left = [_record_leaving(review, user, actor) for user in unable]
    _settle(review, may_approve=False)
    return left
