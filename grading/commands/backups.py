"""`second-marker backup` and `second-marker restore`."""

import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from grading.commands import terminal
from grading.common.errors import UserError
from grading.common.quoting import quote, quote_some


def backup(
    file: Annotated[Path | None, Argument(help="A new file. Without it, the data's backups folder.")] = None,
    exam: Annotated[str | None, Option(help="The name of one exam, in place of everything.")] = None,
) -> None:
    """Back up the dashboard's data, even while people are marking. Prints the file's path."""
    from grading.workflow.exams import exams  # The other commands need no database.
    from grading.workflow.office import backups

    if exam is None:
        made = backups.back_up_everything(file)
    else:
        known = {each.name: each for each in exams.all_exams()}
        if exam not in known:
            raise UserError(f"There is no exam {quote(exam)}. There are: {quote_some(known) or 'none'}.")
        made = backups.back_up_exam(known[exam], file)
    print(made.file)


def restore(
    file: Annotated[Path, Argument(help="A backup.")],
    exam: Annotated[str | None, Option(help="The name of one exam in it, in place of all.")] = None,
    beside: Annotated[bool, Option("--beside", help="Add copies, and replace nothing.")] = False,
    with_erased: Annotated[
        bool, Option("--with-erased", help="Bring back examinees who were erased since.")
    ] = False,
    yes: Annotated[bool, Option("--yes", help="Do not ask before going on.")] = False,
) -> None:
    """Restore a backup, all or nothing. What it replaces is backed up first."""
    from grading.workflow.office import restoration

    plan = restoration.plan(file, exam=exam, beside=beside)
    terminal.say(plan.summary)
    if not yes and (plan.replaced or plan.warnings):
        for warning in plan.warnings:
            terminal.say(warning)
        if not sys.stdin.isatty():
            raise UserError("Nothing was restored. Add --yes to go on.")
        typer.confirm("Go on?", abort=True, err=True)
    outcome = restoration.restore(plan, erase_again=not with_erased)
    for note in outcome.notes:
        terminal.say(note)
    terminal.say("Restored." + (f" What was here is in {outcome.earlier.file}." if outcome.earlier else ""))
