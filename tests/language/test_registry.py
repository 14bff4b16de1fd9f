"""A language is one object and one line in the registry."""

import pandas as pd
import pytest

from grading.language.definition import Affixes, Kind, Language, words
from grading.language.english import ENGLISH
from grading.language.registry import LANGUAGES
from grading.language.spelling import is_slip
from grading.model.fitted import Model
from grading.values.settings import Settings

TOY = Language(
    normalise=str.casefold,
    dictionary=lambda: words("antibiotika flüssigkeit"),
    kinds={Kind.NEGATION: words("keine"), Kind.BREAK: words(", und")},
    fillers=words("die"),
    numbers={"zwei": "2"},
    affixes=[Affixes(words("auf- ab-"), are_opposites=True)],
)


@pytest.mark.parametrize(
    ("response", "in_english", "in_toy"),
    [
        ("keine Antibiotika", "", "negation"),
        ("die Antibiotika", "unsupported", ""),
        ("zwei Tabletten", "unsupported", ""),
        ("absteigend", "look-alike", "opposite"),
    ],
)
def test_a_saved_model_is_guarded_in_its_own_language(response, in_english, in_toy, monkeypatch, tmp_path):
    monkeypatch.setitem(LANGUAGES[1], "toy", TOY)
    credited = ["Antibiotika", "keine Flüssigkeit", "2 Tabletten", "aufsteigend"]
    marked = pd.DataFrame({"examinee_id": list("abcd"), "item_id": "Q", "response": credited, "score": 1.0})
    for language, guard in [("en", in_english), ("toy", in_toy)]:
        Model.fit(marked, "majority", settings=Settings(guards_version=1, language=language)).save(
            tmp_path / "m"
        )
        found = Model.load(tmp_path / "m").predict(pd.DataFrame({"item_id": "Q", "response": [response]}))
        assert found["guard"].tolist() == [guard]


def test_one_affix_for_another_is_no_slip():
    assert not is_slip("sucrase", "sucrose", ENGLISH)
    assert is_slip("sucruse", "sucrose", ENGLISH)
