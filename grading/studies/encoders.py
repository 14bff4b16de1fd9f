"""The encoder that each of a study's models starts from: fetched or adapted once, before any run."""

import random
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from grading.common.errors import UserError
from grading.common.progress import Progress
from grading.files.corpus import Document, read_corpus
from grading.studies.plan import ADAPTED, CONTROL, StudyPlan
from grading.training.adaptation.record import distinct_paragraphs
from grading.training.encoders.download import fetch


def prepare(plan: StudyPlan, progress: Progress) -> dict[str, Path]:
    """The encoder's folder for each model that uses one."""
    folders = {model: fetch(name, progress) for model in plan.models if (name := plan.encoder(model))}
    adapting = [model for model in plan.models if model in ADAPTED and plan.settings.corpus]
    if not adapting:
        return folders
    from grading.training.adaptation.adapt import adapt  # Brings in torch.
    from grading.training.encoders.encoder import Encoder

    texts = dict.fromkeys(adapting, read_corpus(plan.settings.corpus))
    if CONTROL in adapting:
        tokenizer = Encoder.load(folders[CONTROL]).tokenizer
        texts[CONTROL] = [as_long_as(texts[CONTROL], read_corpus(plan.control), tokenizer)]
    for model in adapting:
        base = str(plan.encoder(model))
        folders[model] = adapt(base, texts[model], passes=plan.settings.passes, progress=progress).folder
    return folders


def as_long_as(teaching: Sequence[Document], unrelated: Sequence[Document], tokenizer: Any) -> Document:
    """Paragraphs from all through the unrelated text, in their order, cut to the teaching material's tokens."""

    def encoded(paragraphs: list[str]) -> list[Any]:
        spaced = [f" {paragraph}" for paragraph in paragraphs]
        return tokenizer(spaced, add_special_tokens=False, split_special_tokens=True, verbose=False).encodings

    wanted = left = sum(map(len, encoded(distinct_paragraphs(teaching))))
    paragraphs = distinct_paragraphs(unrelated)
    encodings, kept = encoded(paragraphs), {}
    for place in random.Random(0).sample(range(len(paragraphs)), len(paragraphs)):
        if count := min(left, len(encodings[place])):
            kept[place] = f" {paragraphs[place]}"[1 : encodings[place].offsets[count - 1][1]]
            left -= count
    if left:
        raise UserError(
            f"The unrelated text has {wanted - left:,} tokens (words and parts of words), and the control needs "
            f"as many as the teaching material: {wanted:,}. Add more unrelated text."
        )
    name = f"part of {', '.join(document.name for document in unrelated)}"
    return Document(name, "\n".join(kept[place] for place in sorted(kept)))
