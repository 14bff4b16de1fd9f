"""The commands that `grading.cli` offers."""
