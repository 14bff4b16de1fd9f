"""Domain-adaptive pre-training: an encoder and teaching material in, a saved encoder out."""

import hashlib
import json
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import torch
from filelock import FileLock, Timeout
from safetensors import SafetensorError
from transformers import MODEL_FOR_MASKED_LM_MAPPING

from grading.common import paths
from grading.common.errors import UserError
from grading.common.progress import Progress, silent
from grading.files.corpus import Document
from grading.training.adaptation import blocks as mlm_blocks
from grading.training.adaptation import loop
from grading.training.adaptation.blocks import Blocks
from grading.training.adaptation.network import MaskedModel
from grading.training.adaptation.record import (
    FORMAT,
    Adaptation,
    adaptation_in,
    check_enough,
    clear_abandoned,
    distinct_paragraphs,
)
from grading.training.device import Device, best_device, seeded
from grading.training.encoders.download import fetch
from grading.training.encoders.encoder import Encoder
from grading.training.memory import with_smaller_batches

_IDENTIFYING_FILES = (
    "config.json",
    "*.safetensors",
    "tokenizer.json",
    "sentence_bert_config.json",
    "*_Pooling/config.json",
    "config_sentence_transformers.json",
    "*_Dense/*",
)


def adapt(
    encoder: str,
    documents: Sequence[Document],
    *,
    passes: int = 1,
    progress: Progress = silent,
    home: Path | None = None,
) -> Adaptation:
    """Adapt once for each encoder, text and number of passes. A run that was cut short goes on.

    `home` stands in for the data folder.
    """
    if passes < 1:
        raise UserError("Adapting needs at least one pass over the teaching material.")
    check_enough(documents)
    base = fetch(encoder, progress)
    try:
        folder = (home or paths.home()) / "encoders" / _digest(base, documents, passes)
        work = (home / "adapting" if home else paths.folder("adapting")) / folder.name
        for parent in (folder.parent, work.parent):
            parent.mkdir(parents=True, exist_ok=True)
        with _alone(work.with_suffix(".lock"), progress):
            clear_abandoned(work.parent)
            if not (adaptation := adaptation_in(str(folder))):
                work.mkdir(exist_ok=True)
                adaptation = _adapt(encoder, base, documents, passes, work, folder, progress)
            shutil.rmtree(work, ignore_errors=True)
    except (OSError, SafetensorError) as error:
        raise UserError(
            f"The adapted encoder could not be stored in {home or paths.home()} ({error}). Check that the "
            "disk has room, then start again: the run goes on from its last checkpoint."
        ) from error
    return adaptation


def _adapt(
    name: str,
    base: Path,
    documents: Sequence[Document],
    passes: int,
    work: Path,
    folder: Path,
    progress: Progress,
) -> Adaptation:
    progress("Reading the teaching material", 0, 0)
    encoder, device = _load_adaptable(name, base), best_device()
    rng = np.random.default_rng(loop.SEED)
    blocks = Blocks.cut(distinct_paragraphs(documents), encoder.tokenizer, encoder.max_length, rng)

    def attempt(size: int) -> tuple[loop.AdaptationResult, bool]:
        model = MaskedModel.load(base, device)
        checkpoint = work / "checkpoint.safetensors"
        with seeded(loop.SEED, device), torch.enable_grad():
            outcome = loop.train(
                model, blocks, passes=passes, size=size, checkpoint=checkpoint, progress=progress
            )
        # Not strict: the masked-language model has no pooler, and the encoder keeps its own.
        encoder.network.load_state_dict(model.network.base_model.state_dict(), strict=False)
        return outcome, bool(model.new_weights)

    outcome, new_head = with_smaller_batches(attempt, loop.BATCH_BLOCKS)
    adaptation = Adaptation(
        folder=folder,
        base=name,
        files=tuple(document.name for document in documents),
        tokens=blocks.tokens - blocks.held_out_tokens,
        held_out_tokens=blocks.held_out_tokens,
        passes=passes,
        perplexity_before=outcome.perplexity_before,
        perplexity_after=outcome.perplexity_after,
        new_head=new_head,
        device=str(device),
        seconds=outcome.seconds,
        created_at=datetime.now(UTC),
    )
    _publish(encoder, adaptation, work / "encoder")
    return adaptation


def _load_adaptable(name: str, base: Path) -> Encoder:
    encoder = Encoder.load(base, Device("cpu"))
    tokenizer = encoder.tokenizer
    needed = (tokenizer.mask_token_id, tokenizer.cls_token_id, tokenizer.sep_token_id)
    if type(encoder.network.config) not in MODEL_FOR_MASKED_LM_MAPPING or None in needed:
        raise UserError(
            f"'{name}' cannot be adapted, because it was not built to predict masked words. Choose an "
            "encoder of the BERT, RoBERTa, XLM-R, DistilBERT or MPNet kind."
        )
    return encoder


def _publish(encoder: Encoder, adaptation: Adaptation, draft: Path) -> None:
    """The folder appears whole or not at all."""
    for leftover in (draft, adaptation.folder):
        shutil.rmtree(leftover, ignore_errors=True)
    encoder.save(draft)
    adaptation.write(draft)
    draft.rename(adaptation.folder)


def _digest(base: Path, documents: Sequence[Document], passes: int) -> str:
    """The digest is of contents, so a renamed file changes nothing, and an encoder changed in place does."""
    settings = [FORMAT, passes, loop.SEED, loop.BATCH_BLOCKS, loop.LEARNING_RATE, mlm_blocks.BLOCK_TOKENS]
    digest = hashlib.sha256(json.dumps([settings, distinct_paragraphs(documents)]).encode())
    for path in (path for pattern in _IDENTIFYING_FILES for path in sorted(base.glob(pattern))):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:20]


@contextmanager
def _alone(path: Path, progress: Progress) -> Iterator[None]:
    """Waiting reports progress, which is also where a job can be cancelled."""
    lock = FileLock(path)
    while not lock.is_locked:
        try:
            lock.acquire(timeout=1)
        except Timeout:
            progress("Waiting for another run that is adapting on the same material", 0, 0)
    try:
        yield
    finally:
        lock.release()
