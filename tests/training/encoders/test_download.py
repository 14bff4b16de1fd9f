"""What is fetched, and when a copy on disk counts as whole. The real hub client talks to a mock hub."""

import json
import shutil
from pathlib import Path

import huggingface_hub
import numpy as np
import pytest
from filelock import FileLock
from huggingface_hub import constants
from safetensors.numpy import load, save
from transformers import AutoModel, AutoTokenizer

from grading.common.errors import UserError
from grading.training.encoders.download import carry, download_size_mb, fetch, is_on_disk
from grading.training.encoders.encoder import Encoder
from grading.values.settings import BERT, MINILM
from tests.support.mock_hub import NAME, answering, cut_mid_file, files_in, hang_up
from tests.support.mock_hub import hub as hub

PROMPTS, WEIGHTS = "config_sentence_transformers.json", "model.safetensors"
PLAIN = ["config.json", "tokenizer.json", "tokenizer_config.json", WEIGHTS]
TAKEN_BY_VERSION_0_1 = ["modules.json", "sentence_bert_config.json", "1_Pooling/config.json", *PLAIN]
UNWANTED = dict.fromkeys(
    [
        "pytorch_model.bin",
        "2_Dense/pytorch_model.bin",
        "2_Dense/x.py",
        "x.py",
        "onnx/config.json",
        "vocab.txt",
    ],
    b"unwanted",
)


def publish_in_full(hub):
    """With prompts, a dense layer and weights in shards. Gives the files that are needed."""
    tensors = load(hub.files.pop(WEIGHTS))
    shard_of = {name: f"model-0000{1 + i % 2}-of-00002.safetensors" for i, name in enumerate(tensors)}
    for shard in sorted(set(shard_of.values())):
        hub.files[shard] = save({name: tensors[name] for name in tensors if shard_of[name] == shard})
    layers = {"": "Transformer", "1_Pooling": "Pooling", "2_Dense": "Dense", "3_Normalize": "Normalize"}
    described = {
        "modules.json": [
            {"idx": i, "name": str(i), "path": path, "type": f"sentence_transformers.models.{kind}"}
            for i, (path, kind) in enumerate(layers.items())
        ],
        "model.safetensors.index.json": {"metadata": {}, "weight_map": shard_of},
        "2_Dense/config.json": {"in_features": 32, "out_features": 8, "bias": False},
        PROMPTS: {"prompts": {"query": "query: "}, "default_prompt_name": "query"},
    }
    hub.files |= {name: json.dumps(content).encode() for name, content in described.items()}
    hub.files["2_Dense/model.safetensors"] = save({"linear.weight": np.eye(8, 32, dtype=np.float32)})
    needed = dict(hub.files)
    hub.files |= UNWANTED
    return needed


def take(hub, names):
    """As a program does that records nothing."""
    for name in names:
        huggingface_hub.hf_hub_download(hub.name, name)
    hub.requests.clear()


def assert_refused_with_no_network(hub):
    hub.fail(hang_up)
    assert not is_on_disk(hub.name)
    with pytest.raises(UserError, match="could not be downloaded"):
        fetch(hub.name)
    hub.mend()


@pytest.mark.parametrize("lists_sizes", [True, False])
def test_the_first_fetch_announces_its_size_and_takes_only_what_is_needed(hub, capfd, lists_sizes):
    needed, reports, hub.lists_sizes = publish_in_full(hub), [], lists_sizes
    folder = fetch(NAME, lambda *report: reports.append(report))
    size = sum(map(len, needed.values()))
    downloading = [(done, total) for stage, done, total in reports if " MB" in stage]
    assert downloading == sorted(downloading)
    assert (downloading[0], downloading[-1]) == ((0, size), (size, size))
    assert files_in(folder) == needed
    assert not any("torch" in request.headers["user-agent"] for request in hub.requests)
    assert capfd.readouterr() == ("", "")


def test_sentence_transformers_finds_the_prompt_and_every_layer(hub):
    from sentence_transformers import SentenceTransformer

    publish_in_full(hub)
    model = SentenceTransformer(str(fetch(NAME)), local_files_only=True, device="cpu")
    assert model.prompts[model.default_prompt_name] == "query: "
    assert model.encode("insulin").shape == (8,)


def test_progress_moves_within_a_file_of_a_few_megabytes(hub):
    hub.files[WEIGHTS], shares = bytes(3 * 10**6), []
    fetch(NAME, lambda stage, done, total: shares.append(done / (total or 1)))
    assert any(0.4 < share < 0.6 for share in shares)


def test_once_on_disk_the_hub_is_never_asked(hub):
    assert not is_on_disk(NAME) and not hub.requests
    fetch(NAME)
    hub.requests.clear()
    Encoder.load(fetch(NAME))
    assert is_on_disk(NAME) and not hub.requests


def test_a_download_that_is_cut_at_any_file_is_not_taken_for_a_whole_one(hub, monkeypatch, tmp_path):
    needed = publish_in_full(hub)
    for number, name in enumerate(needed):
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / str(number)))
        hub.fail(cut_mid_file, at=f"main/{name}", method="GET")
        with pytest.raises(UserError, match="cut off"):
            fetch(NAME)
        assert_refused_with_no_network(hub)
        assert files_in(fetch(NAME)) == needed


def test_a_cancelled_download_is_not_taken_for_a_whole_one(hub):
    def cancel(stage, done, total):
        if done > total / 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fetch(NAME, cancel)
    assert_refused_with_no_network(hub)
    Encoder.load(fetch(NAME))


def test_what_a_killed_download_left_is_cleared_and_a_live_ones_is_not(hub):
    cache, name = Path(constants.HF_HUB_CACHE), "models--someone--tiny"
    killed, live = (cache / name / "blobs" / f"{blob}.0aa601fd.incomplete" for blob in ("killed", "live"))
    killed.parent.mkdir(parents=True)
    killed.touch()
    live.touch()
    with FileLock(cache / ".locks" / name / "live.lock"):
        fetch(NAME)
    assert live.exists() and not killed.exists()


def test_files_of_two_versions_are_not_mixed(hub):
    hub.fail(lambda request: (setattr(hub, "commit", "b" * 40), request.answer()), at=WEIGHTS)
    with pytest.raises(UserError, match="cut off"):
        fetch(NAME)
    assert_refused_with_no_network(hub)
    assert files_in(fetch(NAME)) == hub.files


def test_a_whole_version_is_kept_in_use_when_another_program_starts_on_a_newer_one(hub):
    folder, hub.commit = fetch(NAME), "b" * 40
    take(hub, PLAIN)
    assert fetch(NAME) == folder and not hub.requests


def test_a_file_that_has_lost_its_end_is_fetched_again(hub):
    (fetch(NAME) / WEIGHTS).write_bytes(hub.files[WEIGHTS][:-1])
    assert not is_on_disk(NAME)
    assert files_in(fetch(NAME)) == hub.files


def test_the_part_that_plain_transformers_fetched_is_completed_and_never_used_alone(hub):
    AutoTokenizer.from_pretrained(NAME, cache_dir=constants.HF_HUB_CACHE)
    AutoModel.from_pretrained(NAME, cache_dir=constants.HF_HUB_CACHE, use_kernels=False)
    assert_refused_with_no_network(hub)
    hub.requests.clear()
    assert files_in(fetch(NAME)) == hub.files
    assert not any(request.path.endswith(WEIGHTS) for request in hub.requests)


def test_a_part_is_not_used_once_the_hub_has_said_that_there_is_more(hub):
    take(hub, PLAIN)
    hub.fail(answering(500), at="modules.json")
    with pytest.raises(UserError, match="error 500"):
        fetch(NAME)
    assert_refused_with_no_network(hub)


def test_another_programs_copy_of_every_file_is_whole(hub):
    hub.files = {name: hub.files[name] for name in PLAIN}
    huggingface_hub.snapshot_download(NAME)
    assert is_on_disk(NAME)


@pytest.mark.parametrize(("name", "taken"), [(MINILM, TAKEN_BY_VERSION_0_1), (BERT, PLAIN)])
def test_a_suggested_encoder_from_version_0_1_needs_no_hub(hub, name, taken):
    hub.name = name
    take(hub, taken)
    assert set(files_in(fetch(name))) == set(taken) and not hub.requests


@pytest.mark.parametrize("taken", [TAKEN_BY_VERSION_0_1, PLAIN])
def test_any_other_from_version_0_1_works_with_no_network_and_is_completed_with_one(hub, taken):
    hub.files[PROMPTS] = b"{}"
    take(hub, taken)
    hub.fail(hang_up)
    assert set(files_in(fetch(NAME))) == set(taken)
    hub.mend()
    assert files_in(fetch(NAME)) == hub.files


def test_a_copy_without_a_layer_that_it_names_is_refused(hub):
    take(hub, set(publish_in_full(hub)) - {"2_Dense/model.safetensors"})
    assert_refused_with_no_network(hub)


def test_a_carried_encoder_is_whole_only_with_every_file(hub, home, tmp_path):
    needed = publish_in_full(hub)
    carry(NAME, tmp_path / "stick")
    on_stick = carry(NAME, tmp_path / "stick")
    shutil.rmtree(constants.HF_HUB_CACHE)
    here = shutil.copytree(on_stick, home / "pretrained" / on_stick.name)
    hub.requests.clear()
    assert files_in(fetch(NAME)).items() >= needed.items() and not hub.requests
    for name, content in needed.items():
        (here / name).write_bytes(content[:-1])
        assert not is_on_disk(NAME)
        (here / name).unlink()
        assert_refused_with_no_network(hub)
        (here / name).write_bytes(content)


@pytest.mark.parametrize("lost", [WEIGHTS, "modules.json", "1_Pooling/config.json"])
def test_a_folder_that_version_0_1_carried_works_unless_a_part_is_lost(hub, home, tiny_encoder, lost):
    here = shutil.copytree(tiny_encoder, home / "pretrained" / "someone--tiny")
    hub.fail(hang_up)
    assert fetch(NAME) == here
    if lost == WEIGHTS:
        (here / lost).write_bytes(hub.files[lost][:-1])
    else:
        (here / lost).unlink()
    assert_refused_with_no_network(hub)


def test_the_announced_size_is_minilms_real_one():
    size = (fetch(MINILM) / WEIGHTS).stat().st_size / 1e6
    assert download_size_mb(MINILM) == pytest.approx(size, abs=2)
    assert download_size_mb(NAME) is None
