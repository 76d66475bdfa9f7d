"""Source text that knows where it may break, and breaks there when a line would be too long."""

from collections.abc import Sequence
from typing import NamedTuple
from unicodedata import east_asian_width

from designer.exports.literals import WIDTH


class Group(NamedTuple):
    """Members in brackets: on one line if they fit, else one a line.

    `snug`: they may also share one indented line. `hugs`: the last one may break on its own.
    """

    opening: "Text"
    members: Sequence["Text"]
    closing: str
    separator: str = ","
    padding: str = ""
    snug: bool = False
    hugs: bool = False
    final_separator: bool = True


class Chain(NamedTuple):
    """Operands, each but the first led by its operator: on one line, or else one a line.

    `whole`: what stands for them all when they fit on one.
    """

    links: Sequence["Text"]
    whole: str = ""


class Bracketed(NamedTuple):
    """In parentheses only if it breaks. `reluctant`: not even then, if its own brackets do."""

    inside: "Text"
    reluctant: bool = False


# A list is its parts side by side.
Text = str | Group | Chain | Bracketed | list["Text"]


def flat(text: Text) -> str:
    if isinstance(text, str):
        return text
    if isinstance(text, list):
        return "".join(map(flat, text))
    if isinstance(text, Chain):
        return text.whole or " ".join(map(flat, text.links))
    if isinstance(text, Bracketed):
        return flat(text.inside)
    inside = f"{text.separator} ".join(map(flat, text.members))
    padding = text.padding if inside else ""
    return f"{flat(text.opening)}{padding}{inside}{padding}{text.closing}"


def fits(line: str) -> bool:
    if len(line) > WIDTH or line.isascii():
        return len(line) <= WIDTH
    return len(line) + sum(east_asian_width(character) in "WF" for character in line) <= WIDTH


class Breaker(NamedTuple):
    indent: str

    def line(self, text: Text, margin: str = "") -> str:
        return margin + self._lay_out(text, margin)

    def _lay_out(self, text: Text, margin: str, start: str = "", after: str = "") -> str:
        """`start` is what the line holds past the margin, `after` what must follow on it."""
        line = flat(text)
        if isinstance(text, str) or fits(margin + start + line + after):
            return line
        if isinstance(text, list):
            return self._side_by_side(text, margin, start, after)
        if isinstance(text, Chain):
            last = len(text.links) - 1
            return f"\n{margin}".join(
                self._lay_out(link, margin, "" if at else start, after if at == last else "")
                for at, link in enumerate(text.links)
            )
        if isinstance(text, Bracketed):
            return self._bracketed(text, margin, start, after)
        return self._group(text, line, margin, start, after)

    def _bracketed(self, text: Bracketed, margin: str, start: str, after: str) -> str:
        if text.reluctant:
            bare = self._lay_out(_unchained(text.inside), margin, start, after)
            lines = f"{margin}{start}{bare}{after}".split("\n")
            if all(fits(line) for line in lines if not line.startswith(margin + self.indent)):
                return bare
        return f"(\n{self.line(text.inside, margin + self.indent)}\n{margin})"

    def _group(self, text: Group, line: str, margin: str, start: str, after: str) -> str:
        if not text.members:
            return self._lay_out(text.opening, margin, start, text.closing + after) + text.closing
        opening, inner = self._lay_out(text.opening, margin, start), margin + self.indent
        rest = line.removeprefix(flat(text.opening))
        if "\n" in opening and fits(opening.rpartition("\n")[2] + rest + after):
            return opening + rest
        if text.hugs and "\n" not in opening:
            head = opening + "".join(f"{flat(member)}, " for member in text.members[:-1])
            last = self._lay_out(text.members[-1], margin, start + head, text.closing + after)
            if "\n" in last and fits(margin + start + head + last.partition("\n")[0]):
                return head + last + text.closing
        together = f"{text.separator} ".join(map(flat, text.members))
        if text.snug and fits(inner + together):
            return f"{opening}\n{inner}{together}\n{margin}{text.closing}"
        ends = [text.separator for _ in text.members]
        if not text.final_separator:
            ends[-1] = ""
        lines = (
            f"{inner}{self._lay_out(member, inner, '', end)}{end}\n"
            for member, end in zip(text.members, ends, strict=True)
        )
        return f"{opening}\n{''.join(lines)}{margin}{text.closing}"

    def _side_by_side(self, parts: list[Text], margin: str, start: str, after: str) -> str:
        """A part stays whole if it fits up to the next place where the line can break."""
        done = ""
        for index, part in enumerate(parts):
            following = _up_to_break(parts[index + 1 :], after)
            so_far = done.rpartition("\n")[2].removeprefix(margin) if "\n" in done else start + done
            done += self._lay_out(part, margin, so_far, following)
        return done


def _unchained(text: Text) -> Text:
    """Outside brackets, a line cannot break at an operator."""
    if isinstance(text, Chain):
        return [part for link in text.links for part in (" ", _unchained(link))][1:]
    return [_unchained(part) for part in text] if isinstance(text, list) else text


def _up_to_break(parts: Sequence[Text], after: str) -> str:
    if not parts:
        return after
    first = parts[0]
    if isinstance(first, str):
        return first + _up_to_break(parts[1:], after)
    if isinstance(first, list):
        return _up_to_break([*first, *parts[1:]], after)
    if isinstance(first, Bracketed):
        return "("
    if isinstance(first, Group) and not first.members:
        return _up_to_break([first.opening, first.closing, *parts[1:]], after)
    return _up_to_break([first.links[0] if isinstance(first, Chain) else first.opening], "")
