"""Exams, and getting responses and answer keys into them."""
