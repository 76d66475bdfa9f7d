"""Strings that suit a field's name and meet its length, pattern and format all at once."""

import re
from collections.abc import Callable, Iterator
from math import inf
from random import Random
from time import thread_time

import regex

from designer import limits
from designer.design.fields import Field
from designer.design.formats import is_in_format
from designer.design.patterns import parse_pattern
from designer.design.topics import FORMAT_TOPICS, text_topic
from designer.design.typical import length_range
from designer.samples import prose, vocabulary
from designer.samples.domain import Anchors, Domain, Series, Unsatisfiable
from designer.samples.spelling import Skeleton, Speller, capacity, every_filling, fill
from designer.samples.vocabulary import Maker

_PROBES = 12
_TRIES = 400
_FAIR_SECONDS = 0.0002
# Distinct values to keep in hand beyond those asked for, for fresh records.
_SPARE = 1_000
_FEW = 200
_PROSE = ("words", "title", "remark", "article")
_UNSPACED = {"email": "", "username": "", "uri": "-", "image": "-", "hostname": "-", "slug": "-"}
_UNSPACED |= {"tag": "-", "file": "-"}
# Other ways to write a topic, for when the usual one breaks a constraint.
_OTHERWISE = {"country": "country code", "language": "country code", "region": "country code"}
# Every length that a format comes in, for limits that its usual look cannot meet.
_ANY_LENGTH = {
    "email": r"^[a-z]+@[a-z]{1,20}\.[a-z]{2,3}$",
    "uri": r"^(https?://[a-z]{1,12}\.(io|com)(/[a-z]+)?|[a-z]{1,3}:[a-z]{1,7})$",
    "hostname": r"^[a-z]{1,40}(\.[a-z]{2,40}){0,5}$",
    "ipv4": r"^([1-9]|[1-9][0-9]|1[0-9]{2})(\.([0-9]|[1-9][0-9]|1[0-9]{2})){3}$",
    "ipv6": r"^([1-9a-f]{1,4}::[1-9a-f]{0,4}|[1-9a-f]{1,4}(:[1-9a-f]{1,4}){7})$",
    "date": r"^[12][0-9]{3}-(0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])$",
    "date-time": r"^20[0-9]{2}-0[1-9]-[12][0-8]T[01][0-9](:[0-5][0-9]){2}(\.[0-9]{1,9})?Z$",
    "time": r"^[01][0-9](:[0-5][0-9]){2}(\.[0-9]{1,9})?Z$",
    "duration": r"^P[1-9][0-9]{0,8}D$",
    "json-pointer": r"^/[a-z]*$",
    "relative-json-pointer": r"^[0-9](/[a-z]*)?$",
}
_ANY_LENGTH["image"] = _ANY_LENGTH["uri"]
_ANY_CAPITALS = "^[A-Z0-9]*$"
_ANY_TEXT = "^[A-Za-z0-9]*$"


class StringRules:
    """What a string must meet."""

    def __init__(self, field: Field) -> None:
        self.field = field
        self.shortest, self.longest = length_range(field)
        self.pattern = None if field.pattern is None else regex.compile(field.pattern)
        self.format = field.format if field.format in FORMAT_TOPICS else None
        self.patience = limits.PATTERN_SECONDS

    def fit(self, text: str) -> bool:
        """Whether it meets the lengths and the pattern."""
        if not self.shortest <= len(text) <= self.longest:
            return False
        if self.pattern is None:
            return True
        started = thread_time()
        try:
            found = self.pattern.search(text, timeout=limits.PATTERN_SECONDS / 4)
        except (TimeoutError, MemoryError):
            found = None
        self.spend(thread_time() - started - _FAIR_SECONDS * (1 + len(text) / 500))
        return found is not None

    def spend(self, seconds: float) -> None:
        """Quick work earns time back, so only a pattern that keeps being slow is given up."""
        self.patience = min(limits.PATTERN_SECONDS, self.patience - seconds)
        if self.patience < 0:
            raise Unsatisfiable("its pattern takes too long to match. Simplify it.", "pattern")

    def allow(self, text: str) -> bool:
        return self.fit(text) and self.has_format(text)

    def has_format(self, text: str) -> bool:
        return is_in_format(text, self.format)

    def refusal(self) -> Unsatisfiable:
        keys = ("pattern", "format", "min_length", "max_length")
        given = [key for key in keys if getattr(self.field, key) is not None]
        named = " and ".join(f"“{key}”" for key in given)
        return Unsatisfiable(f"no text was found that meets its {named}.", given[0])


class Strings(Domain):
    """Takes the first source that meets the rules: the topic, then the pattern, then anything."""

    def __init__(self, field: Field, length: float, owner: str) -> None:
        self.rules = rules = StringRules(field)
        if rules.shortest > rules.longest:
            raise rules.refusal()
        self.size = self.length = length
        topic = text_topic(field)
        self.topic, self.code = topic.name, topic.pattern
        if self.topic == "name":
            self.topic = vocabulary.name_topic(field.name, owner)
        if self.topic == "title" and length < 9:
            self.topic = "honorific"
        excess = 0 if rules.format or self.topic in _UNSPACED else length - 2 * topic.length
        # A code is as long as its look makes it; one of another length is spelt instead.
        odd_code = topic.pattern and field.avg_size and abs(length - topic.length) > 4
        if odd_code and rules.format is None:
            self.topic, self.code = "spelt", None
        elif excess > 8 and self.topic not in _PROSE:
            self.topic, self.code = "remark", None
        # Whether to look for values of the stated size among those that the topic has. Within
        # a few bytes, it matters more that the record tells of one person and one place.
        slack = 4 if self.topic in vocabulary.THEMES and self.topic != "person" else 1.5
        self.sized = field.avg_size is not None and abs(length - topic.length) > slack
        self.theme = vocabulary.THEMES.get(self.topic)
        self.patterns = [field.pattern] if field.pattern is not None else []
        if rules.format is not None or field.pattern is None:
            general = self.code if self.topic == "uuid" else _ANY_LENGTH.get(self.topic)
            plain = _ANY_CAPITALS if self.topic in ("country code", "currency") else _ANY_TEXT
            self.patterns.append(general if general and rules.format else plain)
        self.natural = next(filter(self._mostly_fits, self._natural_makers()), None)
        self.spare = "" if self.natural else self._spelt(Random(0))
        if self.spare is None:
            raise rules.refusal()

    def _natural_makers(self) -> Iterator[Maker]:
        if self.code is not None:
            skeleton = self._code_skeleton()
            yield lambda random, _: "".join(fill(skeleton, random))
        elif self.topic in _PROSE:
            if self.rules.pattern is None or self.topic != "words":
                yield self._prose
        elif self.topic in vocabulary.MAKERS:
            maker = vocabulary.MAKERS[self.topic]
            yield self._sized(maker) if self.sized else maker
            if self.topic in _OTHERWISE:
                yield vocabulary.MAKERS[_OTHERWISE[self.topic]]
            if self.rules.pattern is not None and self.rules.format is None:
                yield lambda random, anchor: maker(random, anchor).lower()
                yield lambda random, anchor: maker(random, anchor).upper()
            elif self.rules.format is None and self.topic not in _UNSPACED:
                yield self._prose

    def _code_skeleton(self) -> Skeleton:
        return Speller(Random(0), wide=False).spell(parse_pattern(self.code or ""), 0)

    def _mostly_fits(self, maker: Maker) -> bool:
        if self.rules.pattern is None and (self.rules.shortest, self.rules.longest) == (0, inf):
            return True
        random = Random(0)
        fitting = sum(self.rules.fit(maker(random, random.getrandbits(48))) for _ in range(_PROBES))
        return fitting >= _PROBES / 4

    def _some_length(self, random: Random) -> int:
        rules, length = self.rules, self.length
        spread = min(length - rules.shortest, rules.longest - length, length / 4)
        return int(length + spread * (2 * random.random() - 1) + random.random())

    def _prose(self, random: Random, anchor: int) -> str:
        length = self._some_length(random)
        told = self.topic in ("remark", "article") and length >= prose.SHORTEST_SENTENCE
        if told or length > prose.LONGEST_PHRASE:
            return prose.sentences(random, length)
        text = prose.phrase(random, length)
        return text if self.topic == "words" else text.capitalize()

    def _sized(self, maker: Maker) -> Maker:
        def nearest(random: Random, anchor: int) -> str:
            if self.topic == "person":
                made = vocabulary.ways_to_name(random, anchor)
            else:
                made = [maker(random, anchor + attempt * 7919) for attempt in range(5)]
            text = min(made, key=lambda text: abs(len(text) - self.length))
            missing = int(self.length) - len(text)
            if missing > 4 and self.topic in ("email", "uri", "image", "slug", "file", "username"):
                words = re.sub(r"\W", "-", prose.phrase(random, missing - 1))
                return self._marked(text, words, "-")
            return text

        return nearest

    def draw(self, random: Random, anchor: int) -> str:
        if self.natural is not None:
            for _ in range(60):
                if self.rules.fit(text := self.natural(random, anchor)):
                    return text
                anchor = random.getrandbits(48)
        spelt = self._spelt(random, tries=40)
        if spelt is None and not self.spare:
            spelt = self.spare = self._spelt(Random(0))
            if spelt is None:
                raise self.rules.refusal()
        return (self.spare or "") if spelt is None else spelt

    def _skeleton(self, random: Random, source: str, length: int, wide: bool) -> Skeleton:
        return Speller(random, wide).spell(parse_pattern(source), length)

    def _spelt(self, random: Random, tries: int = _TRIES, roaming: bool = False) -> str | None:
        """`roaming`: of any length and character allowed, not only the typical ones."""
        rules, started = self.rules, thread_time()
        for attempt in range(tries):
            source = self.patterns[attempt // 3 % len(self.patterns)]
            length, wide = self._some_length(random), roaming or attempt > 6
            if wide:
                longest = min(rules.longest, self.length + 40)
                length = random.randint(int(rules.shortest), int(longest))
            if len(self.patterns) > 1 and attempt % 3 < 2:
                if rules.allow(text := self._spliced(random)):
                    return text
                continue
            skeleton = self._skeleton(random, source, length, wide and attempt % 4 < 2)
            text = "".join(fill(skeleton, random))
            certain = len(self.patterns) == 1 and parse_pattern(source).plain and all(skeleton)
            fits = rules.shortest <= len(text) <= rules.longest if certain else rules.fit(text)
            if fits and (source != rules.field.pattern or rules.has_format(text)):
                return text
            if thread_time() - started > limits.PATTERN_SECONDS:
                rules.spend(inf)
        return None

    def _spliced(self, random: Random) -> str:
        """A text in the format, with one end replaced by what the pattern asks for there."""
        whole = next(self._natural_makers())(random, random.getrandbits(48))
        part = "".join(fill(self._skeleton(random, self.patterns[0], 0, wide=False), random))
        joints = [found.start() for found in re.finditer(r"\b|$", whole)]
        cut, pattern = random.choice(joints), parse_pattern(self.patterns[0])
        if not pattern.open_end:
            return whole[:cut] + part if pattern.open_start else whole.upper()
        if pattern.open_start:
            return whole[:cut] + part + whole[cut + random.choice((0, len(part))) :]
        return part + whole[random.choice((cut, len(part))) :]

    def series(self, needed: int, salt: int, anchors: Anchors) -> Series:
        return (
            self._numbered(needed, salt, anchors)
            or self._coded(needed, salt)
            or self._collected(needed, salt, anchors)
        )

    def _marked(self, text: str, mark: str, joint: str) -> str:
        """The text with a mark where its format has room for one."""
        at = len(text)
        if self.topic == "email":
            at = text.rfind("@")
        elif self.topic in ("hostname", "image", "file"):
            at = text.find(".") if self.topic == "hostname" else text.rfind(".")
        head, tail = (text, "") if at < 0 else (text[:at], text[at:])
        over = len(text) + len(joint) + len(mark) - self.rules.longest
        if over > 0 and self.rules.format is None:
            head = head[: max(0, len(head) - int(over))]
        return head + joint + mark + tail

    def _numbered(self, needed: int, salt: int, anchors: Anchors) -> Series | None:
        """Natural values, with the row's number added to each that has been seen before."""
        digits = len(str(needed + _SPARE))
        if self.natural is None or self.code is not None or self.rules.longest < digits + 4:
            return None
        random, joint = Random(salt), _UNSPACED.get(self.topic, " ")
        period = min(max(needed, 1), anchors.period, 1 + int(1e6 / (self.length + 1)))
        seen: set[str] = set()
        texts, fresh = [], []
        for row in range(period):
            text = self.draw(random, anchors.of(row))
            for _ in range(12 if len(seen) > row - 20 else 0):
                if text.lower() in seen:
                    text = self.draw(random, random.getrandbits(48))
            texts.append(text)
            fresh.append(text.lower() not in seen and not re.search(r"\d([@.]|$)", text[-40:]))
            seen.add(text.lower())
        checked = self.rules.pattern is not None or self.rules.longest < inf
        probes = [str(digit) * width for digit in range(10) for width in (1, digits)]
        if checked:
            usable = [
                text
                for text in texts[:200]
                if all(self.rules.fit(self._marked(text, probe, joint)) for probe in probes)
            ]
            if not usable:
                return (
                    Series(period, texts.__getitem__) if period >= needed and all(fresh) else None
                )

        def nth(index: int) -> str:
            if index < period and fresh[index]:
                return texts[index]
            text = self._marked(texts[index % period], str(index + 1), joint)
            if checked and not self.rules.fit(text):
                text = self._marked(usable[index % len(usable)], str(index + 1), joint)
            return text

        return Series(10**digits - 1 if checked else inf, nth)

    def _coded(self, needed: int, salt: int) -> Series | None:
        """Every filling of one skeleton, which takes no memory however many are needed."""
        rules, random = self.rules, Random(salt)
        if self.code is not None and self.natural is not None and rules.pattern is None:
            skeleton = self._code_skeleton()
            if capacity(skeleton) >= needed + _SPARE:
                return every_filling(skeleton, salt)
        source = self.patterns[0]
        if len(self.patterns) > 1 or not parse_pattern(source).plain:
            return None
        if self.natural is not None and self.code is None and needed <= _FEW:
            return None
        for extra in range(40):
            length = int(min(rules.longest, self.length + extra // 2))
            skeleton = self._skeleton(random, source, length, wide=extra > 30)
            fits = rules.shortest <= len(skeleton) <= rules.longest
            if fits and capacity(skeleton) >= needed + (_SPARE if needed < _SPARE else 0):
                return every_filling(skeleton, salt)
        return None

    def _collected(self, needed: int, salt: int, anchors: Anchors) -> Series:
        """Draws until there are enough, or until new values have stopped coming."""
        random = Random(salt)
        sources: list[Callable[[], str | None]] = [
            lambda: self._spelt(random, tries=20, roaming=True),
            lambda: self.draw(random, random.getrandbits(48)),
        ]
        found: dict[str, None] = {}
        misses = 0
        while sources and len(found) < needed + _FEW:
            text = sources[-1]()
            misses = misses + 1 if text is None or text in found else 0
            if text is not None:
                found[text] = None
            if misses > (60 if len(sources) > 1 else 200 + 12 * len(found)):
                sources.pop()
                misses = 0
        return Series(len(found), list(found).__getitem__)
