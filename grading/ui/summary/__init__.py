"""The widgets of the Summary page."""
