"""Backups and erasures, which cut across every kind of record."""
