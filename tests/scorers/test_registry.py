import subprocess
import sys

import pytest

from grading.common.errors import UserError
from grading.scorers import encoder_for, scorer_info
from grading.values.settings import MINILM, Settings


def test_the_dashboards_imports_bring_in_no_heavy_library():
    code = (
        "import sys, grading.model.fitted, grading.scorers, grading.training.encoders.download as download;"
        f"download.is_on_disk({MINILM!r});"
        "print(*{'torch', 'transformers', 'sklearn'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(UserError, match="acta-untuned"):
        scorer_info("akta")


def test_the_encoder_is_the_settings_else_the_environments_else_minilm(monkeypatch):
    monkeypatch.delenv("SECOND_MARKER_ENCODER", raising=False)
    assert encoder_for("acta", Settings()) == MINILM
    monkeypatch.setenv("SECOND_MARKER_ENCODER", "local")
    assert encoder_for("acta", Settings()) == "local"
    assert encoder_for("acta", Settings(encoder="chosen")) == "chosen"
