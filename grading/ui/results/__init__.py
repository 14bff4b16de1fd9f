"""The widgets of the Results page."""
