"""The `nestwise load` commands that the Export tab shows for a design."""

import shlex
from typing import NamedTuple

from designer.design.model import Design
from designer.layout.target import Target
from designer.moving.load.addresses import EXAMPLE_SERVERS
from designer.web.responses import file_name


class LoadCommands(NamedTuple):
    """`to_server` is empty where the target has none that can be loaded."""

    is_from_sql: bool
    to_folder: str
    to_server: str


def _is_from_sql(design: Design) -> bool:
    """One that was drawn by hand is more likely to meet tables than documents."""
    from_documents = any(link.stored_as for link in design.relationships)
    return any(entity.source_table for entity in design.entities) or not from_documents


def load_commands(design: Design, target: Target, edition: str) -> LoadCommands:
    is_from_sql = _is_from_sql(design)
    start = ["nestwise", "load", file_name(design.name, f"{edition}.design.json")]
    start.append("dump.sql" if is_from_sql else "dump/")
    if target.export_name != design.target:
        start += ["--target", target.export_name]
    to_server = ""
    if server := EXAMPLE_SERVERS.get(target.name):
        to_server = shlex.join([*start, "--to", f"{server}/{file_name(design.name, '')}"])
    return LoadCommands(is_from_sql, shlex.join([*start, "--to", "data"]), to_server)
