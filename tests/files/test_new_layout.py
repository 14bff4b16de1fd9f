"""A new layout is one file and one line. The test takes both steps in a copy of the package."""

import shutil
import subprocess
import sys
from pathlib import Path

import grading

TOY = """
from grading.files.layouts.protocol import ColumnPlan, Slot

NAME = "toy"
TITLE = "Toy's export"


def recognises(header):
    return "Toy seat" in header


def plan(table):
    slots = [Slot(f"Said {n}", f"Got {n}", item=f"Q{n}") for n in (1, 2)]
    return ColumnPlan(slots, identities=["Toy seat"], blanks=["(nothing)"])
"""


def test_a_new_layout_is_recognised_and_read(tmp_path):
    layouts = shutil.copytree(Path(grading.__file__).parent, tmp_path / "grading") / "files" / "layouts"
    (layouts / "toy.py").write_text(TOY)
    registry = layouts / "__init__.py"
    registry.write_text(registry.read_text().replace('_SYSTEM_MODULES = "', '_SYSTEM_MODULES = "toy '))
    (tmp_path / "exam.csv").write_text("Toy seat,Said 1,Got 1,Said 2,Got 2\n007,aspirin,1,(nothing),0\n")

    command = [sys.executable, "-m", "grading", "read", "exam.csv"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert done.stdout.splitlines() == ["examinee_id,item_id,response,score", "007,Q1,aspirin,1", "007,Q2,,0"]
    assert "Layout: Toy's export" in done.stderr
