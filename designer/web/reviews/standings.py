"""Where a review stands: who may judge it, what each has said, and which objections hold."""

from dataclasses import dataclass

from django.contrib.auth.models import User
from django.db.models import QuerySet

from designer.models import MemberRole, Project, Review, ReviewEvent, Version
from designer.web.people import members_of
from designer.web.store.reading import same_schema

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


def may_review(project: Project) -> QuerySet[User]:
    return members_of(project, MemberRole.EDITOR, MemberRole.REVIEWER)


def sole_editor(project: Project, base: Version | None, last: int) -> set[int]:
    """Whoever made every change is an author, even if a colleague sends it in or moves a card."""
    revisions = project.revisions.filter(number__range=(base.revision + 1 if base else 1, last))
    editors: set[int | None] = set()
    for number, author in revisions.values_list("number", "author"):
        if author not in editors and (number == 1 or not same_schema(project, number - 1, number)):
            editors.add(author)
        if len(editors) > 1:
            return set()
    return {editor for editor in editors if editor is not None}


def _verdicts_since(project: Project, base: Version | None) -> QuerySet[ReviewEvent]:
    """Of every review against that approved version, so that withdrawing forgets none."""
    return ReviewEvent.objects.filter(
        review__project=project, review__base=base, kind__in=ReviewEvent.VERDICTS
    ).select_related("author", "version", "carried_from")


def _still_asked(verdicts: list[ReviewEvent]) -> dict[User, ReviewEvent]:
    latest = {verdict.author: verdict for verdict in verdicts}
    return {user: verdict for user, verdict in latest.items() if verdict.kind == Kind.CHANGES}


def objections(project: Project, base: Version | None) -> dict[User, ReviewEvent]:
    """Those whose last word since `base` was a request for changes, to whichever version."""
    return _still_asked(list(_verdicts_since(project, base)))


def objections_to(project: Project, base: Version | None, revision: int) -> dict[User, ReviewEvent]:
    """Those whose last word on this very design, under any version's number, was such a request."""
    verdicts = _verdicts_since(project, base)
    objectors = verdicts.filter(kind=Kind.CHANGES).values("author")
    theirs = verdicts.filter(author__in=objectors)
    return _still_asked([v for v in theirs if same_schema(project, v.version.revision, revision)])


def unanswered(review: Review) -> list[ReviewEvent]:
    """Requests for changes from people who are not asked whether this version meets them."""
    involved = {*review.reviewers.all(), *review.authors.all()}
    verdicts = _verdicts_since(review.project, review.base).filter(review__lte=review.pk)
    return [asked for user, asked in _still_asked(list(verdicts)).items() if user not in involved]
