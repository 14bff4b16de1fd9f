"""Backups, erasing, and who may do what."""

from grading import paths
from grading.ui import layout, text

layout.title_row("Office")
text.quiet(f"Your data is in {paths.home()}.")
