"""One function for each operation, for PyMongo and for mongosh."""

from designer.targets.mongodb.queries.modules import Language, load, module, operation_text

__all__ = ["Language", "load", "module", "operation_text"]
