"""Splits, metrics and trade-off curves."""
