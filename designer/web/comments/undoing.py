"""Accepting a proposal resolves its thread, so undoing that opens the thread again."""

from designer.models import Comment, Revision
from designer.web import store
from designer.web.comments.proposals import stands
from designer.web.inbox.notices import stir
from designer.web.store.deltas import changed_elements


def follow_step(revision: Revision) -> None:
    """`revision` is an undo or a redo."""
    project = revision.project
    before, after = (store.design_at(project, revision.number - back) for back in (1, 0))
    changed = [link.id for link in changed_elements(before, after, "relationships")]
    accepted = Comment.objects.filter(thread__project=project, thread__element__in=changed)
    for comment in accepted.exclude(accepted_by=None).select_related("thread"):
        if (is_back := stands(comment, after)) != stands(comment, before):
            comment.thread.resolved_by = revision.author if is_back else None
            comment.thread.save(update_fields=["resolved_by"])
            stir(project)
