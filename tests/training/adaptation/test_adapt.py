import json
import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
import torch
from filelock import FileLock
from safetensors.torch import load_file

from grading.common.errors import UserError
from grading.common.paths import SAMPLE_DATA
from grading.files.corpus import Document, read_corpus
from grading.training.adaptation import loop
from grading.training.adaptation.adapt import adapt
from grading.training.adaptation.network import MaskedModel
from grading.training.adaptation.record import (
    ABANDONED_DAYS,
    MIN_WORDS,
    adaptation_in,
    check_enough,
    saved_adaptations,
)
from grading.training.device import FLOAT32_VARIABLE, Device
from grading.training.encoders.encoder import Encoder
from tests.support.tiny import MAX_LENGTH, build_tiny_encoder

LINES = [f"In case {number} the sixth nerve abducts the eye." for number in range(130)]
NOTES = [Document("a.txt", "\n".join(LINES[:70])), Document("b.txt", "\n".join(LINES[70:]))]


class Cancelled(Exception):
    pass


@pytest.fixture(autouse=True)
def brief_head(monkeypatch):
    monkeypatch.setattr(loop, "HEAD_STEPS", 4)


@pytest.fixture
def base(tiny_encoder):
    return str(tiny_encoder)


def weights(folder):
    return load_file(folder / "model.safetensors")


def cancel_at(step):
    def progress(stage, done, total):
        if stage.startswith("Adapting") and done == step:
            raise Cancelled

    return progress


def assert_same(first, second, tolerance=0.0):
    assert first.folder != second.folder
    assert first.perplexity_before == pytest.approx(second.perplexity_before, rel=tolerance)
    assert first.perplexity_after == pytest.approx(second.perplexity_after, rel=tolerance)
    torch.testing.assert_close(weights(first.folder), weights(second.folder), rtol=0, atol=tolerance)


def test_adaptation_lowers_held_out_perplexity_and_moves_every_layer(tiny_encoder, base, capfd):
    adaptation = adapt(base, NOTES)
    assert adaptation.perplexity_after < adaptation.perplexity_before
    assert (adaptation.base, adaptation.files, adaptation.new_head) == (base, ("a.txt", "b.txt"), True)
    assert adaptation.tokens + adaptation.held_out_tokens == len("".join(LINES).replace(" ", ""))
    before, after = weights(tiny_encoder), weights(adaptation.folder)
    unmoved = {name for name in before if torch.equal(before[name], after[name])}
    assert unmoved == {"pooler.dense.weight", "pooler.dense.bias"}
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("architecture", ["roberta", "xlm-roberta", "distilbert", "mpnet"])
def test_the_result_loads_with_its_pooling_and_length(architecture, tmp_path):
    base = build_tiny_encoder(tmp_path, architecture=architecture, pooling="cls")
    encoder, original = Encoder.load(adapt(str(base), NOTES).folder), Encoder.load(base)
    assert (encoder.model[1].pooling_mode, encoder.max_length) == ("cls", MAX_LENGTH)
    assert (encoder.embed([(2, 40, 3)]) != original.embed([(2, 40, 3)])).any()


def test_a_head_that_ships_with_the_encoder_is_used(tiny_encoder, tmp_path):
    base = shutil.copytree(tiny_encoder, tmp_path / "with-head")
    MaskedModel.load(base, Device("cpu")).network.save_pretrained(base)
    stages = set()
    assert not adapt(str(base), NOTES, progress=lambda stage, *_: stages.add(stage)).new_head
    assert not any(stage.startswith("Teaching") for stage in stages)


def test_an_encoder_that_cannot_predict_masked_words_is_refused(tmp_path):
    with pytest.raises(UserError, match="cannot be adapted"):
        adapt(str(build_tiny_encoder(tmp_path, architecture="gpt2")), NOTES)


def test_the_same_text_is_adapted_on_once_whatever_its_names_and_order(base, home):
    first = adapt(base, NOTES)
    renamed = [replace(document, name="c.txt") for document in reversed(NOTES)]
    assert adapt(base, renamed, progress=cancel_at(0)) == first == adaptation_in(str(first.folder))
    assert not any(path.is_dir() for path in (home / "adapting").iterdir())


def test_only_old_checkpoints_that_no_run_holds_are_cleared(base, home):
    folder, long_ago = home / "adapting", time.time() - (ABANDONED_DAYS + 1) * 24 * 3600
    for name in ("old", "held", "recent"):
        (folder / name).mkdir(parents=True)
        (folder / name / "checkpoint.safetensors").touch()
    for name in ("old", "held"):
        os.utime(folder / name, (long_ago, long_ago))
    with FileLock(folder / "held.lock"), pytest.raises(Cancelled):
        adapt(base, NOTES, progress=cancel_at(0))
    assert {path.parent.name for path in folder.glob("*/checkpoint.safetensors")} == {"held", "recent"}


def test_other_text_passes_or_weights_make_another_encoder(base, tmp_path):
    first = adapt(base, NOTES)
    with pytest.raises(Cancelled):
        adapt(base, [*NOTES, Document("c.txt", "More.")], progress=cancel_at(0))
    with pytest.raises(Cancelled):
        adapt(str(first.folder), NOTES, progress=cancel_at(0))
    second = adapt(base, NOTES, passes=2)
    assert second.perplexity_after < first.perplexity_after
    assert saved_adaptations() == [second, first]


def test_a_resumed_run_continues_and_ends_the_same(base, tmp_path, monkeypatch):
    reports, resumed_reports = [], []
    unbroken = adapt(base, NOTES, progress=lambda *report: reports.append(report))
    monkeypatch.setenv("SECOND_MARKER_HOME", str(tmp_path))
    with monkeypatch.context() as patch, pytest.raises(Cancelled):
        patch.setattr(loop, "CHECKPOINT_SECONDS", 0)
        adapt(base, NOTES, progress=cancel_at(10))
    assert saved_adaptations() == []

    resumed = adapt(base, NOTES, progress=lambda *report: resumed_reports.append(report))
    (steps,) = {total for stage, _, total in reports if stage.startswith("Adapting")}
    assert {total for *_, total in resumed_reports if total} == {steps - 10}
    assert_same(resumed, unbroken)


def test_a_damaged_checkpoint_means_a_fresh_start(base, tmp_path, monkeypatch):
    unbroken = adapt(base, NOTES)
    monkeypatch.setenv("SECOND_MARKER_HOME", str(tmp_path))
    with monkeypatch.context() as patch, pytest.raises(Cancelled):
        patch.setattr(loop, "CHECKPOINT_SECONDS", 0)
        adapt(base, NOTES, progress=cancel_at(2))
    (checkpoint,) = tmp_path.rglob("checkpoint.safetensors")
    checkpoint.write_bytes(checkpoint.read_bytes()[:-100])
    assert_same(adapt(base, NOTES), unbroken)


def test_a_full_disk_is_explained_and_leaves_nothing_on_offer(base, monkeypatch):
    def fail(self, folder):
        raise OSError("No space left on device")

    with monkeypatch.context() as patch, pytest.raises(UserError, match="No space left"):
        patch.setattr("grading.training.adaptation.record.Adaptation.write", fail)
        adapt(base, NOTES)
    assert saved_adaptations() == []
    assert [adapt(base, NOTES)] == saved_adaptations()


def test_a_fault_names_the_folder_that_stands_in_for_the_data_folder(base, tmp_path):
    (tmp_path / "not-a-folder").touch()
    with pytest.raises(UserError, match=r"stored in .*not-a-folder \("):
        adapt(base, NOTES, home=tmp_path / "not-a-folder")


def test_two_runs_at_once_share_one_result(base):
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda _: adapt(base, NOTES), range(2))
    assert first == second


def test_a_run_that_waits_for_another_can_be_cancelled(base, home):
    def cancel_if_waiting(stage, done, total):
        if stage.startswith("Waiting"):
            raise Cancelled

    name = adapt(base, NOTES).folder.name
    with FileLock(home / "adapting" / f"{name}.lock"), pytest.raises(Cancelled):
        adapt(base, NOTES, progress=cancel_if_waiting)


def test_running_out_of_memory_changes_only_the_rounding(base, tmp_path, monkeypatch):
    monkeypatch.setenv(FLOAT32_VARIABLE, "1")
    monkeypatch.setattr(loop, "_FEWEST_STEPS", 1)
    roomy, loss = adapt(base, NOTES), MaskedModel.loss

    def cramped(model, batch):
        if len(batch) > 2:
            raise torch.OutOfMemoryError("CUDA out of memory")
        return loss(model, batch)

    monkeypatch.setenv("SECOND_MARKER_HOME", str(tmp_path))
    monkeypatch.setattr(MaskedModel, "loss", cramped)
    assert_same(adapt(base, NOTES), roomy, tolerance=1e-5)


def test_only_a_readable_record_of_this_format_counts(base):
    record = adapt(base, NOTES).folder / "adaptation.json"
    for text in (json.dumps(json.loads(record.read_text()) | {"format": 99}), "{", "[]", '{"format": 1}'):
        record.write_text(text)
        assert saved_adaptations() == []
    assert adaptation_in(base) is adaptation_in("google-bert/bert-base-uncased") is None


def test_too_little_is_refused_and_repeats_do_not_count(base):
    check_enough(read_corpus([SAMPLE_DATA / "teaching.md"]))
    with pytest.raises(UserError, match=f"has 630 words.*at least {MIN_WORDS:,}"):
        adapt(base, [NOTES[0]] * 5)
    with pytest.raises(UserError, match="no teaching material"):
        adapt(base, [])
    with pytest.raises(UserError, match="at least one pass"):
        adapt(base, NOTES, passes=0)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs an NVIDIA GPU")
def test_a_gpu_learns_and_repeats_itself(base, tmp_path, monkeypatch):
    first = adapt(base, NOTES)
    assert first.device.startswith("NVIDIA GPU")
    assert first.perplexity_after < first.perplexity_before
    monkeypatch.setenv("SECOND_MARKER_HOME", str(tmp_path))
    assert_same(adapt(base, NOTES), first)
