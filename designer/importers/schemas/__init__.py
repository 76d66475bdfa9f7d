"""JSON Schemas and MongoDB validators."""
