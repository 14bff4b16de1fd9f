"""Choosing thresholds, guaranteeing them and looking for weak spots."""
