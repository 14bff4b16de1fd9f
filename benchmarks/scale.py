"""A whole exam and its scheme, from upload to download: at two sizes, and for one item with very many responses.

Each run has a fresh process and data folder, and calls what the pages call, once and with cold caches.
Streamlit itself is left out. Memory is that of the process and its workers together. Progress goes to stderr.
"""

import json
import multiprocessing
import os
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pandas as pd

from benchmarks.locks import longest_wait
from benchmarks.support import generated
from benchmarks.support.memory import family_peak_gb, peak_gb
from grading import files
from grading.common.errors import UserError
from grading.common.garbage import collect_garbage_less_often
from grading.files import Choices, Reading
from grading.files.reading.import_questions import questions_about
from grading.files.reading.unfolding import unfold
from grading.files.scheme import read_scheme
from grading.policy.thresholds import MATCHED, UNMATCHED
from grading.scorers import PLAIN_ENCODER, RECOMMENDED
from grading.values.settings import Settings
from grading.workflow.exams import background_jobs, contents, exams, merges
from grading.workflow.exams.exams import Exam, Sitting
from grading.workflow.marking import audit, dealing, suggestions
from grading.workflow.marking.desk import open_desk
from grading.workflow.marking.tasks import Task
from grading.workflow.models import training
from grading.workflow.policies import guarantees, thresholds
from grading.workflow.results import releases, result_tables, scores, standings
from tests.support import keys

SMALL, LARGE, ONE_ITEM = 500, 5_000, 50_000
"""These are numbers of examinees."""
ITEMS = 200
MARKED_SHARE = 0.2
"""This share of the examinees is marked. The rest are for the machine."""
_WHO = "Staff"

Figures = dict[str, float]


def run(data: Path | None, seed: int, model: str = PLAIN_ENCODER) -> dict[str, object]:
    """The recommended model and the untuned one always run on the large exam. `model` runs on all three."""
    million = generated.responses(LARGE, ITEMS, seed)
    plus = measure("plus", million, RECOMMENDED, seed)
    untuned = measure("untuned", million, PLAIN_ENCODER, seed)
    runs = {
        "plus": plus,
        "untuned": untuned,
        "large": {RECOMMENDED: plus, PLAIN_ENCODER: untuned}.get(model)
        or measure("large", million, model, seed),
        "small": measure("small", generated.responses(SMALL, ITEMS, seed), model, seed),
        "one_item": measure("one_item", generated.one_item(ONE_ITEM, seed), model, seed),
    }
    return {
        "plus_vs_untuned": round(plus["seconds"] / untuned["seconds"], 2),
        "plus_vs_untuned_job": round(plus["job_seconds"] / untuned["job_seconds"], 2),
        "peak_gb": plus["peak_gb"],
        "longest_lock_s": max(found["longest_lock_s"] for found in runs.values()),
        "excel_vs_csv": round(plus["export_excel_seconds"] / plus["export_csv_seconds"], 2),
        "time_ratio": round(runs["large"]["seconds"] / runs["small"]["seconds"], 2),
        **{f"{label}_{name}": figure for label, found in runs.items() for name, figure in found.items()},
        "model": model,
        "seed": seed,
    }


def measure(label: str, rows: pd.DataFrame, model: str, seed: int) -> Figures:
    _say(f"{label}: {model} on {len(rows):,} responses")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        folder = Path(name)
        write_exam(rows, folder, seed)
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as dashboard:
            pid = dashboard.submit(_use_home, folder / "home").result()
            job = dashboard.submit(whole_job, folder, model, seed)
            peak = family_peak_gb(pid, until=job.done)
    figures = {name: round(figure, 4) for name, figure in (job.result() | {"peak_gb": peak}).items()}
    _say(f"{label}: {json.dumps(figures)}")
    return figures


def write_exam(rows: pd.DataFrame, folder: Path, seed: int) -> None:
    """`rows` have every mark, but most are kept back until the machine has left them to people."""
    generated.partly_marked(rows, MARKED_SHARE).to_csv(folder / "exam.csv", index=False)
    generated.scheme(rows["item_id"].nunique(), seed).to_csv(folder / "scheme.csv", index=False)
    rows.to_parquet(folder / "marks.parquet")


def _say(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


def _use_home(home: Path) -> int:
    os.environ["SECOND_MARKER_HOME"] = str(home)
    collect_garbage_less_often()  # As the dashboard does.
    return os.getpid()


def whole_job(folder: Path, model: str, seed: int) -> Figures:
    """Time each step on the files of `write_exam`, in an empty data folder."""
    exams.all_exams()  # Makes the database, which is no part of the work.
    job = _Job(folder)
    job.time_write("import", job.upload)
    job.time("scheme", job.add_scheme)
    job.time("train", lambda: job.train(model, seed))
    job.time("score", job.wait)
    job.time("browse", job.browse)
    accuracy, left = job.accuracy(), job.write_remaining_marks()
    job.time_write("add_marks", job.add_marks)
    job.time_write("release", job.release)
    job.time("export_csv", lambda: [files.to_csv(table) for table in job.tables().values()])
    job.time("export_excel", lambda: files.to_excel(job.tables()))
    rows = standings.current(job.sitting).rows
    counts = {"responses": len(rows), "distinct": rows["answer_id"].nunique(), "left_for_people": left}
    in_all = {
        "seconds": sum(job.seconds.values()),
        "job_seconds": job.seconds["train_seconds"] + job.seconds["score_seconds"],
        "longest_lock_s": max(job.locks.values()),
    }
    return counts | accuracy | job.seconds | job.locks | in_all


class _Job:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.seconds: Figures = {}
        self.locks: Figures = {}
        self._uploads: list[object] = []
        """The Responses page keeps these until the file is stored, so they count towards memory."""

    @property
    def exam(self) -> Exam:
        return exams.all_exams()[0]

    @property
    def sitting(self) -> Sitting:
        return exams.sittings(self.exam)[0]

    def time(self, step: str, work: Callable[[], object]) -> None:
        started = time.perf_counter()
        work()
        self.seconds[f"{step}_seconds"] = seconds = time.perf_counter() - started
        _say(f"  {step}: {seconds:.1f} s; at most {peak_gb():.2f} GB so far, without workers")

    def time_write(self, step: str, work: Callable[[], object]) -> None:
        """Also find the longest that a marker waits to save meanwhile."""
        with longest_wait() as wait:
            self.time(step, work)
        self.locks[f"{step}_lock_s"] = wait.seconds
        self._uploads.clear()

    def upload(self) -> None:
        exams.create_exam("Generated", self._read("exam.csv"), sitting_name="Summer", file_name="exam.csv")

    def add_scheme(self) -> None:
        keys.replace_key(self.exam, read_scheme(self.folder / "scheme.csv").rows)

    def train(self, model: str, seed: int) -> None:
        """One background job trains and then scores. This returns when it gets to the scoring."""
        training.training_data(self.exam)
        training.start_training(self.exam, model, Settings(seed=seed))
        self.wait(until_stage="Scoring")

    def wait(self, until_stage: str | None = None) -> None:
        while (jobs := background_jobs.jobs_to_show(self.exam.id)) and jobs[0].stage != until_stage:
            if jobs[0].error:
                raise UserError(jobs[0].error)
            time.sleep(0.2)

    def browse(self) -> None:
        """Responses, Threshold, Audit, Marking and Results, with a decision and a pass mark on the way."""
        exams.overview(self.exam)
        contents.of_sitting(self.sitting)

        (model,) = training.trained_models(self.exam)
        trial, limits = thresholds.trial(model), thresholds.draft(model)
        for view in (trial.curve, trial.errors, trial.by_item, trial.stopped_by_guards):
            view(limits)
        thresholds.save_policy(model, limits, [self.sitting.id], _WHO)

        current = scores.for_audit(self.sitting)
        guarantees.drift_in(current)
        cards = audit.cards(current, audit.Filter())
        card = cards.iloc[audit.position_of(current, cards, None)]
        audit.evidence(current, card["answer_id"])
        answer_id, proposed = int(card["answer_id"]), audit.proposal(card)
        audit.give_mark(
            self.sitting, answer_id, proposed or 0, proposed=proposed, seen=current.seen, who=_WHO
        )

        desk = open_desk(self.sitting, _WHO)
        dealing.take_card(desk, desk.waiting(Task.MARK), suggestions.NONE)

        standings.change_standard(self.sitting, pass_mark=standings.current(self.sitting).possible / 2)
        result_tables.totals(standings.current(self.sitting))
        releases.obstacles(standings.current(self.sitting))

    def accuracy(self) -> Figures:
        """Of the responses that nobody has marked, those that the machine scores, and those that it gets right."""
        rows, marks = (
            standings.current(self.sitting).rows,
            pd.read_parquet(self.folder / "marks.parquet", columns=["score"]),
        )
        unmarked, scored = int(rows["mark"].isna().sum()), int((rows["status"] == MATCHED).sum())
        agreeing = int(((rows["status"] == MATCHED) & (rows["score"] == marks["score"].to_numpy())).sum())
        counts = {"unmarked": unmarked, "scored": scored, "agreeing": agreeing}
        return counts | {"share_scored": scored / unmarked, "agreement": agreeing / max(scored, 1)}

    def write_remaining_marks(self) -> int:
        """Stands for the people who mark what the machine left. Returns how many responses that is."""
        left = (standings.current(self.sitting).rows["status"] == UNMATCHED).to_numpy()
        pd.read_parquet(self.folder / "marks.parquet")[left].to_csv(self.folder / "marks.csv", index=False)
        return int(left.sum())

    def add_marks(self) -> None:
        upload = self._read("marks.csv")
        merges.merge(self.sitting, upload, merges.compare(self.sitting, upload))

    def release(self) -> None:
        made = releases.release(self.sitting, waiver="A benchmark")
        result_tables.totals(standings.released(self.sitting, made))

    def tables(self) -> dict[str, pd.DataFrame]:
        return result_tables.sheets(standings.released(self.sitting, releases.all_releases(self.sitting)[0]))

    def _read(self, name: str) -> Reading:
        content = (self.folder / name).read_bytes()
        table = files.read_table(name, content)
        unfolded = unfold(table, None, Choices())
        questions_about(unfolded, Choices())
        upload = files.understand(table)
        contents.of_upload(upload)
        self._uploads += [content, table, unfolded, upload]
        return upload
