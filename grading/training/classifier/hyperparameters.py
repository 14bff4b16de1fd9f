"""How the classifiers are trained. The paper gives no hyperparameters: these are ours. Imports no torch."""

MAX_EPOCHS = 6
TYPICAL_EPOCHS = 5
"""How many run before early stopping, for estimates of time."""
PATIENCE = 2
"""Epochs without a lower validation loss before training stops."""
LEARNING_RATE = 1e-4
HEAD_RATE = 10
"""The head starts from nothing, so it learns this many times as fast as the layers."""
BATCH_SIZE = 16
WARMUP_RATIO = 0.1
MAX_GRADIENT_NORM = 1.0

VALIDATION_SHARE = 0.1
MIN_VALIDATION = 10
"""With fewer answers than this to validate on, stopping would be chance: all are trained on instead."""

CACHE_BYTES = 2 * 10**9
"""The most that is kept of the frozen layers' output. What does not fit is computed again in each epoch.

A GPU keeps it in its own memory, and gives it at most half of what is free.
"""


def frozen_layers(depth: int) -> int:
    """The lower two thirds are frozen: eight of BERT's twelve layers."""
    return 2 * depth // 3
