"""The most memory held, by this process or by those that it starts."""

import sys
import time
from collections.abc import Callable
from contextlib import suppress

_SAMPLE_SECONDS = 0.1


def peak_gb() -> float:
    """The most memory that this process has held so far, as the operating system counted it."""
    if sys.platform == "win32":
        import psutil

        return psutil.Process().memory_info().peak_wset / 1e9
    import resource

    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9


def family_peak_gb(pid: int, *, until: Callable[[], bool]) -> float:
    """The most resident memory that a process and its descendants held at one time, by sampling.

    Descendants that `multiprocessing` started are a benchmark's own instruments, and do not count.
    """
    import psutil  # Installed only with the tests, which most benchmarks do not need.

    head, peak = psutil.Process(pid), 0
    while not until():
        held = 0
        with suppress(psutil.NoSuchProcess):
            held = head.memory_info().rss
            for child in head.children(recursive=True):
                if not any("multiprocessing" in word for word in child.cmdline()):
                    held += child.memory_info().rss
        peak = max(peak, held)
        time.sleep(_SAMPLE_SECONDS)
    return peak / 1e9
