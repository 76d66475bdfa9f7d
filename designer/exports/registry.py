"""The list of an export's files. Listing is cheap; a file's content is made when it is read."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from designer import stopping
from designer.caching import cached_property
from designer.design.model import Design
from designer.exports.forms import Forms
from designer.findings import Finding
from designer.layout.model import CapacityOption, Layout
from designer.layout.target import Target
from designer.samples import Generated, sample_data
from designer.samples.making import check_count

DEFAULT_SAMPLES = 20
DEFAULT_SEED = 1


class FileGroup(NamedTuple):
    """Files of one kind. `about` says what they are and how to use them, in inline Markdown.

    `pattern` stands for all their paths in the README, if their names are not the collections'.
    """

    title: str
    about: str
    pattern: str = ""


@dataclass(frozen=True)
class ExportFile:
    """`language` is the name of a Pygments lexer. `produce` gives the text, whole or in pieces.

    `readme` gives the lines of Markdown that the README has about it, if it needs a section.
    """

    path: str
    group: FileGroup
    language: str
    produce: Callable[[], str | Iterable[str]]
    readme: Callable[[], Iterable[str]] = tuple

    def chunks(self) -> Iterator[str]:
        content = self.produce()
        for chunk in [content] if isinstance(content, str) else content:
            stopping.check()
            yield chunk

    def text(self) -> str:
        return "".join(self.chunks())


Writer = Callable[["Export"], Iterable[ExportFile]]


class ExportTarget(Target, Protocol):
    # The language of `operation_text`, as Pygments names it.
    query_language: str

    def writers(self) -> Iterable[Writer]:
        """In the order to show their files."""

    def operation_text(self, layout: Layout, operation: str) -> str:
        """The code for one operation, to show beside it."""

    def capacities(self, layout: Layout) -> list[CapacityOption]:
        """Those that its deployment files can set up."""


class Advised(Protocol):
    """What an export takes from the advice."""

    design: Design
    layout: Layout
    target: ExportTarget

    @property
    def findings(self) -> list[Finding]: ...


class Export:
    def __init__(
        self,
        advice: Advised,
        samples: int = DEFAULT_SAMPLES,
        seed: int = DEFAULT_SEED,
        standing: str = "",
    ) -> None:
        """`standing` is a sentence for the README on which version of the design this is."""
        check_count(samples)
        self.advice = advice
        self.layout = advice.layout
        self.design = advice.design
        self.target = advice.target
        self.forms = Forms(advice.layout)
        self.sample_count = samples
        self.seed = seed
        self.standing = standing
        # What the files that were made so far had to leave out.
        self.warnings: list[str] = []

    @cached_property
    def data(self) -> Generated:
        """The logical data set that every sample file is arranged from."""
        return sample_data(self.layout, self.sample_count, self.seed)

    @cached_property
    def files(self) -> dict[str, ExportFile]:
        """By path, in the order to show them."""
        return {file.path: file for writer in self.target.writers() for file in writer(self)}

    @cached_property
    def groups(self) -> dict[FileGroup, list[ExportFile]]:
        groups: dict[FileGroup, list[ExportFile]] = {}
        for file in self.files.values():
            groups.setdefault(file.group, []).append(file)
        return groups
