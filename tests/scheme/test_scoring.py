"""Scoring from a marking scheme alone. The cases are invented and model-labelled."""

from pathlib import Path

import pandas as pd
import pytest

import grading
from grading import files
from grading.common.errors import UserError
from grading.language.registry import language_for
from grading.scheme.rows import ItemScheme, Wording
from grading.scheme.scoring import SchemeScorer
from grading.scorers import SCORERS
from grading.values.settings import Settings
from tests.released import adapter

CASES = Path(__file__).with_name("cases")
HEADER = "item_id,point,response,score,max_score,tolerance,critical\n"
SCHEME = HEADER + (
    "list,stones,gallstones,1,2,,\nlist,stones,cholelithiasis,1,2,,\nlist,alcohol,alcohol,1,2,,\n"
    "list,trauma,abdominal trauma,1,2,,\nlist,,stress,0,2,,\n"
    "drug,drug,glucagon,1,2,,\ndrug,dose,1 mg IM,1,2,10%,\ndrug,,dextrose,0,2,,\ndrug,,glucagon IV,0,2,,yes\n"
    "sum,,37 °C,1,1,0.5,\nrange,,0.2 to 0.3,1,1,,\n"
    "flow,way,left to right,1,1,,\nfirst,,calcium gluconate,1,1,,\nfirst,,potassium chloride,0,1,,yes\n"
    "clot,drug,enoxaparin,1,2,,\nclot,route,SC,1,2,,\nclot,,warfarin,0,2,,yes\n"
    "clot,,avoid further warfarin,0,2,,\n"
)


def write(tmp_path, text):
    (tmp_path / "scheme.csv").write_text(text, encoding="utf-8")
    return tmp_path / "scheme.csv"


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scheme")
    grading.train(model="incite", key=write(folder, SCHEME)).save(folder / "model")
    return grading.load(folder / "model")


def scored(model, item, response):
    return model.score(pd.DataFrame({"examinee_id": ["A"], "item_id": item, "response": response})).iloc[0]


def test_the_command_scores_a_paper_from_its_scheme_alone(tmp_path):
    """With the default model, and so the real MiniLM."""
    adapter.command("score", CASES / "test.csv", "--key", CASES / "key.csv", "-o", tmp_path / "out.csv")
    found, truth = pd.read_csv(tmp_path / "out.csv"), pd.read_csv(CASES / "test.csv")
    matched = found["status"] == "matched"
    assert list(found["score"][matched]) == list(truth["score"][matched])
    assert matched.mean() >= 0.85
    assert list(found["critical"].notna()) == list(truth["kind"] == "critical")
    assert list(found)[-2:] == ["points", "critical"]


@pytest.mark.parametrize(
    ("item", "response", "score", "points"),
    [
        ("list", "alcohol\ngallstones", 2, "alcohol;stones"),
        ("list", "• alchohol • abdominal trauma", 2, "alcohol;trauma"),
        ("list", "gallstones / cholelithiasis", 1, "stones"),
        ("list", "alcohol and stress", 1, "alcohol"),
        ("list", "alcohol, no gallstones", 1, "alcohol"),
        ("list", "gallstones, maybe alcohol", 1, "stones"),
        ("list", "a) alcohol b) gallstones", 2, "alcohol;stones"),
        ("list", "i. alcohol ii. gallstones", 2, "alcohol;stones"),
        ("list", "", 0, ""),
        ("drug", "IM glucagon 1000 mcg", 2, "drug;dose"),
        ("drug", "glucagon, 1.1 mg, IM", 2, "drug;dose"),
        ("drug", "glucagon 10 mg IM", 1, "drug"),
        ("clot", "s/c enoxaparin", 2, "route;drug"),
        ("clot", "enoxaparin sc", 2, "drug;route"),
        ("sum", "99 °F", 1, ""),
        ("sum", "36 + 1.5 = 37.5 °C", 1, ""),
        ("sum", "37.6 °C", 0, ""),
        ("range", "1/4", 1, ""),
        ("range", "0.31", 0, ""),
        ("flow", "from left to right", 1, "way"),
    ],
)
def test_a_response_is_scored_when_every_part_is_accounted_for(model, item, response, score, points):
    row = scored(model, item, response)
    assert (row["status"], row["score"], row["points"], row["critical"]) == ("matched", score, points, "")


@pytest.mark.parametrize(
    ("item", "response", "reason"),
    [
        ("list", "alcohol, EtOH", '"etoh"'),
        ("list", "two causes are alcohol, gallstones", '"two causes are alcohol"'),
        ("list", "alcohol abstinence", '"alcohol abstinence"'),
        ("list", "alcohol from gallstones", "does not have"),
        ("list", "maybe alcohol, gallstones", "hedge"),
        ("drug", "glucagon 1 mg IM 10 mg IM", "contradicts"),
        ("drug", "glucagon 1 mg, dextrose IM", "which drug"),
        ("flow", "left from right", "does not have"),
        ("list", "alcohol, gallstones, stress", "more entries"),
        ("list", "no alcohol, gallstones", "negation"),
        ("drug", "glucagon or dextrose", "alternatives"),
        ("drug", "glucagon 1 IM", "does not have"),
        ("sum", "37", "unit"),
        ("range", "25", ""),
        ("flow", "right to left", "does not have"),
    ],
)
def test_anything_else_goes_to_a_person_and_is_no_zero(model, item, response, reason):
    row = scored(model, item, response)
    assert (row["status"], row["points"]) == ("unmatched", "")
    assert reason in row["reason"]


@pytest.mark.parametrize(
    ("item", "response", "is_flagged", "status"),
    [
        ("drug", "glucagon 1 mg IV", True, "matched"),
        ("drug", "glucagon, 1 mg, intravenous", True, "matched"),
        ("drug", "glucagon 1 mg IM, IV fluids", False, "unmatched"),
        ("drug", "glucagon 1 mg IM, dextrose IV", False, "unmatched"),
        ("first", "calcium gluconate and potassium chloride", True, "matched"),
        ("first", "rapid potassium chloride", True, "unmatched"),
        ("first", "KCl", True, "matched"),
        ("first", "stop fluids then potassium chloride", True, "unmatched"),
        ("first", "not insulin but potassium chloride", True, "unmatched"),
        ("first", "potassium chloride instead of insulin", True, "unmatched"),
        ("first", "potassium chloride without delay", True, "unmatched"),
        ("clot", "enoxaparin SC, then Coumadin", True, "unmatched"),
        ("clot", "Clexane", False, "unmatched"),
        ("first", "never withhold potassium chloride", True, "unmatched"),
        ("first", "potassium chloride should not be stopped", True, "unmatched"),
        ("first", "potassium chloride is not contraindicated", True, "unmatched"),
        ("first", "do not delay potassium chloride", True, "unmatched"),
        ("first", "don't forget KCl", True, "unmatched"),
        ("first", "never hesitate to give potassium chloride", True, "unmatched"),
        ("first", "avoid postponing potassium chloride", True, "unmatched"),
        ("first", "no reason not to give potassium chloride", True, "unmatched"),
        ("first", "potassium chloride must not be delayed", True, "unmatched"),
        ("first", "delaying potassium chloride is wrong", True, "unmatched"),
        ("first", "withholding potassium chloride is contraindicated", True, "unmatched"),
        ("clot", "warfarin avoid further", True, "unmatched"),
        ("first", "potassium chloride not before an ECG", True, "unmatched"),
        ("first", "potassium chloride should never be given", False, "unmatched"),
        ("first", "no need for IV potassium chloride", False, "unmatched"),
        ("clot", "avoid further warfarin", False, "matched"),
        ("first", "potassium chloride40mmol", True, "matched"),
        ("first", "potassium chloride must not be used", False, "unmatched"),
        ("first", "potassium chloride is contraindicated here", False, "unmatched"),
        ("first", "do not use KCl", False, "unmatched"),
        ("first", "never give potassium chloride", False, "unmatched"),
        ("first", "avoid potassium chloride", False, "unmatched"),
    ],
)
def test_a_critical_answer_is_flagged_unless_it_is_denied(model, item, response, is_flagged, status):
    row = scored(model, item, response)
    assert (bool(row["critical"]), row["status"]) == (is_flagged, status)
    assert not row["score"] > 0


def test_a_persons_mark_beats_the_scheme_and_the_flag_stays(tmp_path):
    marked = pd.DataFrame(
        {"examinee_id": "M", "item_id": ["list", "drug"], "response": ["alcohol", "glucagon IV"]}
    )
    model = grading.train(marked.assign(score=0.5), "exact", key=write(tmp_path, SCHEME))
    found = model.score(marked)
    assert (list(found["score"]), list(found["critical"])) == ([0.5, 0.5], ["", "glucagon IV"])


@pytest.mark.parametrize("name", [name for name, info in SCORERS.items() if info.training != "classifier"])
def test_a_scheme_of_points_alone_works_with_any_matching_model(name, tmp_path, tiny_encoder):
    key = write(tmp_path, HEADER + "Q,a,gout,1,,,\nQ,b,lupus,1,,,\n")
    assert scored(grading.train(model=name, key=key, encoder=tiny_encoder), "Q", "lupus, gout")["score"] == 2


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("Q,,5 mg,1,1,lots,", 'row 2, column "tolerance": "lots" is no tolerance'),
        ("Q,,gout,1,1,2%,", "beside an answer with no number"),
        ("Q,,gout,0,1,,perhaps", 'column "critical": "perhaps" is not understood'),
        ("Q,,gout,1,1,,yes", "Give it the score 0"),
        ("Q,a,gout,2,1,,", "is less than this row's score"),
        ("Q,a,gout,1,2,,\nQ,b,lupus,1,3,,", "row 3.*differs from the item's first row"),
        ("Q,a,gout,1,2,,\nQ,a,podagra,2,2,,", "row 3.*has another score in an earlier row"),
    ],
)
def test_a_faulty_scheme_says_where_and_what_to_do(rows, message, tmp_path):
    with pytest.raises(UserError, match=message):
        grading.train(model="exact", key=write(tmp_path, f"{HEADER}{rows}\n"))


def test_a_range_in_a_plain_key_credits_no_number_within_it(tmp_path):
    model = grading.train(model="exact", key=write(tmp_path, "item_id,response\nQ,7.35 to 7.45\n"))
    assert [scored(model, "Q", text)["status"] for text in ("7.35 to 7.45", "7.4")] == [
        "matched",
        "unmatched",
    ]


def test_other_columns_are_named(tmp_path):
    with pytest.warns(UserWarning, match='no part in scoring: "Source"'):
        grading.train(model="exact", key=write(tmp_path, "item_id,response,Source\nQ,gout,a textbook\n"))


def test_a_scheme_is_never_taken_for_a_key_of_whole_answers():
    with pytest.raises(UserError, match="this is a marking scheme"):
        files.understand_key(files.read_table("scheme.csv", SCHEME.encode()))


@pytest.mark.parametrize(
    ("wording", "in_digits"),
    [("right CN VI", "right CN 6"), ("factor VIII", "factor 8"), ("type II", "type 2")],
)
def test_a_numeral_matches_whoever_wrote_it_in_digits_first(wording, in_digits):
    scorer = SchemeScorer(ItemScheme("Q1", 1, (Wording(wording, 1.0),)), Settings())
    texts = map(language_for(Settings(), "Q1").normalise, [wording, in_digits, wording])
    assert [scorer.predict(text).suggested_score for text in texts] == [1, 1, 1]
