"""The `second-marker` command."""

import sys

import typer

from grading import terminal
from grading.commands import scoring, study
from grading.errors import UserError
from grading.paths import APP_FOLDER

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
for command in (scoring.read, scoring.train, scoring.score, scoring.evaluate, study.study):
    app.command()(command)


def main() -> None:
    try:
        app(prog_name="second-marker")
    except UserError as error:
        terminal.say(f"Error: {error}")
        sys.exit(2)


@app.callback(invoke_without_command=True)
def dashboard(context: typer.Context) -> None:
    """Score short written exam answers. With no command, open the dashboard."""
    if context.invoked_subcommand is None:
        from streamlit.web import cli  # Takes a second, which the other commands need not wait for.

        cli.main(["run", str(APP_FOLDER / "app.py")], prog_name="streamlit")
