"""The widgets of the Audit page."""
