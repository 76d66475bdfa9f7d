"""Runs a design's workload on a real MongoDB under rival layouts. Start at `run.measure`."""
