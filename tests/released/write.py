"""Wrote `stored/` and `kept/` with the code of commit 2c78daf: `python -m tests.released.write NEW_FOLDER`.

Models record their encoder's path, so NEW_FOLDER, in which the work is done, must have a neutral name.
"""

import dataclasses
import inspect
import json
import os
import shutil
import sys
from pathlib import Path
from unittest import mock

import pandas as pd

import grading
from benchmarks.__main__ import GENERATED, ON_DATA
from grading import files, paths
from grading.evaluation.assurance import Promise
from grading.files.layouts import LAYOUTS
from grading.jobs import queue
from grading.model import Model
from grading.policy.differences import Guard
from grading.policy.thresholds import Thresholds
from grading.scorers import SCORERS
from grading.settings import LexiconEntry, Settings
from grading.store import engines, preferences, roles
from grading.store.database import writing
from grading.store.marks import Kind
from grading.studies.plan import Plan
from grading.training.estimate import Speed
from grading.workflow import (
    assuring,
    backups,
    checking,
    deciding,
    erasing,
    exams,
    keys,
    mappings,
    materials,
    offline,
    releasing,
    standings,
    studies,
    thresholds,
    training,
)
from grading.workflow.desk import open_desk
from tests.exams import HEADER, add_sitting, make_exam, train_here, wait_for_jobs
from tests.office.rich import _run, rich_exam
from tests.released import adapter
from tests.released.adapter import KEPT, STORED
from tests.scorers.test_classifier import foreign
from tests.tiny import build_tiny_encoder

# For each question: the answers that get 1, those that get 0, and new ones.
ITEMS = {
    "Which drug and dose?": (
        ["aspirin 300 mg", "give aspirin 300 mg"],
        ["warfarin"],
        ["aspirin 30 mg", "aspirin 300 g", "not aspirin 300 mg", "aspirin 300 mg or warfarin", "asprin 300 mg",
         "ASPIRIN  300 mg", "aspirin 300 mg and leeches", "warfarin", "", "None", "=1+1"],
    ),
    "How is it given?": (
        ["methotrexate weekly oral", "oral methotrexate weekly"],
        ["surgery"],
        ["methotrexate daily oral", "methotrexate weekly intrathecal", "methotrexate weekly oral", "surgary"],
    ),
    "A man has sudden chest pain. What is the diagnosis?": (
        ["left tension pneumothorax", "tension pneumothorax on the left"],
        ["asthma"],
        ["right tension pneumothorax", "left pneumothorax", "sudden chest pain", "left tension ptx", "collapsed lung"],
    ),
    "Which blood group?": (["Rh-", "Rh- blood"], ["group AB"], ["Rh+", "Rh+ blood", "rh-"]),
    "What do the tests show?": (
        ["high TSH, low T4", "hyponatraemia"],
        ["normal"],
        ["low TSH, high T4", "hypernatraemia", "hyponatremia"],
    ),
    "Where is it absorbed?": (["terminal ileum", "the terminal ileum"], ["colon"], ["terminal ilium", "µ ileum"]),
}  # fmt: skip


def write_inputs():
    marked, new = [], []
    for place, (question, (right, wrong, unseen)) in enumerate(ITEMS.items(), 1):
        pool = [(text, 1.0) for text in right * 2] + [(text, 0.0) for text in wrong]
        pool += [("collapsed lung", 0.5)] if place == 3 else []
        for number in range(80):
            marked.append((f"E{number:02}", f"Q{place}", question, *pool[(number + place) % len(pool)]))
        texts = [*unseen, *right * 6][:12]
        new += [(f"N{number:02}", f"Q{place}", text) for number, text in enumerate(texts)]
    Path("inputs").mkdir()
    marked = pd.DataFrame(marked, columns=["examinee_id", "item_id", "question", "response", "score"])
    marked.sort_values(["examinee_id", "item_id"]).to_csv("inputs/marked.csv", index=False)
    new = pd.DataFrame(new, columns=["examinee_id", "item_id", "response"])
    new.to_csv("sitting.csv", index=False)
    strangers = pd.DataFrame([("N00", "Q9", "an item that no model knows")], columns=new.columns)
    pd.concat([new.drop_duplicates(["item_id", "response"]), strangers]).to_csv("inputs/new.csv", index=False)
    Path("inputs/key.csv").write_text("item_id,response,score\nQ1,aspirin 300 mg,1\nQ6,distal ileum,1\n")
    Path("inputs/lexicon.csv").write_text("term,variant,item_id\npneumothorax,ptx,\n")
    build_tiny_encoder(Path("inputs/encoder"))
    foreign("inputs/encoder", "inputs/classifier", ["0", "0.5", "1"])


def write_home():
    erasing.erase_examinee(make_exam("Resits", HEADER + "R1,Q1,insulin,1\nR2,Q1,aspirin,0\n"), "R2")
    rich_exam()
    exam = make_exam("Clinical", Path("inputs/marked.csv").read_text())
    sitting = add_sitting(exam, Path("sitting.csv").read_text())
    keys.replace_key(exam, files.read_key(Path("inputs/key.csv")))
    materials.save_lexicon(exam, [LexiconEntry("pneumothorax", "ptx")])
    training.start_training(exam, "exact", Settings(), seal=True)
    wait_for_jobs()
    corpus = materials.keep_documents(materials.demo_documents())
    model = train_here(exam, "inputs/encoder", "acta-untuned", corpus, seal=True)
    assert assuring.try_promise(model, Promise(0.1)).outcome.threshold is not None
    thresholds.save_policy(model, Thresholds(0.9, {"Q4": 0.99}), [sitting.id], "Office")
    source, plan = studies.material(exam, seal=True), Plan(models=("exact", "incite"), sizes=(3, 20))
    with mock.patch.object(queue, "submit"):
        study_id = studies.start(exam, "Two baselines", plan, source, with_key=False)
    _run(studies.perform, exam_id=exam.id, study_id=study_id)

    standings.change_scheme(exams.sittings(exam)[-1], pass_mark=4.0, second_share=1.0, weights={"Q3": 2.0})
    sitting = exams.sittings(exam)[-1]
    checking.draw(sitting, 0.05)
    answers = standings.current(sitting).rows.drop_duplicates("response").set_index("response")["answer_id"]
    for text, kind, score, who in [
        ("aspirin 30 mg", Kind.MARK, 0, "Marker"),
        ("aspirin 30 mg", Kind.SECOND, 0.5, "Second marker"),
        ("aspirin 30 mg", Kind.ADJUDICATE, 0.5, "Office"),
        ("Rh+", Kind.MARK, 0, "Marker"),
        ("Rh+", Kind.SECOND, 1, "Second marker"),
        ("left pneumothorax", Kind.MARK, 0.5, "Marker"),
        ("warfarin", Kind.AGREE, 0, "Marker"),
        ("terminal ileum", Kind.CHECK, 1, "Marker"),
        ("terminal ilium", Kind.FLAG, None, "Marker"),
        ("surgary", Kind.COMMENT, None, "Marker"),
        ("None", Kind.SKIP, None, "Marker"),
    ]:
        deciding.decide(sitting, [int(answers[text])], kind, score, who=who, why="As the key says")
    Path("to-mark.xlsx").write_bytes(offline.workbook(exam, open_desk(sitting, "Office")))
    table = files.read_table("own.csv", adapter.OWN_LAYOUT)
    columns = files.Columns(examinee_id="Alpha", item_id="Beta", response="Gamma")
    mappings.remember(table, columns, files.Choices())
    with writing() as db:
        roles.put(db, exam.id, "viewer@example.org", roles.Role.VIEWER)
        roles.put(db, exam.id, "office@example.org", roles.Role.ADMINISTRATOR)
        preferences.put(db, "speed", vars(Speed("CPU, float32", False, "", 1, [1e-5, 4e-5], [1e-5, 4e-5])))
    backups.back_up_everything(Path("everything.smbackup").resolve())
    backups.back_up_exam(exam, Path("one-exam.smbackup").resolve())
    engines.close(paths.home())


def write_models():
    for name in SCORERS:
        options = ["--key", "inputs/key.csv", "--lexicon", "inputs/lexicon.csv"]
        options += ["--encoder", "inputs/encoder"] if SCORERS[name].default_encoder else []
        options += ["--corpus", str(paths.SAMPLE_DATA / "teaching.md")] if name == "dapt" else []
        options += ["--epochs", "12", "--learning-rate", "0.003"] if name in ("bert", "dapt") else []
        adapter.command("train", "inputs/marked.csv", "--model", name, "-o", f"models/{name}", *options)
    grading.load("inputs/classifier", marked="inputs/marked.csv").save("models/adopted")
    grading.load("models/acta-plus").save("models/acta-plus.smmodel")
    options = ["--model", "incite", "--length-dependent", "-o", "models/incite-by-length"]
    adapter.command("train", "inputs/marked.csv", *options)
    adapter.command("study", "inputs/marked.csv", *adapter.STUDY, "-o", "study")
    Path("study/runs/study.lock").unlink(missing_ok=True)
    tripped = Model.load("models/majority").predict(grading.read("inputs/new.csv"))["guard"]
    assert not set(Guard) - set(tripped), set(Guard) - set(tripped)


def keep_scores():
    (adapted,) = Path("data/encoders").iterdir()
    found = {path.as_posix(): grading.load(path) for path in sorted(Path("models").iterdir())}
    found |= {path.as_posix(): grading.load(path) for path in sorted(Path("data/models").iterdir())}
    (old,) = (STORED / "office/data/models").iterdir()
    found[f"../office/data/models/{old.name}"] = grading.load(old)
    for plain in ("inputs/encoder", "inputs/classifier", adapted.as_posix()):
        found[plain] = grading.load(plain, marked="inputs/marked.csv")
    extra = pd.DataFrame({"examinee_id": "N99", "item_id": ["Q1", "Q1", "Q2"]})
    extra["response"] = ["Insulin", "no insulin", "left ventricel"]
    pd.concat([grading.read("inputs/new.csv")[list(extra)], extra]).to_csv("inputs/new.csv", index=False)
    tables = [
        model.score("inputs/new.csv", **options).assign(model=source, kind=model.name, way=way)
        for source, model in found.items()
        for way, options in adapter.WAYS.items()
    ]
    pd.concat(tables).to_csv(KEPT / "scores.csv.gz", index=False, compression={"method": "gzip", "mtime": 0})


def keep_results():
    kept = {}
    for name, data in {"clinic": Path("data"), "office": STORED / "office/data"}.items():
        os.environ["SECOND_MARKER_HOME"] = str(shutil.copytree(data, Path(f"copy-{name}").resolve()))
        kept[name] = []
        for exam in exams.all_exams():
            for sitting in exams.sittings(exam)[-1:]:
                made = {
                    each.id: standings.released(sitting, each) for each in releasing.all_releases(sitting)
                }
                for number, shown in {0: standings.current(sitting), **made}.items():
                    scores = shown.rows[["examinee_id", "item_id", "response", "status", "score"]]
                    kept[name].append(
                        {
                            "address": {"exam": exam.id, "sitting": sitting.id, "release": number},
                            "scores": json.loads(scores.to_json(orient="records")),
                            "totals": json.loads(
                                shown.totals[["examinee_id", "total", "result"]].to_json(orient="records")
                            ),
                        }
                    )
    (KEPT / "results.json").write_text(json.dumps(kept))


def keep_surface():
    model = grading.load("models/exact")
    calls = {name: getattr(grading, name) for name in ("read", "train", "load")}
    calls |= {f"Model.{name}": getattr(grading.Model, name) for name in ("score", "evaluate", "save")}
    evaluated = adapter.command("evaluate", "inputs/marked.csv", "--model", "exact", "--json")
    surface = {
        "names": [*grading.__all__, *(f"Model.{n}" for n in vars(grading.Model) if not n.startswith("_"))],
        "arguments": {name: adapter.arguments_of(call) for name, call in calls.items()},
        "figures_fields": [field.name for field in dataclasses.fields(grading.Figures)],
        "figures_members": [n for n, _ in inspect.getmembers(grading.Figures) if not n.startswith("_")],
        "read_columns": list(grading.read("inputs/marked.csv")),
        "read_command_columns": adapter.command("read", "inputs/marked.csv").splitlines()[0].split(","),
        "score_columns": list(model.score("inputs/new.csv")),
        "evaluated": json.loads(evaluated),
        "commands": adapter.commands(),
        "layouts": list(LAYOUTS),
        "benchmarks": ON_DATA + GENERATED,
        "benchmark_flags": ["--data", "--seed", "--json", "--model"],
        "variables": [f"SECOND_MARKER_{name}" for name in ("HOME", "ENCODER", "FLOAT32", "SETS")],
    }
    (KEPT / "surface.json").write_text(json.dumps(surface, indent=1) + "\n")


def main(folder):
    folder.mkdir()
    os.chdir(folder)
    os.environ["SECOND_MARKER_HOME"] = str(folder / "data")
    for step in (write_inputs, write_models, write_home, keep_scores, keep_surface, keep_results):
        print(step.__name__, flush=True)
        step()
    unwanted = shutil.ignore_patterns(
        "copy-*", "sitting.csv", "backups", "jobs", "scratch", "adapting", "*.lock"
    )
    shutil.copytree(folder, STORED / "clinic", ignore=unwanted)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
