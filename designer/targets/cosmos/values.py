"""Where Cosmos DB keeps an item's id. `plain_json.values` says how values are written."""

from designer.design.values import Path

ID: Path = ("id",)
# Where an item of a global secondary index has the id of the item that it copies.
SOURCE_ID = "_id"
