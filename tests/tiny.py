"""A tiny random sentence encoder, built on the spot, so that tests need neither the hub nor much time.

`python -m tests.tiny FOLDER` writes one.
"""

import string
import sys
from pathlib import Path

MAX_LENGTH = 128
"""Every character but a space is one token, and two more mark the start and the end."""


def build_tiny_encoder(folder: Path, *, architecture: str = "bert", pooling: str = "mean") -> Path:
    import torch
    from transformers import AutoConfig, AutoModel, BertTokenizer

    from grading.training.encoder import Encoder
    from grading.training.sentence_config import SentenceConfig

    characters = string.ascii_lowercase + string.digits + "μ"
    pieces = ["[UNK]", "[PAD]", "[CLS]", "[SEP]", "[MASK]", *string.punctuation, *characters]
    pieces += [f"##{character}" for character in characters]
    tokenizer = BertTokenizer(vocab={piece: number for number, piece in enumerate(pieces)})
    config = AutoConfig.for_model(
        architecture,
        vocab_size=len(pieces),
        hidden_size=32,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=64,
        max_position_embeddings=MAX_LENGTH + 8,
        pad_token_id=tokenizer.pad_token_id,
    )
    with torch.random.fork_rng([]), torch.no_grad():
        torch.default_generator.manual_seed(0)
        network = AutoModel.from_config(config)
        # Otherwise positions drown out characters, and every text is close to every other.
        network.get_input_embeddings().weight.mul_(5)
    Encoder(network, tokenizer, SentenceConfig(pooling, MAX_LENGTH)).save(folder)
    return folder


if __name__ == "__main__":
    build_tiny_encoder(Path(sys.argv[1]))
