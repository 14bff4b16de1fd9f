"""Only a site administrator can have the server read its own folders, or fetch an unlisted model."""

from dataclasses import replace

import pytest

from grading.common import paths
from grading.common.errors import UserError
from grading.jobs import queue
from grading.studies.plan import StudyPlan
from grading.values.settings import BERT, Settings
from grading.workflow.access import rights
from grading.workflow.access.rights import Role
from grading.workflow.models import computer, materials, studies, training
from grading.workflow.office import team
from tests.support.exams import make_exam, train_here
from tests.support.team import ADMINISTRATOR, CHIEF


@pytest.fixture
def exam():
    exam = make_exam()
    team.add(exam, ADMINISTRATOR.address, Role.ADMINISTRATOR)
    return exam


@pytest.fixture
def submitted(monkeypatch):
    jobs = []
    monkeypatch.setattr(queue, "submit", lambda *job: jobs.append(job))
    return jobs


def start_study(exam, settings, control=()):
    plan = StudyPlan(models=("exact",), sizes=(2,), settings=settings, control=control)
    studies.start(exam, "Study", plan, studies.material(exam, seal=False), with_key=False)


def test_an_exams_administrator_names_no_folder_and_no_unlisted_model(exam, submitted, tmp_path):
    model, notes = train_here(exam, None, "exact"), str(tmp_path / "notes.txt")
    roundabout = str(paths.folder("teaching") / ".." / "notes.txt")
    encoders = [Settings(encoder=str(tmp_path)), Settings(encoder="someone/unlisted")]
    refused = pytest.raises(UserError, match="Only a site administrator")
    with rights.acting_as(ADMINISTRATOR):
        for settings in [*encoders, Settings(corpus=(notes,)), Settings(corpus=(roundabout,))]:
            with refused:
                training.start_training(exam, "dapt", settings)
            with refused:
                training.start_refit(replace(model, settings=settings))
            with refused:
                start_study(exam, settings)
        with refused:
            start_study(exam, Settings(), control=(notes,))
        with refused:
            training.download_notice("acta", encoders[0])
        with refused:
            computer.estimate(exam, "acta", encoders[0], training.training_data(exam), 0)
        with refused:
            computer.use_processor_only(exam, True)
    assert (submitted, studies.all_studies(exam), computer.uses_processor_only()) == ([], [], False)


def test_listed_encoders_and_uploads_are_open_to_them_and_anything_to_the_site(exam, submitted, tmp_path):
    with rights.acting_as(ADMINISTRATOR):
        settings = Settings(encoder=BERT, corpus=materials.keep_documents(materials.demo_documents()))
        training.start_training(exam, "dapt", settings)
        start_study(exam, settings)
    with rights.acting_as(CHIEF):
        training.start_training(exam, "acta", Settings(encoder=str(tmp_path)))
    assert len(submitted) == 3
