"""Reasons to send a response to a person although a model would credit it."""
