"""Gathers the questions about a design. A new kind of question joins `ASKERS`."""

from collections.abc import Callable, Iterable

from designer.advice import credentials, history, unknowns
from designer.advice.problem import Problem
from designer.advice.questions import Question
from designer.findings import Finding
from designer.layout.model import Layout

MOST_QUESTIONS = 5
# They run after every edit, so they price nothing.
ASKERS: tuple[Callable[[Layout, Problem], Iterable[Question]], ...] = (
    history.questions,
    credentials.questions,
    unknowns.questions,
)


def open_questions(layout: Layout, problem: Problem) -> list[Question]:
    asked = (question for ask in ASKERS for question in ask(layout, problem))
    still_open = (question for question in asked if question.is_open)
    return sorted(still_open, key=lambda question: (question.severity == "note", -question.weight))


def findings(questions: list[Question]) -> list[Finding]:
    """A large import has hundreds of unknown figures, which would bury every other finding."""
    figures = [question for question in questions if question.code == unknowns.CODE]
    others = [question for question in questions if question.code != unknowns.CODE]
    return [question.finding for question in (*others, *figures[:MOST_QUESTIONS])]
