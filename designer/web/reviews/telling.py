"""Tells people what has happened to a review."""

from collections.abc import Iterable

from django.contrib.auth.models import User
from django.http import HttpRequest

from designer.models import Review, ReviewEvent
from designer.text import quoted
from designer.web.comments.markup import mentioned
from designer.web.inbox.notices import notify
from designer.web.people import members_called, person
from designer.web.reviews.workflow import Sent


def tell(
    request: HttpRequest, review: Review, people: Iterable[User], verb: str, body: str = ""
) -> None:
    """Those whom `body` mentions hear of it too."""
    project, path, people = review.project, review.get_absolute_url(), list(people)
    notify(request, project, people, f"{verb} {quoted(review.title)}", path, body)
    named = members_called(project, mentioned(body) - {user.username for user in people})
    notify(request, project, named, f"mentioned you in {quoted(review.title)}", path, body)


def tell_sent(request: HttpRequest, sent: Sent, summary: str) -> None:
    review, version = sent.review, f"v{sent.review.version.number}"
    tell(request, review, sent.dropped, "dropped you as a reviewer of")
    if review.is_open:
        tell(request, review, sent.asked, f"asked you to review {version} of", summary)
    else:
        everyone = [*review.authors.all(), *review.reviewers.all(), *sent.dropped]
        tell(request, review, everyone, f"let the approvals given so far settle {version} of")


def tell_left(request: HttpRequest, event: ReviewEvent) -> None:
    review, reviewer, actor = event.review, event.reviewer, event.author
    assert reviewer is not None
    whose = "their" if reviewer == actor else f"{person(reviewer)}’s"
    for people, owner in ((review.authors.all(), whose), ([reviewer], "your")):
        sentence = f"ended {owner} part as a reviewer of {quoted(review.title)}"
        notify(request, review.project, people, sentence, review.get_absolute_url(), actor=actor)
