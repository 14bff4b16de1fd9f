"""Which device staff have asked for. Imports no torch."""

import os
from typing import Literal, cast, get_args

from grading.common import paths
from grading.common.errors import UserError, disk_faults_explained

DeviceChoice = Literal["auto", "cpu", "cuda", "mps"]
DEVICE_VARIABLE = "SECOND_MARKER_DEVICE"

# A file and not a row of the database, because the choice belongs to this computer and must not travel in a backup.
_PROCESSOR_ONLY = "use-the-processor"


def chosen_device() -> DeviceChoice:
    """The environment variable, which --device also sets, comes before the choice on the Models page."""
    choice = os.environ.get(DEVICE_VARIABLE) or ("cpu" if is_processor_only() else "auto")
    if choice not in get_args(DeviceChoice):
        raise UserError(
            f"{DEVICE_VARIABLE} is '{choice}'. Set it to one of: {', '.join(get_args(DeviceChoice))}."
        )
    return cast(DeviceChoice, choice)


def choose_for_this_process(choice: DeviceChoice | None) -> None:
    """None leaves the choice as it is."""
    if choice:
        os.environ[DEVICE_VARIABLE] = choice


def is_processor_only() -> bool:
    return os.path.exists(paths.home() / _PROCESSOR_ONLY)  # noqa: PTH110 (a closed folder must not raise)


def set_processor_only(wanted: bool) -> None:
    with disk_faults_explained(paths.home()):
        if wanted:
            (paths.home() / _PROCESSOR_ONLY).touch()
        else:
            (paths.home() / _PROCESSOR_ONLY).unlink(missing_ok=True)
