"""Layouts, Moodle's second report and mapped columns, through the commands."""

import csv
import io
import json

import pytest
from typer.testing import CliRunner

import grading
from grading import cli
from tests.files.systems import FIXTURES

RESPONSES, GRADES = FIXTURES / "moodle-responses.csv", FIXTURES / "moodle-grades.csv"
SCORES = list("11100101")


def run(*arguments):
    return CliRunner().invoke(cli.app, list(map(str, arguments)), catch_exceptions=False).stdout


def scores(*arguments):
    return [row["score"] for row in csv.DictReader(io.StringIO(run(*arguments)))]


def test_moodles_reports_are_joined_in_either_order_and_among_other_files():
    assert scores("read", GRADES, RESPONSES) == SCORES
    assert scores("read", RESPONSES, FIXTURES / "qualtrics.csv", GRADES) == SCORES + [""] * 8
    with pytest.warns(UserWarning, match="people's marks"):
        assert grading.read(GRADES, RESPONSES)["score"].sum() == 5
    with pytest.raises(grading.UserError, match="none of its attempts"):
        run("read", FIXTURES / "wide.csv", FIXTURES / "canvas.csv", GRADES)


def test_the_commands_that_learn_take_the_grades_report(tmp_path):
    run("train", RESPONSES, "--grades", GRADES, "--model", "exact", "-o", tmp_path / "model")
    assert scores("score", FIXTURES / "qualtrics.csv", "--load", tmp_path / "model") == SCORES
    assert (
        scores("score", FIXTURES / "wide.csv", "--marked", RESPONSES, "--grades", GRADES, "--model", "exact")
        == SCORES
    )
    assert (
        json.loads(run("evaluate", RESPONSES, "--grades", GRADES, "--model", "exact", "--json"))["responses"]
        == 2
    )
    run("study", RESPONSES, "--grades", GRADES, "--models", "exact", "--sizes", "2", "-o", tmp_path / "study")
    assert (tmp_path / "study" / "results.csv").exists()


def test_columns_can_be_named(tmp_path):
    (path := tmp_path / "own.tsv").write_text(
        "who\titem\tanswer\tA\tB\tC\n7\t1\ta\t0\t1\t1\n8\t1\tb\t-1\t-1\t-1\n"
    )
    mapping = ["read", path, "--column", "examinee_id=who", "--not-marked", "-1", "--column", "score=A"]
    assert scores(*mapping) == ["0", ""]
    assert scores(*mapping, "--column", "score=B", "--column", "score=C") == ["1", ""]
    for wrong, message in [("response=gone", 'no column "gone"'), ("colour=A", "FIELD=HEADER")]:
        with pytest.raises(grading.UserError, match=message):
            run(*mapping, "--column", wrong)
