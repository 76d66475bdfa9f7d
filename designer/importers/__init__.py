"""Makes a design from what a team already has. `reading.import_sources` is the way in."""
