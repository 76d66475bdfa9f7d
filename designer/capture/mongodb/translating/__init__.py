"""What one call to MongoDB does, in the design's terms."""
