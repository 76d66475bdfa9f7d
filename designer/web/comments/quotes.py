"""Keeps comments from read-only links, though accepting a proposal copies one into the design.

A reason is judged by its words and not by a mark, which an edit, a copy of the design or a trip
through its file would lose.
"""

import re

from django.db.models import Q

from designer.caching import Recent
from designer.design.model import Design
from designer.models import Comment, Project
from designer.web import store
from designer.web.comments.markup import as_plain_text

WITHHELD = "Agreed in a discussion, which a read-only link does not show."
# This many words in a row are a quotation. So is the whole of a shorter comment.
QUOTATION_WORDS = 4
# Scripts that put no spaces between words count by the character.
_WORD = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff]|[^\W\u0e00-\u0eff\u3040-\u9fff]+|[^\w\s!-~]")

_shown: Recent[Design] = Recent(8)


def without_comments(project: Project) -> Design:
    """The newest design. The same object each time, so that the advice on it is kept."""
    key = project.key, project.changed_at, project.head, project.activity
    return _shown.get(key) or _shown.keep(key, _withheld(project, store.design_at(project)))


def _withheld(project: Project, design: Design) -> Design:
    reasons = {link.id: link.reason for link in design.relationships if link.reason}
    accepted = Comment.objects.exclude(accepted_by=None)
    # A copy of a design keeps its ids, so comments on the same ids elsewhere count too.
    on_same_ids = accepted.filter(thread__element__in=reasons)
    known = Q(thread__project__owner=project.owner_id) | Q(
        thread__project__memberships__user=project.owner_id
    )
    near = accepted.filter(Q(thread__project=project) | Q(pk__in=on_same_ids.filter(known)))
    texts = [as_plain_text(body) for body in near.values_list("body", flat=True)]
    quoting = {link for link, reason in reasons.items() if any(_quotes(reason, t) for t in texts)}
    # Of those that the owner cannot read, only whole ones: were a few words enough, anyone could
    # find out, guess by guess, what was said about a design that is not theirs.
    far = on_same_ids.values_list("thread__element", "body")
    quoting |= {link for link, body in far if as_plain_text(body) == reasons[link]}
    if not quoting:
        return design
    links = tuple(
        link.replace(reason=WITHHELD) if link.id in quoting else link
        for link in design.relationships
    )
    return design.model_copy(update={"relationships": links})


def _quotes(reason: str, comment: str) -> bool:
    said, written = (_WORD.findall(text.casefold()) for text in (comment, reason))
    length = min(QUOTATION_WORDS, len(said), len(written))
    if length == 0:
        return reason == comment
    return not _runs(said, length).isdisjoint(_runs(written, length))


def _runs(words: list[str], length: int) -> set[tuple[str, ...]]:
    return {tuple(words[at : at + length]) for at in range(len(words) - length + 1)}
