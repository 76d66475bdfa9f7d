"""Real data: loading it, auditing it, and migrating it from one version to the next."""
