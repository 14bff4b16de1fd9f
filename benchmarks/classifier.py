"""`bert` against a stock transformers loop with the same frozen layers and epochs, on a fifth of beetle."""

import math
import random
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from sklearn.metrics import accuracy_score
from sklearn.utils.class_weight import compute_class_weight
from transformers import AutoModelForSequenceClassification, AutoTokenizer, get_linear_schedule_with_warmup

from benchmarks.support.beetle import SPLIT, read_beetle
from benchmarks.support.memory import peak_gb
from grading.model.fitted import Model
from grading.model.references import gather_items
from grading.training.classifier import hyperparameters as plan
from grading.training.classifier.examples import distinct_questions
from grading.training.device import best_device
from grading.training.encoders.download import fetch
from grading.training.encoders.encoder import Encoder
from grading.training.encoders.pretrained import quiet
from grading.training.optimiser import WEIGHT_DECAY
from grading.values.settings import BERT, Settings

EVERY = 5
EPOCHS = 3
"""Too few for early stopping to cut short, so both sides run them all."""


def run(data: Path, seed: int) -> dict[str, float | str]:
    train, test = read_beetle(data, every=EVERY)
    folder = fetch(BERT)
    Encoder.load(folder)  # So that neither timed side pays for imports, or for a cold disk.

    print("Training bert", file=sys.stderr)
    start = time.perf_counter()
    model = Model.fit(train, "bert", settings=Settings(encoder=BERT, epochs=EPOCHS, seed=seed))
    seconds = time.perf_counter() - start
    accuracy = accuracy_score(test["score"], model.predict(test)["suggested_score"])
    memory = peak_gb()

    print("Training with the stock loop", file=sys.stderr)
    stock, stock_seconds = time_stock_loop(train, folder, seed)
    return {
        "speedup": round(stock_seconds / seconds, 2),
        "seconds": round(seconds, 1),
        "stock_seconds": round(stock_seconds, 1),
        "accuracy": round(accuracy, 4),
        "stock_accuracy": round(accuracy_score(test["score"], stock.logits(test).argmax(dim=1).cpu()), 4),
        "peak_gb": round(memory, 2),
        "items": train["item_id"].nunique(),
        "marked": len(train),
        "responses": len(test),
        "split": SPLIT,
        "epochs": EPOCHS,
        "device": model.device,
        "threads": torch.get_num_threads(),
        "seed": seed,
    }


def time_stock_loop(train: pd.DataFrame, folder: Path, seed: int) -> tuple["StockLoop", float]:
    questions = distinct_questions(gather_items(train))
    torch.manual_seed(seed)
    start = time.perf_counter()
    stock = StockLoop(folder, questions)
    stock.fit(train, random.Random(seed))
    return stock, time.perf_counter() - start


class StockLoop:
    """Float32, shuffled batches padded to their longest, and the same validation share as `bert`."""

    def __init__(self, folder: Path, questions: dict[str, str]) -> None:
        self.questions = questions
        with quiet():
            self.tokenizer = AutoTokenizer.from_pretrained(folder)
            self.model: Any = AutoModelForSequenceClassification.from_pretrained(
                folder, num_labels=2, use_kernels=False
            )
        self.model.to(best_device().kind)
        self.model.bert.embeddings.requires_grad_(False)
        frozen = plan.frozen_layers(self.model.config.num_hidden_layers)
        self.model.bert.encoder.layer[:frozen].requires_grad_(False)

    def fit(self, marked: pd.DataFrame, rng: random.Random) -> None:
        validation = marked.sample(frac=plan.VALIDATION_SHARE, random_state=rng.getrandbits(32))
        train = marked.drop(validation.index)
        balance = compute_class_weight("balanced", classes=np.array([0, 1]), y=train["score"].astype(int))
        loss = torch.nn.CrossEntropyLoss(torch.tensor(balance, dtype=torch.float32, device=self.model.device))
        weights = {name: weight for name, weight in self.model.named_parameters() if weight.requires_grad}
        optimiser = torch.optim.AdamW(
            weights.values(), lr=plan.LEARNING_RATE, weight_decay=WEIGHT_DECAY, fused=True
        )
        steps = EPOCHS * math.ceil(len(train) / plan.BATCH_SIZE)
        schedule = get_linear_schedule_with_warmup(optimiser, int(plan.WARMUP_RATIO * steps), steps)

        lowest, best = math.inf, {}
        for _ in range(EPOCHS):
            self.model.train()
            for batch in _batches(train.sample(frac=1, random_state=rng.getrandbits(32))):
                loss(self._forward(batch), self._labels(batch)).backward()
                torch.nn.utils.clip_grad_norm_(weights.values(), plan.MAX_GRADIENT_NORM)
                optimiser.step()
                optimiser.zero_grad()
                schedule.step()
            if (value := loss(self.logits(validation), self._labels(validation)).item()) < lowest:
                lowest, best = value, {name: weight.detach().clone() for name, weight in weights.items()}
        self.model.load_state_dict(best, strict=False)

    @torch.no_grad()
    def logits(self, responses: pd.DataFrame) -> torch.Tensor:
        self.model.eval()
        return torch.cat([self._forward(batch) for batch in _batches(responses)])

    def _forward(self, batch: pd.DataFrame) -> torch.Tensor:
        texts = batch["item_id"].map(self.questions).tolist(), batch["response"].tolist()
        inputs = self.tokenizer(*texts, padding=True, truncation=True, return_tensors="pt")
        return self.model(**inputs.to(self.model.device)).logits

    def _labels(self, batch: pd.DataFrame) -> torch.Tensor:
        return torch.tensor(batch["score"].astype(int).tolist(), device=self.model.device)


def _batches(frame: pd.DataFrame) -> list[pd.DataFrame]:
    return [frame.iloc[start : start + plan.BATCH_SIZE] for start in range(0, len(frame), plan.BATCH_SIZE)]
