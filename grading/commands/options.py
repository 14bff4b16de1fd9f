"""The options that several commands share, and reading what they name."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Annotated, Literal

import pandas as pd
import typer

from grading import terminal
from grading.errors import UserError
from grading.files import Choices, Columns, read_files
from grading.files.layouts import LAYOUTS
from grading.files.lexicon import read_lexicon
from grading.scorers import SCORERS, scorer_info
from grading.settings import Recipe, Settings

Name = Annotated[str | None, typer.Option("--model", help=f"One of: {', '.join(SCORERS)}.")]
Load = Annotated[
    str | None, typer.Option(help="A model folder or file; or, with --marked, a plain folder or hub name.")
]
Corpus = Annotated[
    list[Path] | None, typer.Option(help="Teaching material for dapt or acta. Repeat for each file.")
]
Passes = Annotated[int, typer.Option(help="Over the teaching material.")]
Lexicon = Annotated[Path | None, typer.Option(help="A lexicon, in place of the one that ships.")]
ByLength = Annotated[
    bool, typer.Option("--length-dependent", help="For incite: vary the threshold by length.")
]
Key = Annotated[Path | None, typer.Option(help="An answer key, whose entries become references too.")]
Encoder = Annotated[str | None, typer.Option(help="A name on the Hugging Face hub, or a folder.")]
RecipeOption = Annotated[Recipe, typer.Option(help="For acta: the fast path, or the paper's literal recipe.")]
Epochs = Annotated[
    int | None, typer.Option(help="Passes over the marks, in place of the model's own number.")
]
LearningRate = Annotated[float | None, typer.Option(help="In place of the model's own.")]
Seed = Annotated[int, typer.Option(help="The same seed on the same device gives the same scores.")]
Threshold = Annotated[float | None, typer.Option(help="From 0 to 1. Each model has a default.")]
NoGuards = Annotated[bool, typer.Option("--no-guards", help="Apply the threshold alone, with no guards.")]
Grades = Annotated[
    list[Path] | None, typer.Option(help="Moodle's grades report, for a file that is its responses report.")
]
Column = Annotated[
    list[str] | None,
    typer.Option(
        help="FIELD=HEADER, such as response=Text. Repeat score=HEADER for the majority of several."
    ),
]
NotMarked = Annotated[list[str] | None, typer.Option(help="A score that means not marked, such as -1.")]
SheetName = Annotated[str | None, typer.Option(help="The sheet of a workbook to read.")]
LayoutName = Annotated[str | None, typer.Option(help=f"If it is not recognised: {', '.join(LAYOUTS)}.")]
Dates = Annotated[
    Literal["day-first", "month-first"] | None, typer.Option(help="How to read a date such as 04/03/2026.")
]


@dataclass(frozen=True)
class Reader:
    """Reads files of responses as a command's options say."""

    columns: Columns | None
    choices: Choices
    sheet: str | None
    grades: tuple[Path, ...]

    def marked(self, *paths: Path | None, account: bool = False) -> list[pd.DataFrame]:
        """A frame for each file of responses that is given, with any grades reports joined."""
        return self._read([*filter(None, paths), *self.grades], self.columns, self.choices, account)

    def unmarked(self, path: Path) -> pd.DataFrame:
        columns = self.columns and replace(self.columns, score=None)
        return self._read([path], columns, replace(self.choices, scores="unread", raters=()), False)[0]

    def each(self, *paths: Path | None) -> list[pd.DataFrame | None]:
        """Like `marked`, with None in the place of a file that is not given."""
        frames = self.marked(*paths)
        if len(frames) != len(given := [path for path in paths if path]):
            names = ", ".join(map(str, given or self.grades))
            raise UserError(
                f"{names}: name each responses report as the file, and its grades report with --grades."
            )
        return [frames.pop(0) if path else None for path in paths]

    def _read(
        self, paths: Sequence[Path], columns: Columns | None, choices: Choices, account: bool
    ) -> list[pd.DataFrame]:
        readings = read_files(paths, columns, choices, sheet=self.sheet)
        for reading in readings:
            name = Path(reading.file).name
            if account:
                terminal.say(f"{name}: Layout: {LAYOUTS[reading.layout].TITLE}")
            for line in reading.account if account else ():
                terminal.say(f"{Path(line.file).name or name}: {line.what}: {line.count:,}")
            for warning in reading.warnings:
                terminal.say(f"Warning: {warning}")
        return [reading.responses for reading in readings]


def reader_from(context: typer.Context) -> Reader:
    """From whichever of the options for reading a command has."""
    given = context.params
    named: dict[str, str] = {}
    scores: list[str] = []
    known = [each.name for each in fields(Columns)]
    for pair in given.get("column") or ():
        field, _, header = (" ".join(part.split()) for part in pair.partition("="))
        if not header or field not in known:
            raise UserError(f"--column {pair}: write FIELD=HEADER, with a field from {', '.join(known)}.")
        named[field] = header
        scores += [header] if field == "score" else []
    raters = tuple(scores) if len(scores) > 1 else ()
    choices = Choices(
        layout=given.get("layout"),
        raters=raters,
        not_marked=tuple(given.get("not_marked") or ()),
        day_first=given["dates"] == "day-first" if given.get("dates") else None,
    )
    grades = tuple(map(Path, given.get("grades") or ()))
    return Reader(Columns(**named) if named else None, choices, given.get("sheet"), grades)


def settings_from(context: typer.Context) -> Settings:
    """From the options of a command that are named after its fields."""
    options = {f.name: context.params[f.name] for f in fields(Settings) if f.name in context.params}
    name = context.params.get("name")
    if options["corpus"] and name and not scorer_info(name).takes_corpus:
        terminal.say(f"Warning: {name} reads no teaching material, so --corpus is left out.")
        options["corpus"] = None
    options["corpus"] = map(str, options["corpus"] or ())
    options["lexicon"] = read_lexicon(Path(options["lexicon"])) if options["lexicon"] else None
    return Settings.from_dict(options)
