"""The web app, one folder to a feature."""
