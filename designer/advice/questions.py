"""What only the user can tell, and the edit that each answer makes."""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf
from typing import NamedTuple

from designer.design.model import Design, Relationship
from designer.findings import Finding, Severity, Subject


class OfferedAnswer(NamedTuple):
    """`link` is the relationship as this answer leaves it, and `then` any wider edit.

    `changes_nothing`: the advice goes by this answer already, so it need not be tried.
    """

    label: str
    link: Relationship
    then: Callable[[Design], Design] | None = None
    changes_nothing: bool = False


@dataclass(frozen=True)
class Question:
    """A question about one relationship. It is a finding until it is answered.

    `code` is that finding's. `topic` tells it from the relationship's other questions, and any
    answer records it in `answered`, so an answer that changes nothing else still ends the question.
    `meanwhile` says what the advice does without an answer, and why. `fix` is for whoever edits
    the file by hand. A warning is about what the data means, and is asked before any note.
    Notes go by `weight`, which is how much a figure matters; any other note comes before those.
    """

    code: str
    topic: str
    link: Relationship
    text: str
    meanwhile: str
    fix: str
    answers: tuple[OfferedAnswer, ...]
    severity: Severity = "note"
    weight: float = inf

    @property
    def key(self) -> str:
        return f"{self.link.name}:{self.topic}"

    @property
    def is_open(self) -> bool:
        return self.topic not in self.link.answered

    @property
    def finding(self) -> Finding:
        place = Subject("relationship", self.link.name)
        return Finding(self.severity, self.code, place, f"{self.text} {self.meanwhile}", self.fix)

    def answer(self, design: Design, answer: OfferedAnswer) -> Design:
        """The design with that answer given."""
        topics = dict.fromkeys((*answer.link.answered, self.topic))
        link = answer.link.replace(answered=tuple(topics))
        links = (link if one.name == link.name else one for one in design.relationships)
        design = design.model_copy(update={"relationships": tuple(links)})
        return answer.then(design) if answer.then else design
