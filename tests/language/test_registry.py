"""A language is one object and one line in the registry."""

from dataclasses import replace

import pandas as pd
import pytest

from grading.language.definition import Kind, words
from grading.language.languages.english_v1 import ENGLISH
from grading.language.languages.shared import BASE, with_signs
from grading.language.registry import SUPPORTED
from grading.language.spelling import is_slip
from grading.model.fitted import Model
from grading.values.settings import Settings

TOY = replace(
    BASE,
    code="nl",
    kinds=with_signs({Kind.NEGATION: "geen", Kind.BREAK: "en"}),
    fillers=words("de het"),
)


def stopped(marked, responses, tmp_path, **settings):
    Model.fit(marked, "majority", settings=Settings(**settings)).save(tmp_path / "model")
    asked = pd.DataFrame({"item_id": "Q", "response": responses})
    return Model.load(tmp_path / "model").predict(asked)["guard"].tolist()


def credited(*answers, question=""):
    return pd.DataFrame(
        {"examinee_id": answers, "item_id": "Q", "response": answers, "score": 1.0, "question": question}
    )


def test_a_language_is_not_read_until_it_is_registered(monkeypatch, tmp_path):
    marked = credited("antibiotica", "geen vocht", "2 tabletten")
    responses = ["Antibiotica!", "de antibiotica", "twee tabletten", "geen antibiotica"]
    assert stopped(marked, responses, tmp_path, language="nl") == ["", "language", "language", "language"]
    monkeypatch.setitem(SUPPORTED, "nl", TOY)
    assert stopped(marked, responses, tmp_path, language="nl") == ["", "", "", "negation"]


@pytest.mark.parametrize(
    ("code", "question", "answers"),
    [
        ("en", "Peaked T waves in renal failure. Cause?", ["hyperkalaemia"]),
        ("en", "", ["pseudoxanthoma elasticum", "erythema nodosum", "situs inversus", "LGSS"]),
        ("de", "Welcher Nerv ist bei einer Fallhand geschädigt?", ["Nervus radialis"]),
        ("fr", "Quel est le traitement de première intention du choc anaphylactique ?", ["adrénaline"]),
        ("es", "¿Cuál es la causa más frecuente de pancreatitis aguda?", ["cálculos biliares"]),
        ("it", "Qual è la causa più frequente di pancreatite acuta negli adulti?", ["calcoli biliari"]),
        ("pl", "Jaka jest najczęstsza przyczyna ostrego zapalenia trzustki?", ["kamica żółciowa"]),
        ("zh", "急性胰腺炎最常见的病因是什么？", ["胆结石"]),
    ],
)
def test_the_language_is_told_from_the_questions(code, question, answers):
    settings = Model.fit(credited(*answers, question=question), "exact").settings
    assert (settings.language, settings.item_languages) == (code, ())


def test_one_affix_for_another_is_no_slip():
    assert not is_slip("sucrase", "sucrose", ENGLISH)
    assert is_slip("sucruse", "sucrose", ENGLISH)
