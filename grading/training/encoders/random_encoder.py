"""An encoder with random weights, for checking a computer with no network and no downloaded model."""

import re
import string
from collections.abc import Iterable
from pathlib import Path

import torch
from transformers import BertConfig, BertForPreTraining, BertTokenizer

from grading.training.device import Device, seeded
from grading.training.encoders.catalogue import Shape
from grading.training.encoders.pretrained import quiet

BERT_VOCABULARY = 30_522


def write_random_encoder(folder: Path, shape: Shape, texts: Iterable[str], *, vocabulary: int = 0) -> Path:
    """Each word of `texts` is one token, as common words are in a real encoder.

    `vocabulary` pads the table of tokens to a real encoder's size.
    """
    characters = string.ascii_lowercase + string.digits
    words = sorted({word for text in texts for word in re.findall(r"[a-z]{2,}", text.lower())})
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *string.punctuation, *characters, *words]
    pieces += [f"##{character}" for character in characters]
    config = BertConfig(
        vocab_size=max(vocabulary, len(pieces)),
        hidden_size=shape.width,
        num_hidden_layers=shape.layers,
        num_attention_heads=min(12, shape.width // 16),
        intermediate_size=4 * shape.width,
    )
    with seeded(0, Device("cpu")), torch.no_grad(), quiet():
        network = BertForPreTraining(config)
        # Otherwise positions drown out words, and every text is close to every other.
        network.bert.embeddings.word_embeddings.weight.mul_(5)
        network.save_pretrained(folder)
        BertTokenizer(vocab={piece: number for number, piece in enumerate(pieces)}).save_pretrained(folder)
    return folder
