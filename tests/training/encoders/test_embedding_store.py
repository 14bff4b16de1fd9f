import os
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest

from grading.jobs import resident
from grading.model.fitted import Model
from grading.training.encoders import embedding_store
from grading.training.encoders.encoder import Encoder
from grading.values.settings import Settings
from grading.workflow.office import erasures
from tests.scorers.frames import GOUT, asked
from tests.support.exams import make_exam
from tests.support.tiny import build_tiny_encoder

NEW = asked("goutt", "a hot joint")


@pytest.fixture
def embedded(monkeypatch):
    """Every sequence that an encoder works on, in a process that stands for a worker."""
    seen, embed = [], Encoder._embed
    monkeypatch.setattr(embedding_store, "is_in_use", lambda: True)
    monkeypatch.setattr(Encoder, "_embed", lambda self, new: seen.extend(new) or embed(self, new))
    return seen


def computed(*numbers):
    """Ask for a vector for each number, check them, and say which the store did not have."""
    new = []

    def compute(sequences):
        new.extend(number for (number,) in sequences)
        return np.array(sequences, np.float32).repeat(4, axis=1)

    vectors = embedding_store.get(b"weights", [(number,) for number in numbers], compute)
    assert vectors.tolist() == [[number] * 4 for number in numbers]
    return new


@pytest.mark.parametrize("name", ["acta-untuned", "acta"])
def test_a_saved_model_embeds_nothing_that_it_has_before(name, tiny_encoder, embedded, tmp_path):
    model = Model.fit(GOUT, name, settings=Settings(encoder=str(tiny_encoder), epochs=1))
    first = model.predict(NEW)
    model.save(tmp_path / "model")
    embedded.clear()
    assert Model.load(tmp_path / "model").predict(NEW).equals(first)
    assert not embedded


def test_a_second_model_shares_the_published_encoders_work_and_not_a_tuned_ones(tiny_encoder, embedded):
    settings = Settings(encoder=str(tiny_encoder), epochs=1)
    Model.fit(GOUT, "acta-untuned", settings=settings)
    references = len(embedded)
    Model.fit(GOUT, "acta-untuned", settings=settings)
    assert len(embedded) == references > 0
    Model.fit(GOUT, "acta", settings=settings)
    assert len(embedded) == 2 * references


def test_other_pooling_or_changed_weights_are_another_encoder(tmp_path, embedded):
    for pooling in ("mean", "cls"):
        encoder = Encoder.load(build_tiny_encoder(tmp_path / pooling, pooling=pooling))
        encoder.embed([(2, 40, 3)])
    with encoder.learning(dropout=False):
        encoder.network.get_input_embeddings().weight.data[40] *= 2
    encoder.embed([(2, 40, 3)])
    assert len(embedded) == 3


def test_only_a_worker_uses_the_store(tiny_encoder, home):
    Model.fit(GOUT, "acta-untuned", settings=Settings(encoder=str(tiny_encoder))).predict(NEW)
    assert not list(home.iterdir())
    assert resident.call(f"{embedding_store.__name__}:is_in_use")
    resident.stop()


def test_the_oldest_make_room(monkeypatch):
    monkeypatch.setattr(embedding_store, "LIMIT_BYTES", 3 * 16)
    assert computed(1, 2, 2, 3) == [1, 2, 3]
    assert computed(3, 4) == [4]
    assert computed(1, 2, 3, 4) == [1]


def spoil_a_vector(file):
    with closing(sqlite3.connect(file)) as database, database:
        database.execute("UPDATE embeddings SET vector = zeroblob(16)")


@pytest.mark.parametrize(
    "damage",
    [spoil_a_vector, lambda file: file.write_bytes(b"noise" * 99), lambda file: shutil.rmtree(file.parent)],
)
def test_a_damaged_or_deleted_store_is_filled_again(home, damage):
    computed(1)
    damage(home / "embeddings" / "embeddings.sqlite")
    assert [computed(1), computed(1)] == [[1], []]


def test_a_store_that_cannot_be_written_stops_no_work(home):
    (home / "embeddings").touch()
    assert [computed(1), computed(1)] == [[1], [1]]


def test_writers_at_the_same_time_lose_nothing():
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda start: computed(*range(start, start + 20)), range(0, 80, 10)))
    assert computed(*range(90)) == []


def test_deleting_an_exam_empties_it_and_work_under_way_puts_nothing_back(home):
    computed(1)
    erasures.delete_exam(make_exam())
    assert [computed(1), computed(1)] == [[1], [1]]
    os.utime(home / "embeddings" / "emptied", (0, 0))
    assert [computed(1), computed(1)] == [[1], []]
