"""Arranges real data into a design's layout, and stores it. Start at `run.py`."""
