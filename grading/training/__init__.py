"""Encoders and their training. Modules whose docstring says "no torch" are safe for the dashboard to import."""

import os

# By default torch's idle threads spin for so long that training slows several times over whenever another
# program, such as the dashboard, wants a core. This is read once, when torch is first imported.
os.environ.setdefault("GOMP_SPINCOUNT", "3000")
