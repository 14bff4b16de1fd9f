"""The widgets of the Marking page."""
