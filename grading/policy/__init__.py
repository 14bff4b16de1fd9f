"""Thresholds and guards: predictions in, decisions out."""
