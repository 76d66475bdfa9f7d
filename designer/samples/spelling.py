"""Strings that match a pattern, spelt from its tree."""

import string
from functools import lru_cache
from math import ceil, prod
from random import Random

import regex

from designer.design.patterns import Pattern, Piece
from designer.samples.domain import Series, Unsatisfiable, shuffled

_READABLE = string.ascii_letters + string.digits
_PRINTABLE = _READABLE + "-_." + string.punctuation + " "
_PADDING = string.ascii_lowercase
_STEPS_PER_CHARACTER = 200

# For each position of a string, the characters that may stand there.
Skeleton = list[str]


@lru_cache(maxsize=1)
def _every_character() -> str:
    return "".join(map(chr, (*range(0xA0, 0xD800), *range(0xE000, 0x1FB00), *range(0xA0))))


@lru_cache(maxsize=5_000)
def _characters(source: str, wide: bool) -> str:
    """What one character of a pattern may be: letters and digits if it can, unless `wide`."""
    if len(source) == 1 and source != ".":
        return source
    try:
        matcher = regex.compile(source)
    except regex.error:
        return ""
    found = dict.fromkeys(matcher.findall(_PRINTABLE if wide else _READABLE))
    if not wide and len(found) == len(_READABLE):
        return string.ascii_lowercase
    found = found or dict.fromkeys(matcher.findall(_PRINTABLE))
    if found:
        return "".join(found)
    others = matcher.findall(_every_character())
    return "".join([character for character in others[:4000] if character.isprintable()] or others)


class Speller:
    """Spells one string. `wide`: with punctuation too, wherever the pattern allows it."""

    def __init__(self, random: Random, wide: bool) -> None:
        self.random = random
        self.wide = wide
        self.skeleton: Skeleton = []
        self.groups: dict[str, slice] = {}
        self.wanted: list[tuple[int, Piece]] = []
        self.steps = 0

    def spell(self, pattern: Pattern, length: int) -> Skeleton:
        """As near to `length` as the pattern goes, with padding at an end that it leaves open."""
        self._add(pattern.tree, length)
        padding = [_PADDING] * (length - len(self.skeleton)) if pattern.open_end else []
        if padding and self.wide and not pattern.plain:
            padding[0] = "-"
        self.skeleton += padding
        for start, piece in self.wanted:
            self._look_ahead(start, piece)
        before = [_PADDING] * (length - len(self.skeleton)) if pattern.open_start else []
        return before + self.skeleton

    def _add(self, piece: Piece, length: float) -> None:
        self.steps += 1
        if self.steps > 50_000 + _STEPS_PER_CHARACTER * len(self.skeleton):
            raise Unsatisfiable("its pattern is too intricate to make a sample for.", "pattern")
        length = max(piece.shortest, min(length, piece.longest))
        match piece.kind:
            case "one":
                self.skeleton.append(_characters(piece.source, self.wide))
            case "sequence":
                self._share(piece.parts, length)
            case "choice":
                fits = [part for part in piece.parts if part.shortest <= length <= part.longest]
                loose = not fits or (self.wide and self.random.random() < 0.5)
                self._add(self.random.choice(piece.parts if loose else fits), length)
            case "repeat":
                self._repeat(piece, length)
            case "group":
                start = len(self.skeleton)
                self._add(piece.parts[0], length)
                self.groups |= dict.fromkeys(piece.names, slice(start, len(self.skeleton)))
            case "again":
                span = self.groups.get(piece.source, slice(0))
                self.skeleton[span] = fill(self.skeleton[span], self.random)
                self.skeleton += self.skeleton[span]
            case "ahead":
                self.wanted.append((len(self.skeleton), piece.parts[0]))

    def _repeat(self, piece: Piece, length: float) -> None:
        part = piece.parts[0]
        if part.kind == "one":
            self.skeleton += [_characters(part.source, self.wide)] * int(length)
            return
        fewest = max(piece.least, ceil(length / part.longest), min(1, int(length)))
        most = int(min(piece.most, length // max(part.shortest, 1)))
        times = self.random.randint(fewest, max(fewest, min(most, fewest + 2)))
        # Repeats that would match nothing need not be gone through.
        self._share((part,) * (times if part.shortest else min(times, int(length))), length)

    def _share(self, parts: tuple[Piece, ...], length: float) -> None:
        """Gives each part a length that leaves the later ones able to make up the rest."""
        end = len(self.skeleton) + length
        shortest = sum(part.shortest for part in parts)
        longest = sum(min(part.longest, length) for part in parts)
        for part in parts:
            left = end - len(self.skeleton)
            stretch = min(part.longest, length) - part.shortest
            fair = (left - shortest) * stretch / max(longest - shortest, 1)
            shortest -= part.shortest
            longest -= min(part.longest, length)
            share = part.shortest + int(fair * self.random.uniform(0.5, 1.5) + self.random.random())
            self._add(part, max(left - longest, min(share, left - shortest)))

    def _look_ahead(self, start: int, piece: Piece) -> None:
        """Narrows the skeleton to what a lookahead such as (?=.*\\d) asks, where that fits."""
        room = len(self.skeleton) - start
        for _ in range(8):
            inner = Speller(self.random, wide=True)
            inner._add(piece, self.random.randint(0, max(room, 0)))
            both = [
                "".join(character for character in ours if character in theirs)
                for ours, theirs in zip(self.skeleton[start:], inner.skeleton, strict=False)
            ]
            self.steps += inner.steps
            if len(inner.skeleton) <= room and all(both):
                self.skeleton[start : start + len(both)] = both
                return


def fill(skeleton: Skeleton, random: Random) -> list[str]:
    chance = random.random
    return [options[int(chance() * len(options))] if options else "" for options in skeleton]


def capacity(skeleton: Skeleton) -> int:
    return prod([len(options) for options in skeleton if len(options) != 1][:200])


def every_filling(skeleton: Skeleton, salt: int) -> Series:
    """Neighbouring positions are spelt together, from a table of their combinations."""
    tables = [[""]]
    for options in skeleton:
        if len(tables[-1]) * len(options) > 1_000:
            tables.append([""])
        tables[-1] = [start + character for start in tables[-1] for character in options]
    tables, rest = tables[:64], "".join(table[salt % len(table)] for table in tables[64:])
    total = prod(map(len, tables))
    order = shuffled(total, salt**8)
    sized = [(table, len(table)) for table in tables]

    def nth(index: int) -> str:
        number, text = order(index), ""
        for table, size in sized:
            text += table[number % size]
            number //= size
        return text + rest

    return Series(min(total, 2**62), nth)
