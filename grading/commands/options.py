"""The options that several commands share, and reading what they name."""

from dataclasses import fields
from pathlib import Path
from typing import Annotated

import pandas as pd
import typer

from grading import terminal
from grading.files import read_responses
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


def read_file(path: Path, *, scores: bool = True, account: bool = False) -> pd.DataFrame:
    reading = read_responses(path, scores=scores)
    for line in reading.account if account else ():
        terminal.say(f"{path.name}: {line.what}: {line.count:,}")
    for warning in reading.warnings:
        terminal.say(f"Warning: {warning}")
    return reading.responses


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
