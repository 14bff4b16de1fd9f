"""Thresholds: predictions in, decisions out."""
