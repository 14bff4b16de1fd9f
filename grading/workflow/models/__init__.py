"""Training, loading and studying models."""
