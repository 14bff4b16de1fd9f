"""The widgets of the Threshold page."""
