"""The design report: one self-contained HTML file, or Markdown."""

from base64 import b64encode
from collections.abc import Iterator
from hashlib import sha256

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.views.decorators.http import require_GET

from designer.models import Review
from designer.web.access import Level, Opened, design_view
from designer.web.advice.cache import advice_for
from designer.web.measure.results import report_blocks, shown_with
from designer.web.people import person
from designer.web.report import contents
from designer.web.report.blocks import Block, Bullets, HeadingBlock, Paragraph, TableBlock
from designer.web.report.markdown import as_markdown
from designer.web.responses import download
from designer.web.reviews.standings import standings, unanswered


def standing(opened: Opened) -> str:
    """Which state of the design this is, and whether it has been approved."""
    if not opened.can_follow:
        return "The working design."
    version = opened.past.version if opened.past else None
    if version and version.approved_at:
        return f"Version {version}, approved on {version.approved_at:%d %B %Y}."
    if version:
        return f"Version {version}, not approved."
    revision = opened.past.revision if opened.past else opened.project.head
    if not opened.past and opened.approved and not opened.differs_from_approved:
        return f"Revision {revision}: the approved {opened.approved}, under today’s advice."
    return f"Revision {revision}, not approved."


def _approvals(opened: Opened) -> list[Block]:
    """Those given up to this state of the design, newest first."""
    if not opened.can_follow:
        return []
    reviews = opened.project.reviews.filter(
        state=Review.State.APPROVED,
        version__revision__lte=opened.past.revision if opened.past else opened.project.head,
    )
    rows: list[tuple[str, ...]] = [
        (
            str(review.version),
            person(review.author),
            person(each.reviewer),
            f"{each.verdict.created_at:%Y-%m-%d %H:%M} UTC",
            each.verdict.body,
        )
        for review in reviews
        for each in standings(review)
        if each.verdict
    ]
    table = TableBlock(("Version", "Author", "Approved by", "When", "Note"), rows)
    without = [sentence for review in reviews for sentence in _approved_without(review)]
    return [
        HeadingBlock(2, "Approvals"),
        table if rows else Paragraph("None yet."),
        Bullets(without),
    ]


def _approved_without(review: Review) -> Iterator[str]:
    start = f"v{review.version.number} was approved without"
    objections = {asked.author: asked for asked in unanswered(review)}
    for user, asked in objections.items():
        yield f"{start} {person(user)}, who had requested changes to v{asked.first_version.number}."
    counted = {*objections, *review.reviewers.all(), *review.authors.all()}
    left = {event.reviewer: event for event in review.events.exclude(reviewer=None)}
    for reviewer, event in left.items():
        if reviewer not in counted:
            how = (
                "left"
                if reviewer == event.author
                else f"was taken off it by {person(event.author)}"
            )
            yield f"{start} {person(reviewer)}, a reviewer who {how}."


@require_GET
@design_view(Level.VIEW)
def report(request: HttpRequest, opened: Opened) -> HttpResponse:
    measured = report_blocks(shown_with(opened))
    blocks = contents.report(
        advice_for(opened.design), standing(opened), _approvals(opened), measured
    )
    name = opened.design.name
    suffix = f"-{opened.past.name}-report" if opened.past else "-report"
    if request.GET.get("as") == "markdown":
        return download(as_markdown(blocks), "text/markdown; charset=utf-8", name, f"{suffix}.md")
    style = (settings.ASSETS / "static" / "css" / "report.css").read_text(encoding="utf-8")
    digest = b64encode(sha256(style.encode()).digest()).decode()
    # In the file as well as the header, so that a saved copy runs and fetches nothing either.
    policy = (
        f"default-src 'none'; style-src 'sha256-{digest}'; img-src data:; base-uri 'none'; "
        "form-action 'none'"
    )
    context = {"name": name, "blocks": blocks, "style": style, "policy": policy}
    html = render_to_string("report/report.html", context)
    if request.GET.get("as") == "html":
        return download(html, "text/html; charset=utf-8", name, f"{suffix}.html")
    return HttpResponse(
        html, headers={"Content-Security-Policy": f"{policy}; frame-ancestors 'none'"}
    )
