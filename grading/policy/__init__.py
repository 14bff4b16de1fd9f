"""Predictions in, decisions out."""
