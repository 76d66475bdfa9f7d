"""SQL dumps: text → statements → a catalog of tables → entities and relationships."""
