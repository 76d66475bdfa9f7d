"""The files for MongoDB."""
