"""What timing this computer found."""

from collections.abc import Sequence
from dataclasses import dataclass, field

TIMED_WIDTHS = (384, 768)


@dataclass(frozen=True)
class Speed:
    device: str
    has_gpu: bool
    advice: str
    """How to mend a GPU that is present but unused; else empty."""
    startup_seconds: float
    training: Sequence[float]
    """Seconds a token in one layer, at each of `TIMED_WIDTHS`."""
    reading: Sequence[float]
    failures: Sequence[str] | None = field(default=None, compare=False)
    """What went wrong when the neural models were tried on the device; None if they have not been."""
