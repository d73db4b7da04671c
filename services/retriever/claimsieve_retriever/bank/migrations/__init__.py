"""Alembic migrations of the bank database."""
