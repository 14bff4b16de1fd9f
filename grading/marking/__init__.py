"""Suggested scores while a person marks, and which answer to ask about next."""
