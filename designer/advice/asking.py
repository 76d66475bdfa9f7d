"""Gathers the questions about a design. A new kind of question joins `ASKERS`."""

from collections.abc import Callable, Iterable

from designer.advice import credentials, history
from designer.advice.problem import Problem
from designer.advice.questions import Question
from designer.layout.model import Layout

# Each gives its most promising questions first. They run after every edit, so they price nothing.
ASKERS: tuple[Callable[[Layout, Problem], Iterable[Question]], ...] = (
    history.questions,
    credentials.questions,
)


def open_questions(layout: Layout, problem: Problem) -> list[Question]:
    asked = (question for ask in ASKERS for question in ask(layout, problem))
    return [question for question in asked if question.is_open]
