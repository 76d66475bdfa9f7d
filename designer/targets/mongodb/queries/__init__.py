"""One function for each operation, for PyMongo, mongosh and Node's driver."""

from designer.targets.mongodb.queries.languages import Language
from designer.targets.mongodb.queries.modules import load, module, operation_text

__all__ = ["Language", "load", "module", "operation_text"]
