"""Azure Cosmos DB for MongoDB (RU): MongoDB's documents under Cosmos DB's limits."""

from designer.targets import EXPORT_TARGET_LABELS
from designer.targets.mongodb.target import MongoDB


class CosmosForMongoDB(MongoDB):
    label = EXPORT_TARGET_LABELS["mongodb-ru"]
    document_limit = 2_000_000
    document_limit_text = "2 MB"
    has_time_series = False


TARGET = CosmosForMongoDB()
