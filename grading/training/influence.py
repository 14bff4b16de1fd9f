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

from grading.training import shared
from grading.training.batching import batches_by_length
from grading.training.classifier_network import TAKES_BIAS, Network
from grading.training.memory import with_smaller_batches
from grading.training.pairs import Pair

_BATCH_TOKENS = 1024
_WORD = re.compile(r"\S+")
_AROUND_A_WORD = ".,;:?!\"'()"


@dataclass(frozen=True)
class Judgement:
    probabilities: np.ndarray
    """One a score level."""
    choice: int
    influence: np.ndarray
    """One a token, on the log-odds of the choice; zeros where the architecture cannot tell."""


def judge(
    network: Network, pairs: Sequence[Pair], possible: Sequence[bool], choosable: Sequence[bool]
) -> list[Judgement]:
    """Always in float32: in bfloat16 a response's score could depend on the rest of its batch."""

    def attempt(max_tokens: int) -> list[Judgement]:
        found: dict[int, Judgement] = {}
        for batch in batches_by_length([pair.tokens for pair in pairs], max_tokens):
            judgements = _judge_batch(network, [pairs[index] for index in batch], possible, choosable)
            found.update(zip(batch, judgements, strict=True))
        return [found[index] for index in range(len(pairs))]

    return with_smaller_batches(attempt, _BATCH_TOKENS)


@torch.enable_grad()
def _judge_batch(
    network: Network, pairs: Sequence[Pair], possible: Sequence[bool], choosable: Sequence[bool]
) -> list[Judgement]:
    device = network.encoder.device
    can_explain = network.encoder.network.config.model_type in TAKES_BIAS and sum(possible) > 1
    # A study shows no evidence, and finding it would send every response through the frozen layers again.
    explains = can_explain and not shared.memo()
    longest = max(len(pair.tokens) for pair in pairs)
    bias = torch.zeros(len(pairs), longest, device=device, requires_grad=explains)
    logits = network.logits(pairs, bias if explains else None)
    logits = logits.masked_fill(~torch.tensor(possible, device=device), -torch.inf)
    choices = logits.masked_fill(~torch.tensor(choosable, device=device), -torch.inf).argmax(dim=1)

    influence = bias
    if explains:
        chosen = torch.nn.functional.one_hot(choices, len(possible)).bool()
        log_odds = logits[chosen] - logits.masked_fill(chosen, -torch.inf).logsumexp(dim=1)
        (influence,) = torch.autograd.grad(log_odds.sum(), bias)
    probabilities = logits.detach().cpu().double().softmax(dim=1).numpy()
    return list(map(Judgement, probabilities, choices.tolist(), influence.cpu().numpy()))


def word_influence(text: str, pair: Pair, influence: np.ndarray) -> dict[str, float]:
    """For each whole word, the sum over its tokens, wherever it occurs. Punctuation around it is left out."""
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
