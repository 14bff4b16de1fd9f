import random

import pytest

from grading.common.paths import SAMPLE_DATA
from grading.studies.design import Marks
from grading.studies.plan import Split
from tests.support.exams import marked_csv, reading_of


@pytest.fixture
def responses():
    return reading_of(marked_csv(40)).responses


@pytest.fixture
def marks(responses):
    return Marks.of(responses, Split.EXAMINEE)


@pytest.fixture
def texts(tmp_path):
    """Teaching material, and twice as much that is unrelated."""
    teaching = (SAMPLE_DATA / "teaching.md").read_text("utf-8")
    rng, words = random.Random(0), ["ship", "harbour", "sailed", "the", "of", "treaty", "winter", "king"]
    unrelated = "\n".join(" ".join(rng.choices(words, k=40)) for _ in range(len(teaching) // 100))
    (tmp_path / "unrelated.txt").write_text(unrelated)
    return (str(SAMPLE_DATA / "teaching.md"),), (str(tmp_path / "unrelated.txt"),)
