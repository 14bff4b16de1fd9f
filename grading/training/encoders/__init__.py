"""Encoders: finding, loading and running them."""
