"""An exam with a row in every table, and one examinee whose words and name turn up wherever they can."""

import sqlite3
from contextlib import closing
from dataclasses import replace
from datetime import datetime
from unittest import mock

import pandas as pd

from grading.common import paths
from grading.common.progress import silent
from grading.evaluation.guarantee import Promise
from grading.jobs import queue
from grading.policy.thresholds import Thresholds
from grading.store import claims, pictures, reuse, roles, scheme_drafts, standard_drafts, wording
from grading.store.database import schema
from grading.store.database.faults import FILE_NAME
from grading.store.database.transactions import insert_row, writing
from grading.store.marks import Kind
from grading.studies.plan import StudyPlan
from grading.values.settings import Concept, LexiconEntry
from grading.workflow.access import people
from grading.workflow.exams import exams
from grading.workflow.marking import blind_check, decisions
from grading.workflow.models import materials, studies
from grading.workflow.policies import blind_sample, guarantees, thresholds, weak_spots
from grading.workflow.results import appeals, releases, standings
from grading.workflow.schemes import drafts
from tests.support import keys
from tests.support.exams import add_sitting, make_exam, marked_csv, store_result, train_here

SUBJECT = "ZQ-4471"
SECRETS = [SUBJECT, "Quillfeather", "zebrawood", "marzipan", "xylophone", "iNsUlIn", "bereavement", "smudged"]
"""The identifier, a name, three words that only they wrote, their spelling of a common answer, and two comments."""
THIS_YEAR = f"""examinee_id,item_id,response,score,name
N1,Q1,insulin,,First
N1,Q2,left ventricle,,First
N2,Q1,insulin drip,,Second
N2,Q2,aorta,,Second
N3,Q1,insulin drip zebrawod,,Third
N3,Q2,no idea,,Third
{SUBJECT},Q1,iNsUlIn,,Quillfeather
{SUBJECT},Q2,left ventricle xylophone,,Quillfeather
"""
KEY = pd.DataFrame({"item_id": ["Q1", "Q2"], "question": "", "response": ["insulin", "LV"], "score": 1.0})


def rich_exam(name="Finals"):
    people.set_marker_name("Office")
    theirs = f"{SUBJECT},Q1,insulin drip zebrawood,1\n{SUBJECT},Q2,marzipan aorta,0\n"
    header, rows = marked_csv(40).split("\n", 1)
    exam = make_exam(name, f"{header}\n{theirs}{rows}E40,Q2,aorta,1\n")
    exams.remove_sitting(add_sitting(exam, name="By mistake"))
    sitting = add_sitting(exam, THIS_YEAR)
    keys.replace_key(exam, KEY)
    saved = drafts.current(exam).items["Q1"]
    drafts.change(exam, saved, replace(saved, topic="Endocrine"))
    materials.save_lexicon(exam, [LexiconEntry("left ventricle", "lv")])
    with writing() as db:
        pictures.add(db, exam.id, "Q2", "A heart", b"\x89PNG\x00 of a heart")
        wording.set_language(db, exam.id, "en")
        wording.add_vocabulary(db, exam.id, [Concept(("aorta", "great artery"), "Anatomy")])
    model = train_here(exam, None, "incite", seal=True)
    guarantees.try_promise(model, Promise())
    thresholds.save_draft(model, Thresholds(0.8))
    thresholds.save_policy(model, Thresholds(0.9), [sitting.id], "Office")
    _run(weak_spots.try_gamed_answers, model_id=model.id)
    _run(weak_spots.find_suspect_marks, model_id=model.id)
    source, plan = studies.material(exam, seal=True), StudyPlan(models=("exact",), sizes=(4,))
    with mock.patch.object(queue, "submit"):
        _run(
            studies.perform,
            exam_id=exam.id,
            study_id=studies.start(exam, "Quick", plan, source, with_key=False),
        )

    sitting = exams.sittings(exam)[-1]
    blind_check.draw(sitting, 0.05)
    blind_sample.draw(sitting, 1)
    rows = standings.current(sitting).rows.set_index("response")

    def give(text, score, kind=Kind.MARK, why=""):
        decisions.decide(sitting, [int(rows.loc[text, "answer_id"])], kind, score, who="Marker", why=why)

    give("no idea", 1)
    decisions.undo(sitting, decisions.last_step(sitting, "Marker"), "Marker")
    give("no idea", 0, why=f"Sat beside {SUBJECT.lower()}, who wrote left ventricle xylophone")
    give("insulin drip", 1, Kind.OVERRULE)
    give("insulin drip zebrawod", 1, Kind.OVERRULE, "A slip of the pen")
    give("left ventricle xylophone", 0, Kind.OVERRULE, "The last word is smudged")
    standings.change_standard(sitting, pass_mark=2.0)
    first = releases.release(sitting, waiver="Formative, as Quillfeather asked")
    appealed = int(rows.loc["left ventricle xylophone", "response_id"])
    appeals.decide(sitting, first, appealed, 1, why="A bereavement in the family")
    with writing() as db:
        roles.put(db, exam.id, "marker@example.org", roles.Role.MARKER)
        scheme_drafts.put(db, exam.id, "", {"items": [], "file": "", "warnings": []})
        standard_drafts.put(db, sitting.id, standard_drafts.StandardDraft({"Judge 1": {"Q1": 60}}))
        kept = {"answer_id": int(rows.loc["no idea", "answer_id"]), "points": "", "critical": ""}
        db.execute(schema.kept_outcomes.insert().values(sitting_id=sitting.id, **kept))
        reuse.add_link(db, exam.id, "Q1", reuse.Source("Mock", datetime(2020, 1, 1), "Q7", []))
        reuse.add_earlier_marks(db, {reuse.links(db, exam.id)[0].id: {kept["answer_id"]: 0.0}})
        claims.hold(db, sitting, "Marker", [int(rows.loc["aorta", "answer_id"])])
        failed = {
            "title": "Training",
            "task": "",
            "arguments": {},
            "state": "failed",
            "error": "At xylophone",
        }
        queue.log_file(insert_row(db, schema.jobs, exam_id=exam.id, **failed)).write_text("At xylophone")
    return exam


def _run(task, **arguments):
    finish = task(paths.folder("scratch"), silent, **arguments)
    store_result(finish)


def rows_of(file=None):
    """Every table, read without the product."""
    with closing(sqlite3.connect(file or paths.home() / FILE_NAME)) as db:
        return {name: db.execute(f"SELECT * FROM {name}").fetchall() for name in schema.metadata.tables}


def as_seen(exam):
    """What people see of an exam, with no id in it."""
    sitting, seen = exams.sittings(exam)[-1], {}
    shown = [standings.released(sitting, release) for release in releases.all_releases(sitting)]
    for number, each in enumerate([standings.current(sitting), *shown]):
        columns = ["examinee_id", "item_id", "response", "score", "status", "reason", "nearest_response"]
        seen[number] = (each.rows[columns].to_csv(), each.totals.to_csv(), each.policy.label)
    return seen


def holders(secret, folder=None):
    """The files whose bytes have it: as written, or for a plain word in any case."""
    folder = folder or paths.home()
    same = (lambda data: data) if secret == "iNsUlIn" else bytes.lower
    files = (path for path in folder.rglob("*") if path.is_file())
    return {p.relative_to(folder).parts[0] for p in files if same(secret.encode()) in same(p.read_bytes())}
