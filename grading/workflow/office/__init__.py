"""Backing up, restoring and erasing."""
