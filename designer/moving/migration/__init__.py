"""Scripts that move a MongoDB which is in use from one layout to another."""

from designer.moving.migration.migration import FILES, Migration

__all__ = ["FILES", "Migration"]
