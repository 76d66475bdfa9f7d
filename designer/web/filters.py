"""Template filters, available in every template."""

import hashlib
from datetime import datetime, timedelta

from django import template
from django.utils import timezone
from django.utils.timesince import timesince

from designer import text

register = template.Library()

for _filter in (text.byte_size, text.compact, text.counted, text.figure, text.plural):
    register.filter(_filter)


@register.filter
def dom_id(value: object) -> str:
    """A stable id for the page. Element ids may come from a file, and so hold anything."""
    return "e" + hashlib.blake2s(str(value).encode(), digest_size=6).hexdigest()


@register.filter
def target_label(name: str) -> str:
    return {"mongodb": "MongoDB", "cosmos": "Cosmos DB"}[name]


@register.filter
def ago(moment: datetime) -> str:
    recent = timezone.now() - moment < timedelta(minutes=1)
    return "just now" if recent else f"{timesince(moment, depth=1)} ago"
