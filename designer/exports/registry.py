"""The list of an export's files. Listing is cheap; a file's content is made when it is read.

A writer is a module with `files(export) -> Iterable[ExportFile]`. Each target names its writers
in `designer.targets.<name>.exports.WRITERS`.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from designer import stopping
from designer.caching import cached_property
from designer.exports.forms import Forms
from designer.samples import Generated, sample_data
from designer.samples.making import check_count

if TYPE_CHECKING:
    from designer.advice import Advice

DEFAULT_SAMPLES = 20
DEFAULT_SEED = 1


class FileGroup(NamedTuple):
    """Files of one kind. `about` says what they are and how to use them, in inline Markdown."""

    title: str
    about: str


@dataclass(frozen=True)
class ExportFile:
    """`language` is the name of a Pygments lexer. `produce` gives the text, whole or in pieces."""

    path: str
    group: FileGroup
    language: str
    produce: Callable[[], str | Iterable[str]]

    def chunks(self) -> Iterator[str]:
        content = self.produce()
        for chunk in [content] if isinstance(content, str) else content:
            stopping.check()
            yield chunk

    def text(self) -> str:
        return "".join(self.chunks())


class Export:
    def __init__(
        self,
        advice: "Advice",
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
        writers = import_module(f"designer.targets.{self.target.name}.exports").WRITERS
        return {file.path: file for name in writers for file in import_module(name).files(self)}

    @cached_property
    def groups(self) -> dict[FileGroup, list[ExportFile]]:
        groups: dict[FileGroup, list[ExportFile]] = {}
        for file in self.files.values():
            groups.setdefault(file.group, []).append(file)
        return groups
