"""The rules of a review. A design has one open review at most, as its history is one line."""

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
    has_changed_since,
    last_approved,
    open_review,
)
from designer.web.inbox.notices import stir
from designer.web.people import person

Kind = ReviewEvent.Kind


@dataclass(frozen=True)
class Standing:
    """One reviewer's latest verdict. A stale one is on an earlier version, and does not count."""

    reviewer: User
    verdict: ReviewEvent | None
    is_stale: bool

    @property
    def kind(self) -> str:
        return self.verdict.kind if self.verdict and not self.is_stale else ""


def standings(review: Review) -> list[Standing]:
    verdicts = review.events.filter(kind__in=ReviewEvent.VERDICTS).select_related("version")
    latest = {verdict.author_id: verdict for verdict in verdicts}
    return [
        Standing(
            user,
            verdict := latest.get(user.pk),
            verdict is not None and verdict.version_id != review.version_id,
        )
        for user in review.reviewers.order_by("username")
    ]


def send(
    project: Project, author: User, title: str, summary: str, reviewers: list[User]
) -> tuple[Review, list[User]]:
    """Opens a review of the newest revision, or updates the open one. Also returns whom to tell."""
    revision, decisions = project.head, decisions_at(project, project.head)
    with transaction.atomic():
        store.lock(project)
        review, base = open_review(project), last_approved(project)
        if review is None:
            if base and not has_changed_since(project, base) and base.decisions == decisions:
                raise InputError(f"Nothing has changed since {base} was approved.")
            review = Review(
                project=project, number=project.reviews.count() + 1, author=author, base=base
            )
        is_newer = review.pk is None or has_changed_since(project, review.version)
        if is_newer:
            review.version = _version_for(project, revision, decisions, title, author)
        review.title, review.summary = title, summary
        review.save()
        if is_newer:
            review.authors.add(author, *sole_editor(project, review.base, revision))
            review.events.create(version=review.version, author=author, kind=Kind.SENT)
        added = _choose_reviewers(review, reviewers)
        _settle(review)
    return review, reviewers if is_newer else added


def _version_for(
    project: Project, revision: int, decisions: str, name: str, author: User
) -> Version:
    """A version already named for this revision serves, unless it has been reviewed before."""
    named = project.versions.filter(revision=revision, decisions=decisions, events=None).last()
    return named or freeze(project, revision, decisions, name, author)


def sole_editor(project: Project, base: Version | None, last: int) -> set[int]:
    """Whoever made every change is an author, even if a colleague sends it in."""
    revisions = project.revisions.filter(number__range=(base.revision + 1 if base else 1, last))
    editors = set(revisions.values_list("author", flat=True))
    return editors - {None} if len(editors) == 1 else set()


def _choose_reviewers(review: Review, chosen: list[User]) -> list[User]:
    if authors := [person(user) for user in review.authors.all() if user in chosen]:
        raise InputError(f"{listed(authors)} cannot review their own work. Choose someone else.")
    current = standings(review)
    for standing in current:
        objects = standing.kind == Kind.CHANGES and standing.reviewer.is_active
        if objects and standing.reviewer not in chosen:
            raise InputError(
                f"{person(standing.reviewer)} has requested changes to this version, and stays a "
                "reviewer until you send a newer one."
            )
    review.reviewers.set(chosen)
    return [user for user in chosen if all(user != each.reviewer for each in current)]


def _settle(review: Review) -> None:
    """Approved once every reviewer has approved the version under review."""
    kinds = {standing.kind for standing in standings(review)}
    if kinds == {Kind.APPROVED}:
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
    if review.authors.contains(reviewer):
        raise InputError("This is your own work, so someone else has to review it.")
    if seen != review.version.number:
        raise InputError(
            f"v{review.version.number} was sent in while you were reading. Look at it first."
        )
    review.reviewers.add(reviewer)
    review.events.create(version=review.version, author=reviewer, kind=kind, body=body)
    _settle(review)


@transaction.atomic
def withdraw(review: Review, user: User) -> None:
    _lock_open(review)
    review.state = Review.State.WITHDRAWN
    review.save(update_fields=["state"])
    review.events.create(version=review.version, author=user, kind=Kind.WITHDRAWN)
    stir(review.project)


def release_reviewer(project: Project, user: User) -> None:
    """For someone who may no longer review. That alone never approves a version."""
    if (review := open_review(project)) and review.reviewers.contains(user):
        review.reviewers.remove(user)
        if any(standing.kind == Kind.CHANGES for standing in standings(review)):
            return
        review.state = Review.State.WAITING
        review.save(update_fields=["state"])
