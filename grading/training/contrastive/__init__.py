"""ACTA's fine-tuning of a sentence encoder."""
