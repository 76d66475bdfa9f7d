"""What a source of SQL rows provides."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, tzinfo
from typing import Any, Protocol

from designer.importers.report import Report
from designer.importers.sources import Window
from designer.importers.sql.catalog import Column, SqlCatalog, Table
from designer.importers.sql.dialects import Dialect
from designer.importers.sql.script import Script


@dataclass(frozen=True)
class Conventions:
    """How some rows are written. `zone`: of the times that have none and whose type has none.

    `session_zone`: of those whose type has one, where the script sets it.
    """

    dialect: Dialect
    zone: tzinfo = UTC
    session_zone: tzinfo | None = None
    date_order: str = ""
    codec: str = "utf-8"


@dataclass
class RowBatch:
    """`cells` has every column: text, numbers, bytes, None, or ABSENT where no value is known."""

    count: int
    cells: Mapping[Column, Sequence[Any]]
    place: Callable[[int], object]
    conventions: Conventions


class SqlSource(Protocol):
    catalog: SqlCatalog
    # Whether its keys match whatever their case.
    ignores_case: bool
    # For the report. They may grow while rows are read.
    notes: list[str]

    def has_rows(self, table: Table) -> bool: ...

    def begin(self, tables: Sequence[Table]) -> None:
        """These are the ones that will be read."""

    def batches(self, table: Table) -> Iterator[RowBatch]:
        """With the rows of its partitions."""


def catalog_of(definitions: str, dialect: Dialect) -> SqlCatalog:
    """Read as an import would read a dump of them, so that both agree on types and keys."""
    script = Script(Report(), dialect.name)
    script.read(Window("The database", definitions))
    script.finish()
    return script.catalog
