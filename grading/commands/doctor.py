"""`second-marker doctor` and `fetch`: is this computer ready, and getting it ready for work with no network."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from grading.commands import terminal
from grading.commands.options import Device
from grading.training.encoders import download
from grading.values.settings import MINILM


def doctor(device: Device = None) -> None:
    """Check this computer, and say what to do about each problem. It changes nothing and uses no network."""
    from grading.commands import doctor_checks  # The other commands need no database.

    problems = 0
    for subject, finding in doctor_checks.findings():
        typer.echo(f"{finding.level:<9}{subject:<16}{finding.text}")
        if finding.remedy:
            typer.echo(f"{'':<25}{finding.remedy}")
        problems += finding.level == "Problem"
    typer.echo(f"\nProblems: {problems or 'none'}.")
    raise typer.Exit(1 if problems else 0)


def fetch(
    encoders: Annotated[
        list[str] | None, Argument(help="Names on the Hugging Face hub. By default, the usual encoder.")
    ] = None,
    to: Annotated[
        Path | None,
        Option(help=f"Also put them in TO/{download.CARRIED}, to carry to another computer."),
    ] = None,
) -> None:
    """Download encoders now, for work with no network later."""
    with terminal.progress_bar() as progress:
        for name in encoders or [MINILM]:
            folder = download.carry(name, to, progress) if to else download.fetch(name, progress)
            terminal.say(f"{name} is in {folder}")
    if to:
        terminal.say(f"Copy {to / download.CARRIED} into the other computer's data folder.")
