"""The destination that `--to` names."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from designer.advice import Advice
from designer.errors import InputError
from designer.exports import Export
from designer.moving.load.addresses import COSMOS, MONGODB, is_address
from designer.moving.load.destinations.base import Destination
from designer.moving.load.destinations.folder import Folder
from designer.targets.cosmos.target import Cosmos
from designer.targets.mongodb.target import MongoDB

# A load takes all the throughput that there is, so being throttled is the usual thing.
_PATIENCE = {"retry_throttle_total": 1_000, "retry_throttle_backoff_max": 600}


@contextmanager
def destination(to: str, advice: Advice, rejects: Path | None = None) -> Iterator[Destination]:
    if MONGODB.match(to):
        from designer.moving.load.destinations.mongodb import mongodb

        _require(advice, MongoDB, "mongodb")
        with mongodb(to, Export(advice)) as database:
            yield database
    elif COSMOS.match(to):
        from designer.moving.cosmos_client import connected

        _require(advice, Cosmos, "cosmos")
        with connected(to, "Cannot load into Cosmos DB", **_PATIENCE) as (client, name):
            from designer.moving.load.destinations.cosmos import CosmosDestination

            yield CosmosDestination(client, name, Export(advice))
    elif is_address(to) or not to:
        raise InputError(
            "--to takes a folder, mongodb://HOST/DATABASE, or for Cosmos DB https://ACCOUNT/DATABASE."
        )
    else:
        yield Folder(Path(to), advice.layout, rejects)


def _require(advice: Advice, kind: type, name: str) -> None:
    if advice.target.has_views:
        raise InputError(
            f"Documents for {advice.target.label} can be loaded only into a folder. Put that in "
            "place of the export's samples/, and run its install.mjs with --samples."
        )
    if not isinstance(advice.target, kind):
        raise InputError(
            f"The documents would be those for {advice.target.label}, which that address is not. "
            f"Add --target {name}, or load into a folder."
        )
