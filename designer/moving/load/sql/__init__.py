"""Rows of SQL tables as records and links: from dumps, a SQLite file or a running PostgreSQL."""
