"""Documents as a source: files, a mongodump or a running MongoDB. Start at `run.py`."""
