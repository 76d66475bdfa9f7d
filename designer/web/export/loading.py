"""The commands to load and audit real data, which the Export tab shows for a design."""

import shlex
from typing import NamedTuple

from designer.design.model import Design
from designer.layout.target import Target
from designer.moving.load.addresses import EXAMPLE_SERVERS
from designer.web.responses import file_name


class LoadCommands(NamedTuple):
    """`to_server` and `audit` are empty where the target has no server that they can reach."""

    is_from_sql: bool
    to_folder: str
    to_server: str
    audit: str


def _is_from_sql(design: Design) -> bool:
    """One that was drawn by hand is more likely to meet tables than documents."""
    from_documents = any(link.stored_as for link in design.relationships)
    return any(entity.source_table for entity in design.entities) or not from_documents


def load_commands(design: Design, target: Target, edition: str) -> LoadCommands:
    is_from_sql = _is_from_sql(design)
    file = file_name(design.name, f"{edition}.design.json")
    options = ["--target", target.export_name] if target.export_name != design.target else []
    load = ["nestwise", "load", file, "dump.sql" if is_from_sql else "dump/", *options, "--to"]
    to_server = audit = ""
    if server := EXAMPLE_SERVERS.get(target.name):
        uri = f"{server}/{file_name(design.name, '')}"
        to_server = shlex.join([*load, uri])
        audit = shlex.join(["nestwise", "audit", file, *options, "--uri", uri])
    return LoadCommands(is_from_sql, shlex.join([*load, "data"]), to_server, audit)
