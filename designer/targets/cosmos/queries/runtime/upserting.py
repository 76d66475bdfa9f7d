"""An upsert, from an update and an insert that are each safe beside other writers."""

import json
from collections.abc import Callable
from typing import Any
from uuid import NAMESPACE_OID, uuid5

from azure.cosmos.exceptions import CosmosResourceExistsError

from designer.targets.cosmos.queries.runtime.values import _json


def _upsert(change: Callable[[], bool], create: Callable[[Any], object], *naming: Any) -> bool:
    """`create(id)` leaves amounts at 0, and the update that follows raises them.

    Two callers who create at once thus lose neither amount. They also derive the same id from
    `naming`, if the record has none of its own, so that only one of them can create it.
    """
    if change():
        return False
    derived = str(uuid5(NAMESPACE_OID, json.dumps(_json(list(naming)), sort_keys=True)))
    try:
        create(derived)
    except (CosmosResourceExistsError, ValueError):
        if change():
            return False
        # The id is that of a record which has since been renamed. Any other fault comes again.
        create(None)
    change()
    return True
