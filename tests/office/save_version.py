"""Keep this version's data for later ones to open: `python -m tests.office.save_version`, before a release.

The models are INCITE-style, which has no weights. Never make a released version's files again.
"""

import os
import shutil
import tempfile
from pathlib import Path

from grading.store import database, engines
from grading.workflow import backups, erasing
from tests.exams import HEADER, make_exam
from tests.office.rich import rich_exam

SAVED = Path(__file__).with_name("saved")


def main():
    with tempfile.TemporaryDirectory() as name:
        os.environ["SECOND_MARKER_HOME"] = name
        home = Path(name).resolve()
        erasing.erase_examinee(make_exam("Resits", HEADER + "R1,Q1,insulin,1\nR2,Q1,aspirin,0\n"), "R2")
        rich_exam()
        backup = backups.back_up_everything()
        with database.reading() as db:
            folder = SAVED / db.exec_driver_sql("SELECT version_num FROM alembic_version").scalar_one()
        engines.close(home)
        shutil.copytree(home, folder / "data", ignore=shutil.ignore_patterns("backups", "jobs", "scratch"))
        shutil.copy(backup.file, folder / "everything.smbackup")


if __name__ == "__main__":
    main()
