"""A classifier's probabilities, and an estimate of how far each word moved them.

Adding b to every attention score for a token multiplies the attention paid to it by exp(b). The gradient of the
log-odds at b = 0 is therefore the first-order estimate of what is lost when no attention is paid to it at all.
One backward pass gives that for every token.
"""

import bisect
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel

from grading.training.classifier.network import Network
from grading.training.device import to_device
from grading.training.encoders import study_memo
from grading.training.encoders.batching import batches_by_length
from grading.training.encoders.pairs import Pair
from grading.training.memory import sized_to, with_smaller_batches

_BATCH_TOKENS = 1024
_WORD = re.compile(r"\S+")
_AROUND_A_WORD = ".,;:?!\"'()"


@dataclass(frozen=True)
class Judgement:
    probabilities: np.ndarray
    """The probability of each score level."""
    choice: int
    influence: np.ndarray
    """Each token's influence on the log-odds of the choice; zeros where the architecture cannot tell."""


def judge(
    network: Network, pairs: Sequence[Pair], possible: Sequence[bool], choosable: Sequence[bool]
) -> list[Judgement]:
    """The `possible` levels share the probability, and the likeliest of the `choosable` ones is chosen.

    Judging is always in float32: in 16 bits a response's score could depend on the rest of its batch.
    """

    def attempt(max_tokens: int) -> list[Judgement]:
        found: dict[int, Judgement] = {}
        for batch in batches_by_length([pair.tokens for pair in pairs], max_tokens):
            logits, choices, influence = weigh(
                network, [pairs[index] for index in batch], possible, choosable
            )
            probabilities = logits.cpu().double().softmax(dim=1).numpy()
            judgements = map(Judgement, probabilities, choices.tolist(), influence.cpu().numpy())
            found.update(zip(batch, judgements, strict=True))
        return [found[index] for index in range(len(pairs))]

    return with_smaller_batches(attempt, sized_to(network.encoder.device, _BATCH_TOKENS))


@torch.enable_grad()
def weigh(
    network: Network, pairs: Sequence[Pair], possible: Sequence[bool], choosable: Sequence[bool]
) -> tuple[Tensor, Tensor, Tensor]:
    """Return each pair's logits, chosen level and tokens' influence, still on the device."""
    device = network.encoder.device
    can_explain = network.encoder.takes_bias and sum(possible) > 1
    # A study shows no evidence, and finding it would send every response through the frozen layers again.
    explains = can_explain and not study_memo.memo()
    longest = max(len(pair.tokens) for pair in pairs)
    bias = torch.zeros(len(pairs), longest, device=device, requires_grad=explains)
    logits = _logits_with_gradient(network, pairs, bias) if explains else network.logits(pairs)
    logits = logits.masked_fill(~to_device(possible, device), -torch.inf)
    choices = logits.masked_fill(~to_device(choosable, device), -torch.inf).argmax(dim=1)

    influence = bias
    if explains:
        chosen = choices[:, None] == torch.arange(len(possible), device=device)
        rivals = logits.masked_fill(chosen, -torch.inf).logsumexp(dim=1)
        log_odds = logits.masked_fill(~chosen, 0).sum(dim=1) - rivals
        (influence,) = torch.autograd.grad(log_odds.sum(), bias)
    return logits.detach(), choices, influence


def _logits_with_gradient(network: Network, pairs: Sequence[Pair], bias: Tensor) -> Tensor:
    """On a GPU, fused attention gives no gradient for the mask alone.

    Asking for plain attention settles that on CUDA. An Apple GPU fuses it all the same, unless the queries need
    a gradient too, so the word embeddings are made to ask for one. It is never computed.
    """
    words = network.encoder.network.get_input_embeddings()
    with (
        words.register_forward_hook(lambda module, inputs, output: output.requires_grad_().clone()),
        sdpa_kernel(SDPBackend.MATH),
    ):
        return network.logits(pairs, bias)


def word_influence(text: str, pair: Pair, influence: np.ndarray) -> dict[str, float]:
    """Add up each whole word's tokens, wherever it occurs. Punctuation around it is left out."""
    words = []
    for match in _WORD.finditer(text):
        if word := match[0].strip(_AROUND_A_WORD):
            words.append((match.start() + match[0].index(word), word))
    totals: dict[str, float] = defaultdict(float)
    for (token_start, token_end), value in zip(pair.spans, influence, strict=False):
        before = bisect.bisect_left(words, (token_end, ""))
        if before:
            start, word = words[before - 1]
            if token_start < start + len(word):
                totals[word] += float(value)
    return totals
