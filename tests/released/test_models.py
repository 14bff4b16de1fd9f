"""Models, encoders and studies that the release saved still give the scores that they gave then."""

import pandas as pd
import pytest

import grading
from tests.released import adapter
from tests.released.adapter import KEPT, STORED

MARKED, NEW = STORED / "clinic/inputs/marked.csv", STORED / "clinic/inputs/new.csv"
EXACT = ["examinee_id", "item_id", "response", "status", "score", "suggested_score", "nearest_response"]
MEASURED = ["confidence", "nearest_similarity"]
NUMBERS = ["score", "suggested_score", *MEASURED]


# new.csv gives one examinee two responses to an item.
pytestmark = pytest.mark.filterwarnings("ignore:.*same item again")


def read_scores(file):
    return pd.read_csv(file, keep_default_na=False, na_values={name: [""] for name in NUMBERS})


SCORES = read_scores(KEPT / "scores.csv.gz")


def kept_scores(source, way):
    return SCORES[(SCORES["model"] == source) & (SCORES["way"] == way)].reset_index(drop=True)


def assert_scores_as_kept(found, source, way="default", exact=EXACT):
    kept = kept_scores(source, way)
    found = found.fillna({"nearest_response": ""}).reset_index(drop=True)
    pd.testing.assert_frame_equal(found[exact], kept[exact], check_dtype=False, check_exact=True, obj=way)
    pd.testing.assert_frame_equal(found[MEASURED], kept[MEASURED], check_dtype=False, atol=1e-4, obj=way)
    # Reasons may be reworded, but each score must have one.
    assert found["reason"].str.len().gt(0).all()


@pytest.mark.parametrize("source", SCORES["model"].unique())
def test_a_model_scores_as_it_did(source, copy_of):
    is_plain = "models/" not in source
    model = grading.load(copy_of(f"clinic/{source}"), marked=MARKED if is_plain else None)
    assert {model.name} == set(SCORES.loc[SCORES["model"] == source, "kind"])
    for way, options in adapter.WAYS.items():
        # An encoder holds no guards. The model that is made from it is new, and today's guards decide its status.
        newly_guarded = {"status", "score"} if is_plain and options.get("guards", True) else set()
        exact = [column for column in EXACT if column not in newly_guarded]
        assert_scores_as_kept(model.score(NEW, **options), source, way, exact)


@pytest.mark.parametrize("source", ["models/acta-plus.smmodel", "models/bert", "models/incite"])
def test_a_model_saved_again_scores_the_same_from_the_command(source, copy_of, tmp_path):
    grading.load(copy_of(f"clinic/{source}")).save(tmp_path / "again")
    adapter.command("score", NEW, "--load", tmp_path / "again", "--no-guards", "-o", tmp_path / "out.csv")
    found = read_scores(tmp_path / "out.csv")
    # The file guards a spreadsheet against the response "=1+1".
    assert_scores_as_kept(found.assign(response=found["response"].str.lstrip("'")), source, "no guards")


def test_the_encoder_variable_replaces_the_default(copy_of, monkeypatch):
    monkeypatch.setenv("SECOND_MARKER_ENCODER", str(copy_of("clinic/inputs/encoder")))
    assert_scores_as_kept(grading.train(MARKED, "acta-untuned").score(NEW), "inputs/encoder")


def test_a_study_folder_resumes_to_the_same_tables(copy_of):
    folder = copy_of("clinic/study")
    adapter.command("study", MARKED, *adapter.STUDY, "-o", folder)
    for file in (STORED / "clinic/study").glob("*.csv"):
        assert set(pd.read_csv(file)) <= set(pd.read_csv(folder / file.name)), file.name
    columns = ["model", "size", "seed", "threshold", "f1", "unmatched"]
    found, kept = (pd.read_csv(each / "results.csv")[columns] for each in (folder, STORED / "clinic/study"))
    pd.testing.assert_frame_equal(found, kept)
    assert (folder / "report.html").exists()
