"""Tells the lines of a recording apart without parsing them, which would take twice as long."""

import re

from designer.capture.mongodb.recordings.sampling import Kind

_NAMESPACE = re.compile(r'"ns": ?"([^"]*)"').search
_NAMES = re.compile(r'"([^"]*)":').findall
# What follows the part of a command that has its shape, the nearest first.
_ENDS = ('"lsid"', '"$db"', '"planSummary"', '"numYield')


def kind_of(line: str) -> Kind:
    """The namespace, and the names in the command."""
    if (namespace := _NAMESPACE(line)) is None:
        return "", None
    start = line.find('"command":')
    for mark in _ENDS:
        if (end := line.find(mark, start)) > 0:
            break
    return namespace[1], frozenset(_NAMES(line, start, end if end > 0 else len(line)))
