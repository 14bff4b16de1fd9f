"""How long work reports back, to a terminal or to the jobs table."""

from collections.abc import Callable

Progress = Callable[[str, float, float], None]
"""Called as `progress(stage, done, total)`.

`stage` is a short phrase for users. `done` grows in step with time within a stage, so that the time left can be
extrapolated. `total` is 0 when the length is unknown.
"""


def silent(stage: str, done: float, total: float) -> None:
    """Report nothing."""
