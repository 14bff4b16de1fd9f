"""A fitted model, and the folder or file that holds it."""
