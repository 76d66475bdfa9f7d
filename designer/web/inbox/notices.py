"""Tells people what happened, and works out what waits for them."""

from collections.abc import Iterable
from dataclasses import dataclass

from django.conf import settings
from django.contrib.auth.models import User
from django.core.mail import EmailMessage
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.http import HttpRequest

from designer.models import Comment, MemberRole, Notice, Project, Review, ReviewEvent
from designer.web.access import projects_of, signed_in
from designer.web.inbox.mail import send_later
from designer.web.people import members_of, person
from designer.web.responses import absolute_url


def stir(project: Project) -> None:
    """Makes the open pages of this design refresh their discussions and reviews."""
    Project.objects.filter(pk=project.pk).update(activity=F("activity") + 1)


def notify(
    request: HttpRequest,
    project: Project,
    people: Iterable[User],
    sentence: str,
    path: str,
    body: str = "",
    actor: User | None = None,
) -> None:
    """Reaches only those of `people` who take part in the design, and never the actor."""
    actor = actor or signed_in(request)
    for user in members_of(project).filter(pk__in={each.pk for each in people} - {actor.pk}):
        user.notices.create(project=project, actor=actor, sentence=sentence, path=path)
        if settings.SENDS_EMAIL and user.email:
            line = " ".join(f"[{project.name}] {person(actor)} {sentence}".split())
            text = "\n\n".join(filter(None, (f"{line}.", body, absolute_url(request, path))))
            send_later(EmailMessage(line[:200], text + "\n", to=[user.email]))


def mark_read(request: HttpRequest, *paths: str) -> None:
    unread = Notice.objects.filter(user=signed_in(request), is_read=False, path__in=paths)
    if unread.exists():
        unread.update(is_read=True)


@dataclass
class Inbox:
    user: User

    def _projects(self, *roles: MemberRole) -> QuerySet[Project]:
        return projects_of(self.user, *roles).filter(deleted_at=None)

    @property
    def to_review(self) -> QuerySet[Review]:
        answered = ReviewEvent.objects.filter(
            review=OuterRef("pk"),
            version=OuterRef("version"),
            author=self.user,
            kind__in=ReviewEvent.VERDICTS,
        )
        return Review.objects.filter(
            ~Exists(answered),
            project__in=self._projects(MemberRole.EDITOR, MemberRole.REVIEWER),
            state__in=Review.OPEN,
            reviewers=self.user,
        )

    def _own(self, reviews: QuerySet[Review]) -> QuerySet[Review]:
        """A review is its authors' to move on or, once none of them can edit, the owner's."""
        authors = Review.authors.through.objects.filter(review=OuterRef("pk"), user__is_active=True)
        editors = authors.filter(
            user__memberships__project=F("review__project"),
            user__memberships__role=MemberRole.EDITOR,
        )
        is_orphan = ~Exists(editors) & Q(project__owner=self.user)
        return reviews.filter(
            Exists(authors.filter(user=self.user)) | is_orphan,
            project__in=self._projects(MemberRole.EDITOR),
        )

    @property
    def to_change(self) -> QuerySet[Review]:
        return self._own(Review.objects.filter(state=Review.State.CHANGES))

    @property
    def to_reassign(self) -> QuerySet[Review]:
        return self._own(Review.stalled())

    @property
    def to_decide(self) -> QuerySet[Comment]:
        return Comment.objects.filter(
            thread__project__in=self._projects(MemberRole.EDITOR),
            thread__resolved_by=None,
            proposal__isnull=False,
            accepted_by=None,
        ).exclude(author=self.user)

    @property
    def notices(self) -> QuerySet[Notice]:
        return Notice.objects.filter(user=self.user, project__in=self._projects())

    @property
    def count(self) -> int:
        """Places to visit, each counted once however often it calls."""
        paths = set(self.notices.filter(is_read=False).values_list("path", flat=True))
        reviews = (*self.to_review, *self.to_change, *self.to_reassign)
        paths.update(review.get_absolute_url() for review in reviews)
        proposals = self.to_decide.select_related("thread")
        return len(paths | {comment.thread.get_absolute_url() for comment in proposals})


def inbox_context(request: HttpRequest) -> dict[str, Inbox]:
    user = getattr(request, "user", None)
    return {"inbox": Inbox(user)} if user and user.is_authenticated else {}
