"""Stands where the dashboard does: makes the calls that its pages make, over and over, until it is killed.

Each action has a token, which is stored with it and printed once the call has returned.
"""

import itertools
import random
import time

from benchmarks.faults.cohorts import cohort
from grading.store.marks import Kind
from grading.values.settings import Settings
from grading.workflow.exams import background_jobs, exams
from grading.workflow.marking import decisions
from grading.workflow.models import training
from grading.workflow.results import releases, standings

ACTIVITIES = ("importing", "training", "marking", "releasing")
EXAMINEES = 40


def serve(doing: str, seed: int) -> None:
    chance = random.Random(seed)
    exam = next(exam for exam in exams.all_exams() if exam.name == doing)
    sitting = exams.sittings(exam)[0]
    answer_ids = standings.current(sitting).rows["answer_id"].unique().tolist()
    for step in itertools.count():
        token = f"{seed}-{step}"
        if doing == "importing":
            exams.add_sitting(exam, cohort(EXAMINEES, chance, marked=True), name=token, file_name="late.csv")
        elif doing == "training":
            training.start_training(exam, "incite", Settings())
            print(flush=True)
            while any(job.is_active for job in background_jobs.jobs_to_show(exam.id)):
                time.sleep(0.05)
            continue
        else:
            # A score that it has never had, so that there is always something new to release.
            answer_id, score = chance.choice(answer_ids), chance.random()
            decisions.decide(sitting, [answer_id], Kind.OVERRULE, score, who="Marker", why=f"mark-{token}")
            if doing == "releasing":
                releases.release(sitting, why=token)
        print(f"mark-{token}" if doing == "marking" else token, flush=True)
