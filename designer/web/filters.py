"""Template filters, available in every template."""

import hashlib
from datetime import datetime, timedelta

from django import template
from django.utils import timezone
from django.utils.safestring import SafeString
from django.utils.timesince import timesince
from markdown_it import MarkdownIt

from designer import text
from designer.advice import Advice
from designer.design import sentences
from designer.design.fields import Field
from designer.design.values import TargetName
from designer.findings import Finding
from designer.targets import TARGET_LABELS
from designer.web.glossary import COST_UNITS

register = template.Library()

for _filter in (text.byte_size, text.compact, text.counted, text.figure, text.plural):
    register.filter(_filter)
register.filter(sentences.relationship_title)
register.filter(sentences.type_label)


@register.filter
def dom_id(value: object) -> str:
    """A stable id for the page. Element ids may come from a file, and so hold anything."""
    return "e" + hashlib.blake2s(str(value).encode(), digest_size=6).hexdigest()


@register.filter
def target_label(name: TargetName) -> str:
    return TARGET_LABELS[name]


@register.filter
def ago(moment: datetime) -> str:
    recent = timezone.now() - moment < timedelta(minutes=1)
    return "just now" if recent else f"{timesince(moment, depth=1)} ago"


@register.filter
def times(ratio: float) -> str:
    """A relative cost: 1.62 → "1.6×"; 1.02 → "1.02×"."""
    digits = 2 if 0.005 <= abs(ratio - 1) < 0.095 or ratio < 0.1 else 1 if ratio < 9.95 else 0
    return f"{ratio:,.{digits}f}×"


@register.filter
def load(advice: Advice) -> str:
    """What the operations cost together: "561 trips a second"."""
    return f"{text.figure(advice.cost_of_operations)} {advice.target.cost_unit} a second"


@register.filter
def unit_meaning(advice: Advice) -> str:
    return COST_UNITS[advice.target.cost_unit].meaning


@register.filter
def place_in(finding: Finding, advice: Advice) -> str:
    return finding.place.title(advice.layout.graph)


@register.filter
def percent(share: float) -> str:
    return "<1%" if 0 < share < 0.005 else f"{share:.0%}"


@register.filter
def nested_fields(field: Field) -> tuple[Field, ...]:
    """The fields written inside this one, or inside its items."""
    return field.fields or (nested_fields(field.items) if field.items else ())


@register.filter
def code_spans(markdown: str) -> str:
    return SafeString(MarkdownIt("zero").enable("backticks").renderInline(markdown))


@register.simple_tag(takes_context=True)
def route(context: template.Context, name: str, **query: object) -> str:
    """The address of one of the open design's routes: {% route "model" select=entity.id %}."""
    return str(context["opened"].url(name, **query))
