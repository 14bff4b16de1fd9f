"""The words that `bert` shows as evidence, against really leaving each word out. Uses no test responses."""

import time
from pathlib import Path

import numpy as np
import torch
from scipy.stats import spearmanr

from benchmarks.support.beetle import read_beetle
from grading.common.progress import silent
from grading.language.normalising import normalise
from grading.model.references import gather_items
from grading.scorers.classifier import Classifier
from grading.training.classifier.network import LinearOnCls, padded_inputs
from grading.training.encoders.batching import batches_by_length
from grading.training.encoders.pairs import read_pairs
from grading.values.references import Item
from grading.values.settings import BERT, Settings

EVERY = 4
RESPONSES = 100


def run(data: Path, seed: int) -> dict[str, float | str]:
    train, _ = read_beetle(data, every=EVERY)
    plain = train["response"].map(normalise).str.fullmatch(r"(\w+ ){3,}\w+")
    asked = train[plain].sample(RESPONSES, random_state=seed)
    items = gather_items(train.drop(asked.index))
    classifier = Classifier.fit(items, Settings(encoder=BERT, seed=seed), silent)
    texts = asked["response"].map(normalise).groupby(asked["item_id"]).unique()
    return compare(classifier, [(item, list(texts[item.item_id])) for item in items if item.item_id in texts])


def compare(classifier: Classifier, asked: list[tuple[Item, list[str]]]) -> dict[str, float | str]:
    shown, actual, first_ranks, first_signs, seconds, plain_seconds = [], [], [], [], 0.0, 0.0
    for item, texts in asked:
        start = time.perf_counter()
        predictions = list(classifier.predict(item, texts))
        middle = time.perf_counter()
        whole = log_odds(classifier, item, texts)
        seconds, plain_seconds = seconds + middle - start, plain_seconds + time.perf_counter() - middle
        for text, prediction, odds in zip(texts, predictions, whole, strict=True):
            if not prediction.evidence.words:
                continue
            words = list(dict.fromkeys(text.split()))
            without = [" ".join(other for other in text.split() if other != word) for word in words]
            losses = (odds - log_odds(classifier, item, without)) * (1 if prediction.suggested_score else -1)
            effects = dict(zip(words, losses, strict=True))
            shown += [value for _, value in prediction.evidence.words]
            actual += [effects[word] for word, _ in prediction.evidence.words]
            first, value = prediction.evidence.words[0]
            first_ranks.append((int((abs(losses) > abs(effects[first])).sum()), len(words)))
            first_signs.append(value * effects[first] > 0)
    ranks, counts = np.array(first_ranks).T
    return {
        "responses": len(ranks),
        "first_word_sign_agrees": round(float(np.mean(first_signs)), 2),
        "shown_words_sign_agrees": round(float(np.mean(np.sign(shown) == np.sign(actual))), 2),
        "first_word_in_true_top_3": round(float(np.mean(ranks < 3)), 2),
        "by_chance_in_top_3": round(float(np.mean(np.minimum(3 / counts, 1))), 2),
        "spearman": round(float(spearmanr(shown, actual).statistic), 2),
        "time_over_plain_forward": round(seconds / plain_seconds, 1),
    }


@torch.no_grad()
def log_odds(classifier: Classifier, item: Item, texts: list[str]) -> np.ndarray:
    """The log odds of a score of 1, by transformers' own forward pass."""
    network = classifier.network
    assert isinstance(network, LinearOnCls)
    pairs = read_pairs(network.encoder, classifier.questions[item.item_id], texts)
    odds = np.empty(len(texts))
    for batch in batches_by_length([pair.tokens for pair in pairs], 1024):
        inputs = padded_inputs(network.encoder, [pairs[index] for index in batch])
        logits = network.head(network.encoder.network(**inputs).last_hidden_state[:, 0])
        odds[batch] = (logits[:, 1] - logits[:, 0]).cpu().numpy()
    return odds
