"""The files that only this target has."""
