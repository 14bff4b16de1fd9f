import random
from collections import Counter

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.utils.class_weight import compute_class_weight

from grading.common.errors import UserError
from grading.common.progress import silent
from grading.model.references import gather_items
from grading.training.classifier import hyperparameters as plan
from grading.training.classifier.examples import class_weights, gather_examples, split
from grading.training.classifier.influence import judge, word_influence
from grading.training.classifier.loop import FrozenCache, train, weighted_cross_entropy
from grading.training.classifier.network import LinearOnCls
from grading.training.device import Device, best_device
from grading.training.encoders.encoder import Encoder
from grading.training.encoders.pairs import MIN_QUESTION_TOKENS, read_pairs
from tests.scorers.frames import GOUT, RIGHT, WRONG, marks
from tests.support.tiny import MAX_LENGTH, build_tiny_encoder

ARCHITECTURES = ["bert", "roberta", "xlm-roberta", "distilbert", "mpnet", "electra", "camembert"]
FLOAT32 = Device(best_device().kind)
TEXTS = RIGHT + WRONG


def network_of(folder):
    network = LinearOnCls.start(Encoder.load(folder), 2)
    weights = torch.randn(network.head.weight.shape, generator=torch.Generator().manual_seed(0))
    network.head.weight.copy_(weights)
    return network


def trained(folder, marked=GOUT, epochs=2, learning_rate=1e-3, device=FLOAT32):
    network = LinearOnCls.start(Encoder.load(folder), 2)
    examples = gather_examples(network.encoder, gather_items(marked))
    history = train(
        network, examples, epochs=epochs, learning_rate=learning_rate, device=device, seed=0, progress=silent
    )
    return network, examples, history


def logits_after_training(folder):
    network, examples, _ = trained(folder, noise(30))
    return network.logits([example.pair for example in examples])


def noise(count):
    rng = random.Random(0)
    return marks(*[("".join(rng.choices("abcdefghij", k=6)), rng.random() < 0.3) for _ in range(count)])


@pytest.mark.parametrize(("depth", "frozen"), [(12, 8), (6, 4), (24, 16), (2, 1), (1, 0)])
def test_the_lower_two_thirds_are_frozen(depth, frozen):
    assert plan.frozen_layers(depth) == frozen


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_logits_agree_with_the_stock_forward_pass(tmp_path, architecture):
    network = network_of(build_tiny_encoder(tmp_path, architecture=architecture))
    encoder = network.encoder
    inputs = encoder.tokenizer(["what is it?"] * len(TEXTS), TEXTS, padding=True, return_tensors="pt")
    if architecture in ("distilbert", "mpnet"):
        del inputs["token_type_ids"]
    expected = network.head(encoder.network(**inputs.to(encoder.device)).last_hidden_state[:, 0])

    pairs = read_pairs(encoder, "what is it?", TEXTS)
    no_bias = torch.zeros(inputs["input_ids"].shape, device=encoder.device)
    torch.testing.assert_close(network.logits(pairs), expected, atol=1e-4, rtol=0)
    torch.testing.assert_close(network.logits(pairs, no_bias), expected, atol=1e-4, rtol=0)


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_only_the_top_layers_move(tmp_path, architecture):
    folder = build_tiny_encoder(tmp_path, architecture=architecture)
    before = Encoder.load(folder).network.state_dict()
    after = trained(folder)[0].encoder.network.state_dict()
    moved = {name for name in before if not torch.equal(before[name], after[name])}
    top = {name for name in before if "layer.1." in name}
    assert {name for name in top if name.endswith("weight")} <= moved <= top


def test_cached_and_uncached_outputs_agree_within_the_bound(tiny_encoder):
    network = network_of(tiny_encoder)
    examples = gather_examples(network.encoder, gather_items(GOUT))
    pairs, limit = [example.pair for example in examples], 10_000
    cache = FrozenCache(network, FLOAT32, limit)
    cache.fill(pairs, 4, silent)
    assert 0 < len(cache.states) < len(pairs)
    assert sum(state.untyped_storage().nbytes() for state in cache.states.values()) <= limit
    torch.testing.assert_close(cache.logits(examples), network.logits(pairs), atol=1e-4, rtol=0)


def test_training_without_a_cache_gives_the_same_model(tiny_encoder, monkeypatch):
    expected = logits_after_training(tiny_encoder)
    monkeypatch.setattr(plan, "CACHE_BYTES", 0)
    torch.testing.assert_close(logits_after_training(tiny_encoder), expected, atol=1e-4, rtol=0)


def test_frozen_layers_see_each_distinct_answer_once(tiny_encoder, monkeypatch):
    seen, original = Counter(), LinearOnCls.frozen_states
    monkeypatch.setattr(
        LinearOnCls, "frozen_states", lambda self, pairs: seen.update(pairs) or original(self, pairs)
    )
    trained(tiny_encoder, pd.concat([GOUT, GOUT]), epochs=3)
    assert list(seen.values()) == [1] * len(GOUT)


def test_the_loss_is_cross_entropy_weighted_by_inverse_class_frequency(tiny_encoder):
    examples = gather_examples(Encoder.load(tiny_encoder), gather_items(noise(50)))
    labels = np.array([example.shares.index(1) for example in examples])
    weights = torch.tensor(compute_class_weight("balanced", classes=np.array([0, 1]), y=labels))
    np.testing.assert_allclose(class_weights(examples), weights)

    logits = torch.randn(len(examples), 2, dtype=torch.float64)
    expected = torch.nn.functional.cross_entropy(logits, torch.tensor(labels), weights, reduction="sum")
    torch.testing.assert_close(weighted_cross_entropy(logits, examples, weights), expected)


def test_the_validation_part_is_seeded_stratified_and_apart(tiny_encoder):
    marked = noise(200)
    examples = gather_examples(Encoder.load(tiny_encoder), gather_items(pd.concat([marked, marked[:100]])))
    training, validation = split(examples, 0)
    assert (training, validation) == split(examples, 0) != split(examples, 1)
    assert Counter(training + validation) == Counter(examples)
    assert sum(example.shares[1] for example in validation) == marked["score"].sum() // 10
    assert not any(example.repeated for example in validation)
    assert split(examples[:60], 0) == (examples[:60], [])


def test_training_stops_early_and_keeps_the_best_epoch(tiny_encoder):
    network, examples, history = trained(tiny_encoder, noise(200), epochs=40, learning_rate=1e-2)
    assert history.epochs_run == history.epoch_kept + plan.PATIENCE < 40

    training, validation = split(examples, 0)
    logits = network.logits([example.pair for example in validation])
    loss = weighted_cross_entropy(logits, validation, logits.new_tensor(class_weights(training)))
    assert loss.item() / len(validation) == pytest.approx(min(history.validation_losses), abs=1e-5)
    assert history.validation_losses[-1] > min(history.validation_losses) + 1e-4


@pytest.mark.parametrize("room", [4, 0])
def test_running_out_of_memory_changes_nothing_or_is_explained(tiny_encoder, monkeypatch, room):
    expected, original, calls = logits_after_training(tiny_encoder), LinearOnCls.logits_from, []

    def cramped(self, pairs, states):
        calls.append(len(pairs))
        if len(calls) > 1 and len(pairs) > room:
            raise torch.OutOfMemoryError("CUDA out of memory")
        return original(self, pairs, states)

    monkeypatch.setattr(LinearOnCls, "logits_from", cramped)
    if room:
        torch.testing.assert_close(logits_after_training(tiny_encoder), expected, atol=1e-4, rtol=0)
        assert calls[-1] <= room < calls[1]
    else:
        with pytest.raises(UserError, match="ran out of memory"):
            logits_after_training(tiny_encoder)


def test_the_question_gives_way_before_the_response(tiny_encoder):
    encoder = Encoder.load(tiny_encoder)
    room = MAX_LENGTH - 3 - MIN_QUESTION_TOKENS
    short, full, over = read_pairs(encoder, "q " * 300, ["r " * 5, "r " * room, "r " * (room + 1)])
    response = encoder.tokenizer.convert_tokens_to_ids("r")
    assert [pair.tokens.count(response) for pair in (short, full, over)] == [5, room, room]
    assert [pair.too_long for pair in (short, full, over)] == [False, False, True]
    assert {len(pair.tokens) for pair in (short, full, over)} == {MAX_LENGTH}


def test_a_response_cannot_spell_a_control_token(tiny_encoder):
    encoder = Encoder.load(tiny_encoder)
    (pair,) = read_pairs(encoder, "", ["a [SEP] b"])
    assert pair.tokens.count(encoder.tokenizer.sep_token_id) == 1


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_a_words_influence_is_what_is_lost_by_attending_to_it_less(tmp_path, architecture):
    network = network_of(build_tiny_encoder(tmp_path, architecture=architecture))
    text = "not (rh+), gout."
    (pair,) = read_pairs(network.encoder, "gout?", [text])
    (judgement,) = judge(network, [pair], [True, True], [True, True])
    influence = word_influence(text, pair, judgement.influence)
    assert list(influence) == ["not", "rh+", "gout"]

    for word, value in influence.items():
        inside = [text.index(word) < end <= text.index(word) + len(word) for _, end in pair.spans]
        nudge = 0.1 * torch.tensor([inside, inside], device=network.encoder.device)
        nudge[1] *= -1
        logits = network.logits([pair, pair], nudge)
        more, less = (logits[:, judgement.choice] - logits[:, 1 - judgement.choice]).tolist()
        assert value == pytest.approx((more - less) / 0.2, rel=0.05, abs=3e-5)
    assert max(map(abs, influence.values())) > 1e-3


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs an NVIDIA GPU")
def test_training_on_cuda_learns_and_repeats(tiny_encoder):
    runs = [trained(tiny_encoder, epochs=60, learning_rate=1e-2, device=best_device()) for _ in range(2)]
    first, second = (network.logits([each.pair for each in examples]) for network, examples, _ in runs)
    assert first.is_cuda
    assert torch.equal(first, second)
    assert first.argmax(dim=1).tolist() == [example.shares.index(1) for example in runs[0][1]]
