import shutil

import pytest

from grading.store.database import engines
from grading.workflow.exams import exams
from tests.workflow.office.rich import rich_exam


@pytest.fixture(scope="session")
def rich_home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rich")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SECOND_MARKER_HOME", str(folder))
        rich_exam()
    engines.close(folder)
    return folder


@pytest.fixture
def exam(rich_home, home):
    shutil.copytree(rich_home, home, dirs_exist_ok=True)
    return exams.all_exams()[0]


@pytest.fixture
def move_house(monkeypatch, tmp_path):
    def move():
        monkeypatch.setenv("SECOND_MARKER_HOME", str(tmp_path / "other computer"))
        return tmp_path / "other computer"

    return move
