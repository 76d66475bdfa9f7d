"""Compares a database with its design, and recomputes what is derived. Start at `run.py`."""
