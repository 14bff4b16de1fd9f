"""Running a study: each outcome is stored as it arrives, and none is worked out twice."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path

from grading.common import paths
from grading.common.errors import UserError
from grading.common.progress import Progress, silent
from grading.studies import encoders, fingerprints
from grading.studies.design import Marks, Run, runs_of
from grading.studies.findings import Findings, Record, Tally
from grading.studies.plan import StudyPlan, info
from grading.studies.runner import Runner, RunResult

Performer = Callable[[Runner], Iterator[tuple[str, RunResult]]]
"""Gives the outcome of each of the runner's runs, in any order."""


def here(runner: Runner) -> Iterator[tuple[str, RunResult]]:
    """One at a time, since a run already uses every core, or the GPU."""
    return map(runner.perform, runner.runs)


def run_study(
    plan: StudyPlan,
    marks: Marks,
    store: Path,
    *,
    source: str,
    perform: Performer = here,
    progress: Progress = silent,
) -> Iterator[Findings]:
    """The findings so far: once for the outcomes that were already in `store`, then after each new one."""
    runs = runs_of(plan, marks)
    folders = encoders.prepare(plan, progress)
    names = fingerprints.of_runs(runs, marks, plan.settings, folders)
    tally = Tally(plan, Record.of(source, plan, marks, runs, folders), marks)

    def count(name: str, outcome: RunResult) -> None:
        for run in (run for run, its_name in zip(runs, names, strict=True) if its_name == name):
            tally.add(run, name, outcome)

    distinct, to_do = dict(zip(names, runs, strict=True)), {}
    for name, run in distinct.items():
        if outcome := _stored(store / f"{name}.json"):
            count(name, outcome)
        else:
            to_do[name] = run
    if len(to_do) < len(distinct):
        yield tally.findings()
    if not to_do:
        return

    reused = len(distinct) - len(to_do)
    stage = "Training and testing" + (
        f" ({reused:,} of {len(distinct):,} runs were stored)" if reused else ""
    )
    done, total = 0, sum(map(_work, to_do.values()))
    # Loading libraries is much of the first run, and would spoil the estimate of the time left.
    progress("Starting the first run", 0, 0)
    for name, outcome in perform(Runner(marks, plan.settings, folders, to_do)):
        write_whole(store / f"{name}.json", outcome.to_json().encode())
        count(name, outcome)
        done += _work(to_do[name])
        progress(stage, done, total)
        yield tally.findings()


def _work(run: Run) -> int:
    """Roughly, in responses scored."""
    return len(run.test) + len(run.learn) * (20 if info(run.model).uses_seed else 1)


def write_whole(path: Path, content: bytes) -> None:
    """A reader, or a crash, finds the old file or the new one and never a part."""
    draft = path.with_name(f".{path.name}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(content)
        paths.flush(draft)
        draft.replace(path)
    except OSError as error:
        raise UserError(
            f"{path} could not be written: {error.strerror}. Close it if it is open, check that the disk has room, "
            "and start the study again: it goes on where it stopped."
        ) from error


def _stored(path: Path) -> RunResult | None:
    """A damaged one is worked out again."""
    try:
        return RunResult.from_json(path.read_bytes())
    except (OSError, json.JSONDecodeError, UnicodeDecodeError, KeyError, TypeError):
        return None
