"""The `second-marker` command."""

import json
import sys
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import Annotated

import pandas as pd
import typer

from grading import archive, terminal
from grading.errors import UserError
from grading.evaluation import tradeoff
from grading.evaluation.overall import overall
from grading.files import read_key, read_responses
from grading.files.lexicon import read_lexicon
from grading.model import Model, check_destination
from grading.paths import APP_FOLDER
from grading.policy.thresholds import Thresholds
from grading.progress import Progress
from grading.scorers import SCORERS, scorer_info
from grading.settings import Recipe, Settings
from grading.training.adapted import adaptation_in
from grading.workflow import batch
from grading.workflow.opening import is_own, open_model, save_model

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)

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


@app.command()
def read(files: list[Path]) -> None:
    """Print the responses as understood, as CSV. The account of rows goes to standard error."""
    table = pd.concat([_read(path, account=True) for path in files], ignore_index=True)
    first = ["examinee_id", "item_id", "response", "score"]
    others = [
        name for name in table if name not in first and (table[name].notna() & table[name].ne("")).any()
    ]
    terminal.write_table(table[first + others], None)


@app.command()
def train(
    context: typer.Context,
    marked: Path,
    output: Annotated[Path, typer.Option("--output", "-o", help="A folder, or one .smmodel file.")],
    name: Name = None,
    key: Key = None,
    corpus: Corpus = None,
    passes: Passes = 1,
    lexicon: Lexicon = None,
    length_dependent: ByLength = False,
    encoder: Encoder = None,
    recipe: RecipeOption = "fast",
    epochs: Epochs = None,
    learning_rate: LearningRate = None,
    seed: Seed = 0,
) -> None:
    """Fit a model on all of the marked responses, and save it."""
    if output.suffix == archive.SUFFIX:
        terminal.check_output(output, [])
    else:
        check_destination(output)
    settings = _settings(context)
    with terminal.progress_bar() as progress:
        save_model(_model(_read(marked), name, None, key, settings, progress), output)
    terminal.say(f"Saved in {output}. It holds students' answers, so keep it as you would the exam.")


@app.command()
def score(
    context: typer.Context,
    new: Path,
    marked: Annotated[Path | None, typer.Option(help="Marked responses to fit a model on.")] = None,
    name: Name = None,
    load: Load = None,
    threshold: Threshold = None,
    no_guards: NoGuards = False,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="A .csv or .xlsx file.")] = None,
    key: Key = None,
    corpus: Corpus = None,
    passes: Passes = 1,
    lexicon: Lexicon = None,
    length_dependent: ByLength = False,
    encoder: Encoder = None,
    recipe: RecipeOption = "fast",
    epochs: Epochs = None,
    learning_rate: LearningRate = None,
    seed: Seed = 0,
) -> None:
    """Write one row for each response in NEW, with its score or the reason that it needs a human."""
    terminal.check_output(output, [new, marked, key])
    _check_threshold(threshold)
    responses = _read(new, scores=False)
    settings = _settings(context)
    with terminal.progress_bar() as progress:
        model = _model(_read(marked) if marked else None, name, load, key, settings, progress)
        scores = batch.score(
            model, responses, batch.thresholds_for(model.name, threshold, guards=not no_guards), progress
        )
    terminal.write_table(scores, output)
    terminal.say(
        f"{scores['score'].isna().sum():,} of {len(scores):,} responses are unmatched and need a human."
    )


@app.command()
def evaluate(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(help="Marked responses.")],
    marked: Annotated[Path | None, typer.Option(help="Fit on these, and test on all of FILE.")] = None,
    test: Annotated[Path | None, typer.Option(help="Fit on all of FILE, and test on these.")] = None,
    name: Name = None,
    load: Load = None,
    threshold: Threshold = None,
    no_guards: NoGuards = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    key: Key = None,
    corpus: Corpus = None,
    passes: Passes = 1,
    lexicon: Lexicon = None,
    length_dependent: ByLength = False,
    encoder: Encoder = None,
    recipe: RecipeOption = "fast",
    epochs: Epochs = None,
    learning_rate: LearningRate = None,
    seed: Seed = 0,
) -> None:
    """Compare a model with people's marks. By default, on the last fifth of FILE's examinees."""
    _check_threshold(threshold)
    if test and (marked or load):
        raise UserError(
            "--test cannot go with --marked or --load, which already test on FILE. Leave one out."
        )
    rows = _read(file)
    if marked or load:
        learn, held_out = _read(marked) if marked else None, rows
    else:
        learn, held_out = (rows, _read(test)) if test else batch.split(rows)

    settings = _settings(context)
    with terminal.progress_bar() as progress:
        model = _model(learn, name, load, key, settings, progress)
        rows = batch.predict_held_out(model, held_out, progress)
    figures, unthresholded = (
        tradeoff.figures(rows, batch.thresholds_for(model.name, threshold, guards=not no_guards)),
        overall(rows),
    )
    split = batch.describe_split(model, rows)
    if as_json:
        defined = {
            field: None if pd.isna(value) else value
            for field, value in (asdict(figures) | asdict(unthresholded)).items()
        }
        print(json.dumps({"model": model.name, "split": split, **defined}))
    else:
        print(
            f"{'Model':<19}{model.name}\n{'Split':<19}{split}\n{terminal.figures_table(figures, unthresholded)}"
        )


def _read(path: Path, *, scores: bool = True, account: bool = False) -> pd.DataFrame:
    reading = read_responses(path, scores=scores)
    for line in reading.account if account else ():
        terminal.say(f"{path.name}: {line.what}: {line.count:,}")
    for warning in reading.warnings:
        terminal.say(f"Warning: {warning}")
    return reading.responses


def _check_threshold(threshold: float | None) -> None:
    if threshold is not None:
        Thresholds(threshold)


def _settings(context: typer.Context) -> Settings:
    """From the options that `train`, `score` and `evaluate` share, which are named after its fields."""
    options = {field.name: context.params[field.name] for field in fields(Settings)}
    name = context.params["name"]
    if options["corpus"] and name and not scorer_info(name).takes_corpus:
        terminal.say(f"Warning: {name} reads no teaching material, so --corpus is left out.")
        options["corpus"] = None
    options["corpus"] = map(str, options["corpus"] or ())
    options["lexicon"] = read_lexicon(Path(options["lexicon"])) if options["lexicon"] else None
    return Settings.from_dict(options)


def _model(
    marked: pd.DataFrame | None,
    name: str | None,
    load: str | None,
    key: Path | None,
    settings: Settings,
    progress: Progress,
) -> Model:
    entries = read_key(key) if key else None
    if load:
        has_data = marked is not None or key or name
        if replace(settings, seed=0) != Settings() or (has_data and is_own(load)):
            raise UserError("--load uses a model as it was saved. Leave out the options for training one.")
        return open_model(load, name=name, marked=marked, key=entries, progress=progress)
    if marked is None:
        raise UserError("There is no model. Give --marked FILE with --model NAME, or --load FOLDER.")
    if name is None:
        raise UserError(f"Name a model with --model: {', '.join(SCORERS)}.")
    model = Model.fit(marked, name, settings=settings, key=entries, progress=progress)
    if adapted := adaptation_in(str(model.settings.encoder)):
        terminal.say(
            f"Held-out perplexity on the teaching material: {adapted.perplexity_before:.2f} before adapting, "
            f"{adapted.perplexity_after:.2f} after. To reuse the encoder: --encoder {adapted.folder}"
        )
    return model
