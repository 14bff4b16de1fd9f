"""Encoders and their training. Modules whose docstring says "no torch" are safe for the dashboard to import."""

import os

# Each of these is read once, when its library is first imported or used.

# By default torch's idle threads spin for so long that training slows several times over whenever another
# program, such as the dashboard, wants a core.
os.environ.setdefault("GOMP_SPINCOUNT", "3000")
# Without a fixed workspace, CUDA's matrix products differ from run to run.
os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
# Some architectures fetch compiled code from the hub as they are built, whatever `from_pretrained` is told.
os.environ["USE_HUB_KERNELS"] = "NO"
