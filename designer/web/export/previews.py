"""Highlighted text for the page: the start of an exported file, a query, a sample document."""

import re
from typing import NamedTuple

from django.utils.safestring import SafeString, mark_safe
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name

from designer.advice import Advice
from designer.exports import ExportFile
from designer.layout.model import Collection
from designer.samples import example

PREVIEW_CHARACTERS = 100_000
# Extended JSON's {"$oid": "…"} and the like, which indenting spreads over three lines.
_WRAPPER = re.compile(r'\{\n +("\$\w+": "[^"\n]*")\n *\}')


class Preview(NamedTuple):
    html: SafeString
    is_whole: bool


def highlighted(text: str, language: str) -> SafeString:
    lexer = get_lexer_by_name(language, stripnl=False)
    return mark_safe(highlight(text, lexer, HtmlFormatter(nowrap=True)))


def file_preview(file: ExportFile) -> Preview:
    text = ""
    for chunk in file.chunks():
        text += chunk
        if len(text) > PREVIEW_CHARACTERS:
            start = text[:PREVIEW_CHARACTERS]
            return Preview(highlighted(start.rpartition("\n")[0] or start, file.language), False)
    return Preview(highlighted(text, file.language), True)


def query_preview(advice: Advice, operation: str) -> SafeString:
    text = advice.target.operation_text(advice.layout, operation)
    return highlighted(text[:PREVIEW_CHARACTERS], advice.target.query_language)


def sample_preview(advice: Advice, subject: str | Collection) -> SafeString:
    """A document that holds this entity, or one of this collection."""
    text = _WRAPPER.sub(r"{ \1 }", example(advice.layout, subject))
    return highlighted(text[:PREVIEW_CHARACTERS], "json")
