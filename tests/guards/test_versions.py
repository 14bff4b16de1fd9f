"""A saved model keeps the guards that it was made with, and a new guard or version needs only its registry line."""

import csv
import hashlib
import json
import re
import shutil
from collections.abc import Set
from dataclasses import fields, replace
from functools import cache
from pathlib import Path

import pandas as pd
import pytest

from grading.common.errors import UserError
from grading.guards.protocol import Finding
from grading.guards.registry import VERSIONS, ItemGuards, Version
from grading.language.definition import Language
from grading.language.drugs import drugs_by_name, is_medicine
from grading.language.languages import english_v1
from grading.language.lexicon import shipped
from grading.language.registry import LANGUAGE_BY_VERSION, language_for, lexicon_for
from grading.model.fitted import Model
from grading.model.references import gather_items
from grading.store import policies
from grading.store.database.transactions import reading
from grading.values.settings import Concept, Settings
from grading.workflow.exams import exams
from tests.released import adapter
from tests.support.exams import make_exam, train_here

FROZEN = "Saved models rest on this version. Undo the change, and make it in a new version."
PACKAGES = "Install the versions of the word lists' packages that constraints.txt names."
MARKED = pd.DataFrame(
    {"examinee_id": ["a", "b"], "item_id": "Q", "response": ["gout", "gout now"], "score": 1.0}
)


def guards_tripped(model, *responses):
    return model.predict(pd.DataFrame({"item_id": "Q", "response": responses}))["guard"].tolist()


def edit_settings(folder, edit):
    manifest = json.loads((folder / "model.json").read_bytes())
    edit(manifest["settings"])
    (folder / "model.json").write_text(json.dumps(manifest))


def digest(value):
    def plain(part):
        return (
            part.pattern if isinstance(part, re.Pattern) else sorted(part) if isinstance(part, Set) else None
        )

    return hashlib.sha256(json.dumps(value, default=plain, sort_keys=True).encode()).hexdigest()[:16]


def recorded(name):
    with Path(__file__).with_name(name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def word_lists(language, last):
    """The fields up to `last`, since each version may add some."""
    names = [field.name for field in fields(Language)]
    return {name: value for name in names[: names.index(last) + 1] if (value := getattr(language, name))}


@cache
def version_2_item(item_id):
    rows = [row for row in recorded("version_2_marks.csv") if row["item_id"] == item_id]
    concepts = [("Castleman disease", "giant lymph node hyperplasia"), ("lymph node hyperplasia",)]
    vocabulary = tuple(Concept(names, "Diseases") for names in concepts)
    settings = Settings(guards_version=2, language=rows[0]["language"], vocabulary=vocabulary)
    marked = pd.DataFrame([row for row in rows for _ in range(int(row["examinees"]))]).astype(
        {"score": float}
    )
    (item,) = gather_items(marked, language=language_for(settings))
    return language_for(settings), ItemGuards(item, settings), ItemGuards(item, settings, is_proved=True)


def version_2_verdict(item_id, response, score):
    """The guard and its reason, and the guard for a model that has proved itself."""
    language, *both = version_2_item(item_id)
    usual, once_proved = (guards.check(language.normalise(response), score) or ("", "") for guards in both)
    return *usual, once_proved[0]


def test_version_1_gives_the_verdicts_that_the_release_gave():
    lexicon = lexicon_for(Settings(guards_version=1))
    rows = recorded("version_1_verdicts.csv")
    assert len(rows) > 200
    for row in rows:
        marks = [
            (text, score)
            for score, side in enumerate(["refused", "credited"])
            for text in row[side].split("|")
        ]
        marked = pd.DataFrame(marks, columns=["response", "score"]).assign(
            item_id="Q", question=row["question"]
        )
        (item,) = gather_items(marked, language=lexicon.language)
        found = ItemGuards(item, Settings(guards_version=1)).check(
            lexicon.language.normalise(row["response"]), 1.0
        )
        assert (found or ("", "")) == (row["guard"], row["reason"]), f"{row['response']}: {FROZEN}"


def test_version_1_keeps_its_word_lists():
    english = english_v1.ENGLISH
    assert digest(word_lists(english, "vowel_matters_before")) == "ec31793296c10d6e", FROZEN
    assert (
        digest([english.stem(word) for word in sorted(english.dictionary())[::20]]) == "d3e6fab09adf1612"
    ), FROZEN
    # A classifier that was trained elsewhere keeps no copy of the lexicon.
    assert digest(shipped()) == "d306715be9836ecb", FROZEN


def test_version_1_keeps_its_dictionary():
    assert digest(english_v1.ENGLISH.dictionary()) == "e71741e4ce89841a", PACKAGES


def test_version_2_gives_the_verdicts_that_the_release_gave():
    """The answers are invented, and their marks model-labelled."""
    rows = recorded("version_2_verdicts.csv")
    assert len(rows) > 300
    for row in rows:
        found = version_2_verdict(row["item_id"], row["response"], float(row["score"]))
        assert found == (row["guard"], row["reason"], row["once_proved"]), f"{row['response']}: {FROZEN}"


@pytest.mark.parametrize(
    ("code", "lists", "stems", "dictionary"),
    [
        ("en", "b2a99bd77e19ff87", "054b9e1f5c7f7382", "e71741e4ce89841a"),
        ("de", "991686e53c671504", "c02409015c1c9c82", "be51c78e7db4c346"),
        ("fr", "13a2e5d21ac66c1d", "4a272d57f2d7a945", "9cd919fb0c064a22"),
        ("es", "a4f9822a6227ff99", "b04e3fb9a7440cab", "4df9517962d42cb5"),
        ("pl", "c6bb037d29b242bb", "4f53cda18c2baa0c", "4f53cda18c2baa0c"),
    ],
)
def test_version_2_keeps_its_languages(code, lists, stems, dictionary):
    language = language_for(Settings(guards_version=2, language=code))
    words = sorted(language.dictionary())
    assert digest(word_lists(language, "comparisons")) == lists, FROZEN
    assert digest(words) == dictionary, PACKAGES
    assert digest([language.stem(word) for word in words[::50]]) == stems, FROZEN


def test_version_2_keeps_its_drugs():
    assert digest([drugs_by_name(), sorted(filter(is_medicine, drugs_by_name()))]) == "07968ce2d08d10cc", (
        PACKAGES
    )


def test_new_models_get_the_newest():
    assert Settings().guards_version == max(VERSIONS)
    assert LANGUAGE_BY_VERSION.keys() == VERSIONS.keys()


def test_a_guard_is_one_function_and_one_entry_in_the_list(monkeypatch):
    def haste(case):
        return Finding("haste", "Says now.") if "now" in case.response.keys else None

    assert guards_tripped(Model.fit(MARKED, "majority"), "now gout", "not gout") == ["", "negation"]
    monkeypatch.setitem(VERSIONS, 2, replace(VERSIONS[2], guards=[*VERSIONS[2].guards, haste]))
    assert guards_tripped(Model.fit(MARKED, "majority"), "now gout", "not gout") == ["haste", "negation"]


def test_each_model_keeps_its_own_guards_and_normalising(tmp_path):
    marked = MARKED.assign(response=["CO", "give blood"])
    for version, stopped in [(1, [False, False]), (2, [True, True])]:
        Model.fit(marked, "majority", settings=Settings(guards_version=version)).save(tmp_path / "model")
        assert list(map(bool, guards_tripped(Model.load(tmp_path / "model"), "Co", "take blood"))) == stopped


def test_a_later_version_leaves_the_earlier_ones_in_use(monkeypatch, tmp_path):
    Model.fit(MARKED, "majority", settings=Settings(guards_version=2)).save(tmp_path)
    monkeypatch.setitem(VERSIONS, 3, replace(VERSIONS[2], guards=[]))
    monkeypatch.setitem(LANGUAGE_BY_VERSION, 3, LANGUAGE_BY_VERSION[2])
    monkeypatch.setattr("grading.language.registry.NEWEST_VERSION", 3)
    later = Model.fit(MARKED, "majority", settings=Settings(guards_version=3))
    assert guards_tripped(later, "not gout") == [""]
    assert guards_tripped(Model.load(tmp_path), "not gout") == ["negation"]


def test_a_model_that_names_no_version_has_version_1(tmp_path):
    Model.fit(MARKED, "majority").save(tmp_path)
    edit_settings(tmp_path, lambda settings: [settings.pop("guards_version"), settings.pop("language")])
    settings = Model.load(tmp_path).settings
    assert (settings.guards_version, settings.language) == (1, "en")


def test_the_releases_policies_have_version_1(home):
    shutil.copytree(adapter.STORED / "clinic/data", home, dirs_exist_ok=True)
    exam_ids = [exam.id for exam in exams.all_exams()]
    with reading() as db:
        assert {
            policy.guards_version for exam_id in exam_ids for policy in policies.policies(db, exam_id)
        } == {1}


def test_the_threshold_page_counts_a_new_guard_under_its_own_name(monkeypatch):
    guards = [lambda text: Finding("haste", "Is new.")]
    stop_all = Version(lambda item, settings: lambda text, score: text, guards, guards)
    monkeypatch.setitem(VERSIONS, 2, stop_all)
    exam = make_exam()
    train_here(exam, None, "majority")
    page = adapter.visit("threshold", exam=exam.id, show="Guards")
    counts = next(table.value for table in page.dataframe if "costs" in table.value).set_index("Guard")
    assert counts.loc["Haste"].sum() == counts.to_numpy().sum() > 0


def test_an_unknown_version_is_refused_in_plain_words(tmp_path):
    unknown = {"guards_version": 99}
    Model.fit(MARKED, "majority").save(tmp_path)
    edit_settings(tmp_path, lambda settings: settings.update(unknown))
    with pytest.raises(UserError, match=r"needs version \d+ of the guards.* Update Second Marker"):
        Model.load(tmp_path)
    with pytest.raises(UserError, match="of the guards"):
        Model.fit(MARKED, "majority", settings=Settings(**unknown))
