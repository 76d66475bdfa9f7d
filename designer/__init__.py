"""Nestwise: design document-database schemas."""
