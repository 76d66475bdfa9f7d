"""Turns an application's real traffic into a design's operations.

A source gives `traffic.Traffic`: value-free shapes with counts. `merging.merge` adds them to the
design, and its `Captured` feeds both the command's report and the browser's preview.
"""
