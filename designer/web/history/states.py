"""A design at one moment: a plain revision ("r12") or a frozen version ("v3")."""

import json
import re
from dataclasses import dataclass

from django.contrib.auth.models import User
from django.db import transaction
from django.http import Http404

from designer.caching import Recent
from designer.design.file import build, to_data
from designer.design.model import Design
from designer.design.storage import Lock
from designer.design.values import TargetName
from designer.models import Project, Review, Version
from designer.web import store
from designer.web.advice.cache import advice_for
from designer.web.store.reading import same_schema

_frozen: Recent[Design] = Recent(16)
# Every version holds decisions for these. One more would cost each review another advice.
_ALWAYS_FROZEN: tuple[TargetName, ...] = ("mongodb", "cosmos")


@dataclass(frozen=True)
class State:
    project: Project
    revision: int
    version: Version | None = None

    @classmethod
    def of(cls, version: Version) -> "State":
        return cls(version.project, version.revision, version)

    @classmethod
    def named(cls, project: Project, name: str) -> "State":
        if match := re.fullmatch(r"([rv])([1-9][0-9]{0,8})", name):
            number = int(match[2])
            if match[1] == "r" and number <= project.head:
                return cls(project, number)
            if match[1] == "v" and (version := project.versions.filter(number=number).first()):
                return cls.of(version)
        raise Http404

    @property
    def name(self) -> str:
        return f"v{self.version.number}" if self.version else f"r{self.revision}"

    @property
    def key(self) -> str:
        return f"{self.project.key}-{self.name}"

    def __str__(self) -> str:
        return str(self.version or f"revision {self.revision}")

    @property
    def design(self) -> Design:
        if self.version is None:
            return store.design_at(self.project, self.revision)
        if cached := _frozen.get(self.key):
            return cached
        design, locks = store.design_at(self.project, self.revision), _locks(self.version.decisions)
        return _frozen.keep(self.key, design.model_copy(update={"decisions": locks}))


def _locks(decisions: str) -> dict[str, Lock]:
    return {target: build(Lock, lock) for target, lock in json.loads(decisions).items()}


def same_decisions(first: str, second: str) -> bool:
    """An older version's may say less, and still agree."""
    others = _locks(second)
    return all(lock.agrees_with(others.get(name, lock)) for name, lock in _locks(first).items())


def decisions_at(project: Project, revision: int) -> str:
    """Today's decisions, also for any other target that the design has a say about.

    Slow on a large design: call it outside any lock.
    """
    design = store.design_at(project, revision)
    # An import names its collections on every target, which is no say about any one of them.
    overridden = (
        target
        for target, table in design.overrides.items()
        if any(to_data(one).keys() - {"collection"} for one in table.values())
    )
    targets = dict.fromkeys((*_ALWAYS_FROZEN, design.target, *overridden, *design.decisions))
    locks = {target: advice_for(design, target).locked().decisions[target] for target in targets}
    return json.dumps({target: to_data(lock) for target, lock in locks.items()})


@transaction.atomic
def freeze(project: Project, revision: int, decisions: str, name: str, author: User) -> Version:
    store.lock(project)
    return project.versions.create(
        number=project.versions.count() + 1,
        revision=revision,
        name=name,
        decisions=decisions,
        author=author,
    )


def open_review(project: Project) -> Review | None:
    return project.reviews.filter(state__in=Review.OPEN).first()


def last_approved(project: Project) -> Version | None:
    return project.versions.exclude(approved_at=None).order_by("approved_at").last()


def has_changed_since(project: Project, version: Version) -> bool:
    """False also when later edits have been undone."""
    return not same_schema(project, version.revision, project.head)
