"""Reads YAML into JSON's values, with the meaning of YAML 1.2: `no`, `on` and dates are strings.

The library only parses. Values are made here, so no tag can make an object or run code.
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import yaml

from designer import limits
from designer.importers.documents.shell import TOO_DEEP, Malformed
from designer.text import quoted

_STANDARD = "tag:yaml.org,2002:"
_TEXT_TAGS = ("!", *(_STANDARD + name for name in ("str", "timestamp", "binary")))
_OTHER_TAGS = (None, *(_STANDARD + n for n in ("map", "seq", "int", "float", "bool", "null")))
_WORDS = {
    spelling: value
    for word, value in (("true", True), ("false", False), ("null", None), ("~", None), ("", None))
    for spelling in (word, word.title(), word.upper())
}
_INTEGER = re.compile(r"[-+]?[0-9]{1,100}|0o[0-7]{1,100}|0x[0-9a-fA-F]{1,100}")
_FLOAT = re.compile(r"[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?")
_ENDLESS = re.compile(r"[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN)")


def read_yaml(text: str, starts: dict[int, int]) -> Iterator[tuple[Any, int]]:
    """Each document and where it begins. `starts` is filled as for JSON."""
    try:
        yield from _Reader(text, starts).documents()
    except yaml.MarkedYAMLError as error:
        position = (
            _line_starts(text)[: error.problem_mark.line + 1][-1] if error.problem_mark else 0
        )
        line = text[position:].partition("\n")[0]
        problem = "YAML is indented with spaces, not tabs" if re.match(r" *\t", line) else None
        raise Malformed(problem or f"this is not valid YAML ({error.problem})", position) from None
    except yaml.reader.ReaderError as error:
        position = max(0, text.find(chr(max(0, error.character))))
        raise Malformed("YAML allows no control characters", position) from None


def _line_starts(text: str) -> list[int]:
    return [0, *(found.end() for found in re.finditer("[\n\x85\u2028\u2029]", text))]


def _scalar(text: str) -> Any:
    if text in _WORDS:
        return _WORDS[text]
    if _INTEGER.fullmatch(text):
        return int(text, 0 if text.startswith(("0o", "0x")) else 10)
    if _ENDLESS.fullmatch(text):
        return float(text.replace(".", ""))
    return float(text) if _FLOAT.fullmatch(text) else text


class _Anchored(NamedTuple):
    value: Any
    size: int
    height: int


class _Reader:
    def __init__(self, text: str, starts: dict[int, int]) -> None:
        self.events = yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
        self.lines, self.starts = _line_starts(text), starts
        self.anchors: dict[str, _Anchored] = {}
        self.size = self.repeated = self.deepest = 0

    def position(self, event: Any) -> int:
        return self.lines[min(int(event.start_mark.line), len(self.lines) - 1)]

    def documents(self) -> Iterator[tuple[Any, int]]:
        for event in self.events:
            if isinstance(event, yaml.NodeEvent) and (value := self.value(event, 0)) is not None:
                yield value, self.position(event)

    def value(self, event: Any, depth: int) -> Any:
        if isinstance(event, yaml.AliasEvent):
            return self.alias(event, depth)
        if event.tag not in (*_TEXT_TAGS, *_OTHER_TAGS):
            problem = f"the tag {quoted(event.tag[:60])} means nothing in a schema"
            raise Malformed(problem, self.position(event))
        size, deepest, self.deepest = self.size, self.deepest, 0
        self.count(event, 1, depth)
        value: Any
        if isinstance(event, yaml.ScalarEvent):
            is_text = event.tag in _TEXT_TAGS or (event.style and event.tag is None)
            value = event.value if is_text else _scalar(event.value)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self.value(item, depth + 1) for item in self.until_end()]
        else:
            value = self.mapping(event, depth)
        if event.anchor:
            self.anchors[event.anchor] = _Anchored(value, self.size - size, self.deepest - depth)
        self.deepest = max(deepest, self.deepest)
        return value

    def count(self, event: Any, size: int, depth: int) -> None:
        self.size, self.deepest = self.size + size, max(self.deepest, depth)
        if depth > limits.JSON_NESTING:
            raise Malformed(TOO_DEEP, self.position(event))

    def alias(self, event: Any, depth: int) -> Any:
        if event.anchor not in self.anchors:
            problem = f"no complete &{event.anchor[:60]} comes before this alias"
            raise Malformed(problem, self.position(event))
        value, size, height = self.anchors[event.anchor]
        self.count(event, size, depth + height)
        self.repeated += size
        if self.repeated > limits.IMPORT_ALIASED_VALUES:
            problem = f"its aliases repeat more than {limits.IMPORT_ALIASED_VALUES:,} values"
            raise Malformed(problem, self.position(event))
        return value

    def until_end(self) -> Iterator[Any]:
        while not isinstance(event := next(self.events), yaml.CollectionEndEvent):
            yield event

    def mapping(self, start: Any, depth: int) -> dict[str, Any]:
        members: dict[str, Any] = {}
        self.starts[id(members)] = self.position(start)
        own = set()
        for event in self.until_end():
            key, value = self.value(event, depth + 1), self.value(next(self.events), depth + 1)
            # A name stays as it is written, be it 200, 1.10 or null.
            name = event.value if isinstance(event, yaml.ScalarEvent) else key
            merged = value if isinstance(value, list) else [value]
            if not isinstance(name, str):
                raise Malformed("a name should stand before the colon", self.position(event))
            if name == "<<" and all(isinstance(one, dict) for one in merged):
                for key, inner in (pair for one in merged for pair in one.items()):
                    members.setdefault(key, inner)
            elif name in own and members[name] != value:
                raise Malformed(f"{quoted(name[:60])} is given twice", self.position(event))
            else:
                own.add(name)
                members[name] = value
        return members
