"""Prisma schemas, for MongoDB and for SQL databases."""
