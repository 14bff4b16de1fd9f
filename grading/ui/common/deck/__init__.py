"""Cards that are decided in the browser, on Audit and Marking, and saved behind the marker."""
