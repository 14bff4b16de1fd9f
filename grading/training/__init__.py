"""Encoders and their fine-tuning. Only `download` may be imported where torch is unwanted."""
