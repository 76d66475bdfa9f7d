"""The topics in a relationship's `answered` that name a field, and so must follow its renames."""

from designer import limits


def history_topic(entity: str, field: str) -> str:
    """Whether past records show that field as it was, or as it is."""
    return f"history: {entity}.{field}"[: limits.NAME_LENGTH].rstrip()
