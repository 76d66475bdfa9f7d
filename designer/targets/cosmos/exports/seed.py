"""seed.py: loads the samples through Microsoft's SDK. Its fixed part is in scripts/."""

from collections.abc import Iterator
from importlib.resources import files as package_files

from designer.exports import python
from designer.exports.registry import Export, ExportFile, FileGroup
from designer.targets.cosmos.exports.deployment import database_name, options, provision_of
from designer.text import quoted

GROUP = FileGroup(
    "Seed script",
    "`python seed.py [DATABASE]`, with `COSMOS_ENDPOINT` and `COSMOS_KEY` set, inserts the samples "
    "that are not there yet. If a container holds other items it changes nothing, unless you add "
    "`--force`. With a key, it creates any container that is missing, with the design's "
    "capacity, which Azure bills.",
)
_IMPORTS = """
import argparse
import json
import os
import shlex
import sys
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from azure.cosmos import (
    ContainerProxy,
    CosmosClient,
    DatabaseProxy,
    PartitionKey,
    ThroughputProperties,
)
from azure.cosmos.exceptions import (
    CosmosHttpResponseError,
    CosmosResourceExistsError,
    CosmosResourceNotFoundError,
)

HERE = Path(__file__).parent"""


def files(export: Export) -> Iterator[ExportFile]:
    yield ExportFile("seed.py", GROUP, "python", lambda: _text(export))


def _text(export: Export) -> str:
    about = (
        f"Loads the samples of {quoted(export.design.name)}.\n\n"
        "It changes no existing item or container, and stops if one holds other items.\n"
        "With azure-cosmos, COSMOS_ENDPOINT and COSMOS_KEY, run: python seed.py [DATABASE]\n"
        "Without a key it signs in through azure-identity, and cannot create containers."
    )
    names = [container.name for container in export.layout.collections]
    indexes = [index.container.name for index in export.layout.secondary_indexes]
    plan = provision_of(export)
    offers = {name: options(offer) for name, offer in plan.containers.items()}
    lines = [
        *python.docstring(about),
        _IMPORTS,
        f"DATABASE = {python.literal(database_name(export))}",
        f"CONTAINERS = {python.literal(names, used=13)}",
        f"SECONDARY_INDEXES: list[str] = {python.literal(indexes, used=31)}",
        f"# What is created gets {export.design.capacity.mode} throughput, as in the templates.",
        f"DATABASE_OPTIONS: dict[str, Any] = {python.literal(options(plan.database), used=35)}",
        f"CONTAINER_OPTIONS: dict[str, Any] = {python.literal(offers, used=36)}",
    ]
    body = (package_files(__package__) / "scripts" / "seed.py.txt").read_text(encoding="utf-8")
    return "\n".join(lines) + f"\n\n\n{body}"
