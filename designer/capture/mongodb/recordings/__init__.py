"""Logs and profiles, boiled down to counts and a sample of their calls."""
