"""The widgets of the Office page."""
