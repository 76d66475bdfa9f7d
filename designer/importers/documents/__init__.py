"""Documents: text → batches → a profile of every path → entities and relationships."""
