"""Markdown with @mentions. HTML stays text, and nothing is ever fetched from elsewhere."""

import re
from collections.abc import Collection, Sequence
from html import escape, unescape
from typing import Any

from django.utils.html import strip_tags
from django.utils.safestring import SafeString
from markdown_it import MarkdownIt
from markdown_it.token import Token

from designer.web.accounts.forms import USERNAME

MENTION = re.compile(rf"(?<![\w@/])@({USERNAME})")
_ALLOWED_LINK = re.compile(r"https?:|mailto:|[^:]*(?:[/?#]|$)", re.IGNORECASE)


class _Markdown(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return _ALLOWED_LINK.match(url.strip()) is not None


def _text(renderer: Any, tokens: Sequence[Token], at: int, options: Any, env: Any) -> str:
    def marked(match: re.Match[str]) -> str:
        is_known = match[1].lower() in env["usernames"]
        return f'<span class="mention">{match[0]}</span>' if is_known else match[0]

    return MENTION.sub(marked, escape(tokens[at].content))


def _link(renderer: Any, tokens: Sequence[Token], at: int, options: Any, env: Any) -> str:
    tokens[at].attrSet("rel", "nofollow noreferrer")
    return str(renderer.renderToken(tokens, at, options, env))


def _cell(renderer: Any, tokens: Sequence[Token], at: int, options: Any, env: Any) -> str:
    """Without its alignment, an inline style that the page's policy forbids."""
    return f"<{tokens[at].tag}>"


_markdown = _Markdown("js-default", {"breaks": True}).disable("image")
for _name, _rule in {"text": _text, "link_open": _link, "th_open": _cell, "td_open": _cell}.items():
    _markdown.add_render_rule(_name, _rule)


def as_html(text: str, usernames: Collection[str] = ()) -> SafeString:
    return SafeString(_markdown.render(text, {"usernames": usernames}))


def as_plain_text(text: str) -> str:
    """For a place that shows no Markdown."""
    return " ".join(unescape(strip_tags(as_html(text))).split())


def mentioned(text: str) -> set[str]:
    """Usernames, leaving out those in code."""
    pieces = (piece for block in _markdown.parse(text) for piece in block.children or ())
    texts = (piece.content for piece in pieces if piece.type == "text")
    return {name.lower() for each in texts for name in MENTION.findall(each)}
