import re
from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from designer import edits, limits
from designer.models import Comment, Thread
from designer.web import store
from designer.web.advice.cache import advice_for
from designer.web.comments.markup import as_html, mentioned
from designer.web.inbox.notices import Inbox
from designer.web.report.blocks import Bullets, HeadingBlock, Paragraph, TableBlock
from designer.web.report.markdown import as_markdown

MARKUP = "<img src=x onerror=alert(1)><script>1</script>"


def elements(html):
    found = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, dict(attributes)))
    parser.feed(html)
    return found


@pytest.fixture
def comment(reviewer, at):
    def commented(element, body="Why?", by=reviewer, **more):
        return by.post(at("threads/new/"), {"element": element, "body": body, **more})

    return commented


@pytest.mark.parametrize("element", ["", "Post", "Post.links.url", "comments", "show"])
def test_a_thread_is_badged_until_resolved(element, comment, signed_in, at):
    before = signed_in.get(at("pulse/")).json()
    comment(element)
    pulse = signed_in.get(at(f"pulse/?seen={before['stamp']}")).json()
    assert pulse["badges"].get(element) == ([1, 1] if element else None)
    assert pulse["inbox"] == 1
    assert "badges" not in signed_in.get(at(f"pulse/?seen={pulse['stamp']}")).json()
    signed_in.post(at(f"threads/{Thread.objects.get().pk}/resolve/"))
    assert signed_in.get(at("pulse/")).json()["badges"] == {}


def test_a_thread_follows_a_rename_and_survives_deletion(project, comment, update, signed_in, at):
    comment("Comment.text", "Too long?")
    update("Comment", name="Reply")
    update("Comment.text", name="body")
    assert "Reply.body" in signed_in.get(at("discussion/?element=Comment")).text
    assert signed_in.get(at("pulse/")).json()["badges"]["Comment"] == [0, 1]
    store.edit(project, project.owner, lambda design: (edits.delete(design, "Comment")[0], "Gone"))
    page = signed_in.get(at("discussion/")).text
    assert "Too long?" in page
    assert ">Deleted<" in page
    assert comment("Comment").status_code == 400
    signed_in.post(at("undo/"))
    assert ">Deleted<" not in signed_in.get(at("discussion/")).text


def test_mentions_reach_members_only_and_replies_reach_the_thread(
    comment, join, signed_in, reviewer, at
):
    vic, sam, outsider = join("vic", "viewer"), join("sam", "viewer"), join("out", None)
    comment("Post", "@Vic, @out: see `@sam` and a@sam.example")
    assert [len(each.user.notices.all()) for each in (vic, sam, outsider)] == [1, 0, 0]
    assert "rita mentioned you on Post" in vic.get("/inbox/").text
    vic.get(f"/inbox/{vic.user.notices.get().pk}/")
    assert Inbox(vic.user).count == 0
    signed_in.post(at(f"threads/{Thread.objects.get().pk}/reply/"), {"body": "Because"})
    assert str(reviewer.user.notices.get()) == "olive replied on Post"


def test_only_its_author_changes_a_comment(comment, reviewer, signed_in, at):
    comment("Post")
    path = at(f"comments/{Comment.objects.get().pk}/")
    assert signed_in.post(path, {"delete": "1"}).status_code == 400
    reviewer.post(path, {"body": "Better"})
    assert Comment.objects.get().body == "Better"
    reviewer.post(path, {"delete": "1"})
    assert not Thread.objects.exists()


@pytest.mark.parametrize("mine", [{"body": "Mine"}, {"delete": "1"}])
def test_a_comment_changed_in_another_tab_is_not_overwritten_unseen(mine, comment, reviewer, at):
    comment("Post", "One\nline")
    path, was = at(f"comments/{Comment.objects.get().pk}/"), {"was": "One\r\nline"}
    reviewer.post(path, {"body": "Second", **was})
    prompt = reviewer.post(path, mine | was)
    assert (prompt.status_code, "set to “Second”" in prompt.text) == (409, True)
    reviewer.post(path, {"body": "Third", "was": "Second"})
    assert reviewer.post(path, mine | was | {"keep": "Second"}).status_code == 409
    assert Comment.objects.get().body == "Third"
    reviewer.post(path, mine | was | {"keep": "Third"})
    assert Comment.objects.values_list("body", flat=True).first() == mine.get("body")


@pytest.mark.parametrize("body", [" ", "\0", "x" * (limits.TEXT_LENGTH + 1)])
def test_an_empty_or_endless_comment_is_refused(comment, body):
    assert comment("Post", body).status_code == 400
    assert not Thread.objects.exists()


def offers(client, at, element):
    return client.get(at(f"discussion/?element={element}")).context["options"]


def test_a_proposal_shows_its_cost_and_is_accepted_in_one_click(
    project, comment, reviewer, signed_in, at
):
    token, option = next((t, o) for t, o in offers(reviewer, at, "comments").items() if o.cost)
    assert comment("comments", proposal="made-up").status_code == 400
    comment("comments", "Simpler to **keep** right", proposal=token)
    assert len(Inbox(project.owner).to_decide) == 1
    [shown] = signed_in.get(at("discussion/")).context["threads"]
    assert shown.comments[0][1][:2] == (option.label, option.cost)
    accept = at(f"comments/{Comment.objects.get().pk}/accept/")
    signed_in.post(accept)
    project.refresh_from_db()
    design = store.design_at(project)
    assert advice_for(design).choices["comments"] == option.choice
    assert design.relationships[1].reason == "Simpler to keep right"
    assert project.revisions.last().summary.endswith("from rita")
    assert "Simpler to keep right" in signed_in.get(at("report/")).text
    assert not Inbox(project.owner).to_decide
    assert signed_in.post(accept).status_code == 400


def test_a_proposal_of_copies_follows_renames(project, comment, reviewer, signed_in, update, at):
    update("tags", strategy="link")
    token = next(t for t, option in offers(reviewer, at, "tags").items() if option.choice.copies)
    comment("tags", proposal=token)
    update("Tag.label", name="word")
    update("Tag", name="Topic")
    signed_in.post(at(f"comments/{Comment.objects.get().pk}/accept/"))
    project.refresh_from_db()
    assert "Topic.word" in store.design_at(project).relationships[2].copies


def test_markup_stays_text_everywhere(
    project, comment, reviewer, signed_in, update, ask, verdict, at
):
    reviewer.user.first_name = MARKUP
    reviewer.user.save()
    store.edit(project, project.owner, lambda design: (design.replace(name=MARKUP), MARKUP))
    for element in ("Post", "Comment.text", "comments", "show"):
        update(element, name=MARKUP, description=MARKUP)
        comment(element, f"@olive {MARKUP}")
    update("posts", reason=MARKUP)
    ask(reviewer, title=MARKUP, summary=MARKUP)
    verdict(reviewer, body=MARKUP)
    signed_in.post(at("share/link/"), {"days": "1", "note": MARKUP})
    paths = (
        "history/ compare/?from=r1 compare/diagram/?from=r1 reviews/ reviews/1/ reviews/ask/ "
        "discussion/ share/ report/ export/"
    )
    pages = [signed_in.get(path).text for path in (*map(at, paths.split()), "/inbox/")]
    markdown = signed_in.get(at("report/?as=markdown")).text
    pages.append(MarkdownIt().enable("table").render(markdown))
    for page in pages:
        assert "&lt;img src=x" in page
        assert not [a for tag, a in elements(page) if "onerror" in a or (tag == "script" and not a)]


def test_the_report_is_whole_and_stands_alone(signed_in, reviewer, ask, verdict, at):
    ask(reviewer)
    verdict(reviewer, body="Ship it")
    html = signed_in.get(at("report/?as=html", "v1")).text
    markdown = signed_in.get(at("report/?as=markdown", "v1")).text
    for words in (
        "approved on",
        "Ship it",
        "links.url",
        "Show a post",
        "Why not",
        "Stored documents",
    ):
        assert words in html
        assert words in markdown
    assert (html.count("<svg"), markdown.count("```mermaid")) == (2, 1)
    addresses = [a[key] for _, a in elements(html) for key in ("href", "src") if key in a]
    assert all(address.startswith(("#", "data:")) for address in addresses)


PIECES = st.lists(
    st.sampled_from([
        *"[]()<>!*_`|#-+=&\\\"'\n ", "1.", "@rita", "x", "javascript:1", "JAVA&#x53;CRIPT:1",
        "data:image/png;base64,A", "https://example.com", "![a](", "[a](", "\n|:-:|\n", MARKUP,
    ]),
    max_size=14,
).map("".join)  # fmt: skip


@given(PIECES)
def test_markdown_never_runs_or_fetches_anything(text):
    for tag, attributes in elements(as_html(text, {"rita"})):
        assert tag not in ("script", "img")
        assert attributes.keys() <= {"href", "rel", "class", "title", "start"}
        assert not re.match(r"(?i)\s*(javascript|data):", attributes.get("href", ""))


@given(PIECES.filter(str.strip))
def test_any_text_is_only_text_in_a_markdown_report(text):
    def tags(words):
        blocks = [
            HeadingBlock(2, words),
            Paragraph(words),
            Bullets([words]),
            TableBlock((words,), [(words,)]),
        ]
        return elements(MarkdownIt().enable("table").render(as_markdown(blocks)))

    assert tags(text) == tags("plain")


def test_markdown_does_format():
    text = "**a** [b](https://example.com) ![c](https://example.com/c.png) @rita.\n\n|x|\n|:-:|"
    assert [tag for tag, _ in elements(as_html(text, {"rita"}))][:6] == [
        "p",
        "strong",
        "a",
        "a",
        "span",
        "table",
    ]
    assert mentioned(text) == {"rita"}
