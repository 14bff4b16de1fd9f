"""What programs written against the release rely on is still offered. Additions are allowed."""

import dataclasses
import json
from operator import attrgetter
from pathlib import Path

import pytest

import grading
from tests.released import adapter
from tests.released.adapter import KEPT, STORED

SURFACE = json.loads((KEPT / "surface.json").read_bytes())
MARKED = STORED / "clinic/inputs/marked.csv"
ROOT = Path(__file__).parents[2]


def test_names():
    for name in SURFACE["names"]:
        assert name.partition(".")[0] in grading.__all__
        assert attrgetter(name)(grading)
    with pytest.raises(grading.UserError):
        grading.train(MARKED, "no such model")


@pytest.mark.parametrize("name", SURFACE["arguments"])
def test_arguments(name):
    then, now = SURFACE["arguments"][name], adapter.arguments_of(attrgetter(name)(grading))
    by_name = {argument["name"]: argument for argument in now}
    for place, argument in enumerate(then):
        found = by_name.pop(argument["name"])
        assert found["kind"] in (argument["kind"], "POSITIONAL_OR_KEYWORD")
        assert argument["kind"] == "KEYWORD_ONLY" or now[place] == found
        assert argument["default"] in (None, found["default"])
    assert [new for new in by_name.values() if new["default"] is None and "VAR_" not in new["kind"]] == []


def test_fields_of_figures():
    then = SURFACE["figures_fields"]
    assert [field.name for field in dataclasses.fields(grading.Figures)][: len(then)] == then
    figures = grading.train(MARKED, "exact").evaluate(MARKED)
    assert isinstance(figures, grading.Figures)
    assert [name for name in SURFACE["figures_members"] if not hasattr(figures, name)] == []


def test_output_columns():
    assert set(SURFACE["read_columns"]) <= set(grading.read(MARKED))
    header = adapter.command("read", MARKED).splitlines()[0].split(",")
    assert header[: len(SURFACE["read_command_columns"])] == SURFACE["read_command_columns"]
    header = adapter.command("score", MARKED, "--marked", MARKED, "--model", "exact").splitlines()[0]
    for columns in (header.split(","), list(grading.train(MARKED, "exact").score(MARKED))):
        assert [name for name in columns if name in SURFACE["score_columns"]] == SURFACE["score_columns"]


def test_what_evaluate_prints_as_json():
    found = json.loads(adapter.command("evaluate", MARKED, "--model", "exact", "--json"))
    assert {key: found[key] for key in SURFACE["evaluated"]} == pytest.approx(SURFACE["evaluated"])


def assert_accepts_as_much(now, then, name):
    assert now["is_switch"] == then["is_switch"], name
    assert now["required"] <= then["required"], name
    assert now["repeats"] >= then["repeats"], name
    assert not now["choices"] or set() < set(then["choices"]) <= set(now["choices"]), name
    assert then["default"] in (None, now["default"]), name


@pytest.mark.parametrize("name", SURFACE["commands"])
def test_commands_and_flags(name):
    then, now = SURFACE["commands"][name], adapter.commands()[name]
    for place, argument in enumerate(then["arguments"]):
        assert_accepts_as_much(now["arguments"][place], argument, place)
    for flag, option in then["options"].items():
        assert_accepts_as_much(now["options"][flag], option, flag)
    added = [option for flag, option in now["options"].items() if flag not in then["options"]]
    assert not any(each["required"] for each in added + now["arguments"][len(then["arguments"]) :])


def test_layout_names():
    offered = adapter.command("read", "--help")
    assert [name for name in SURFACE["layouts"] if name not in offered] == []


@pytest.mark.parametrize("name", SURFACE["benchmarks"])
def test_benchmarks(name):
    # An unknown name is refused before the help is printed.
    offered = adapter.command(name, "--help", module="benchmarks").split()
    assert set(SURFACE["benchmark_flags"]) <= set(offered)


def test_environment_variables_are_still_named_in_the_code():
    """Two have no effect that every computer can see. The tests of stored data rest on the other two."""
    code = "".join(
        f.read_text("utf-8") for top in ("grading", "benchmarks") for f in (ROOT / top).rglob("*.py")
    )
    assert [name for name in SURFACE["variables"] if f'"{name}"' not in code] == []
