"""The next step outlasts a restart, since working it out reads a whole sitting, and Home shows one for every exam."""

import hashlib
from collections.abc import Callable
from contextlib import suppress

from grading.common import paths


def recall(asker: object, as_of: object, work_out: Callable[[], str]) -> str:
    """The step that was kept for `asker`, unless `as_of` has changed since; else that of `work_out`.

    `asker` and `as_of` are told apart by `repr`. Only their digests are stored, in a file that is safe to lose.
    """
    file, moment = paths.home() / "next-steps" / _digest(asker), _digest(as_of)
    with suppress(OSError, ValueError):
        step, kept_at = file.read_text(encoding="ascii").split()
        if kept_at == moment:
            return step
    step = work_out()
    with suppress(OSError):
        file.parent.mkdir(exist_ok=True)
        file.write_text(f"{step} {moment}", encoding="ascii")
    return step


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:32]
